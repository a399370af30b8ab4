#include "compiler_core/model/npy.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>

#include "compiler_core/model/convert.h"
#include "compiler_core/model/elements.h"
#include "compiler_core/model/error.h"
#include "compiler_core/model/limits.h"

namespace perfdiff::model {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::string_view half_code = "f2";

struct ElementCode {
  std::string_view code;
  DType dtype;
};

constexpr std::array<ElementCode, 8> element_codes = {{
    {"f4", DType::f32},
    {half_code, DType::f32},
    {"f8", DType::f64},
    {"i1", DType::i8},
    {"u1", DType::u8},
    {"i4", DType::i32},
    {"i8", DType::i64},
    {"b1", DType::boolean},
}};

struct Header {
  DType dtype = DType::f32;
  bool is_half = false;
  bool is_big_endian = false;
  bool is_fortran_order = false;
  Shape shape;
};

[[noreturn]] void fail_damaged(std::string_view why) {
  throw InputError(fmt::format("{}; save it again with numpy.save", why));
}

std::string read_bytes(std::istream& file, size_t count) {
  std::string bytes(count, '\0');
  if (!file.read(bytes.data(), std::ssize(bytes))) fail_damaged("it is too short for a .npy file");
  return bytes;
}

std::string read_header_text(std::istream& file) {
  const std::string start = read_bytes(file, magic.size() + 2);
  if (start.starts_with("PK")) {
    throw InputError(
        "it is a zip archive, such as numpy.savez or torch.save writes; "
        "save one array with numpy.save");
  }
  if (!start.starts_with(magic)) fail_damaged("it is not a .npy file");
  const int version = static_cast<unsigned char>(start[magic.size()]);
  if (version < 1 || version > 3) fail_damaged(fmt::format(".npy version {} is unknown", version));

  const std::string length_bytes = read_bytes(file, version == 1 ? 2 : 4);
  uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  constexpr uint32_t longest_header = 1 << 20;
  if (length > longest_header) fail_damaged("its header is damaged");
  return read_bytes(file, length);
}

// The header is a Python dictionary. This is its text from the start of the key's value.
std::string_view field(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  const size_t value = header.find_first_not_of(": ", colon);
  if (value == std::string_view::npos) fail_damaged(fmt::format("its header has no {}", key));
  return header.substr(value);
}

Shape parse_shape(std::string_view text) {
  if (!text.starts_with('(')) fail_damaged("its shape is damaged");
  const std::string_view sizes = text.substr(1, text.find(')') - 1);
  Shape shape;
  for (size_t at = 0; (at = sizes.find_first_not_of(", ", at)) != std::string_view::npos;) {
    if (std::ssize(shape) == limits::axes) {
      throw InputError(
          fmt::format("it is past the limit of {} axes; save it with fewer", limits::axes));
    }
    const auto [end, error] =
        std::from_chars(sizes.begin() + at, sizes.end(), shape.emplace_back());
    if (error != std::errc() || shape.back() < 0) fail_damaged("its shape is damaged");
    at = end - sizes.begin();
  }
  return shape;
}

Header parse_header(std::string_view text) {
  const std::string_view quoted = field(text, "descr");
  const std::string_view type = quoted.substr(1, quoted.find(quoted.front(), 1) - 1);
  const std::string_view code = type.empty() ? type : type.substr(1);
  const auto* known = std::ranges::find(element_codes, code, &ElementCode::code);
  if (known == element_codes.end()) {
    throw InputError(fmt::format(
        "its element type {} is not supported; convert it with astype to float16, float32, "
        "float64, int8, uint8, int32, int64 or bool",
        quoted.starts_with('[') ? "(a record)" : fmt::format("{:?}", type)));
  }
  return {.dtype = known->dtype,
          .is_half = code == half_code,
          .is_big_endian = type.starts_with('>'),
          .is_fortran_order = field(text, "fortran_order").starts_with("True"),
          .shape = parse_shape(field(text, "shape"))};
}

float from_half(uint16_t bits) {
  const int exponent = (bits >> 10) & 0x1f;
  const auto fraction = static_cast<float>(bits & 0x3ff);
  float magnitude =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 0x1f) magnitude = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

// `stored` has the file's elements, of the file's width.
Tensor decoded(const Tensor& stored, const Header& header) {
  if (!header.is_half) return converted(stored, header.dtype);
  Tensor tensor(header.dtype, header.shape);
  std::ranges::transform(stored.elements<uint16_t>(), tensor.elements<float>().begin(), from_half);
  return tensor;
}

// An empty array's other sizes must not overflow either, as they make its strides.
void check_array_size(const Header& header) {
  int64_t bytes = size_of(header.dtype);
  for (const int64_t size : header.shape) {
    if (__builtin_mul_overflow(bytes, std::max<int64_t>(size, 1), &bytes)) {
      fail_damaged("its shape is damaged");
    }
  }
  if (bytes <= limits::tensor_bytes) return;
  throw InputError(fmt::format("an array of shape {} would take {}; save fewer samples",
                               shape_text(header.shape),
                               limits::past(bytes, limits::tensor_bytes)));
}

Tensor read_elements(std::istream& file, const Header& header, int64_t bytes_left) {
  check_array_size(header);
  DType dtype = header.dtype == DType::boolean ? DType::u8 : header.dtype;
  if (header.is_half) dtype = DType::i16;
  const int64_t width = size_of(dtype);
  const int64_t byte_count = element_count(header.shape) * width;
  const auto fail_short = [&] {
    fail_damaged(fmt::format("it is cut short: shape {} needs {} bytes of data and it has {}",
                             shape_text(header.shape), byte_count, bytes_left));
  };
  if (byte_count > bytes_left) fail_short();

  const Tensor stored(dtype, header.shape);
  char* data = reinterpret_cast<char*>(stored.bytes().data());
  if (!file.read(data, byte_count)) fail_short();
  if (header.is_big_endian) {
    for (int64_t at = 0; at < byte_count; at += width) std::reverse(data + at, data + at + width);
  }
  return decoded(stored, header);
}

Tensor from_fortran_order(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  Shape strides = row_major_strides({shape.rbegin(), shape.rend()});
  std::ranges::reverse(strides);
  return strided_copy(tensor, shape, strides);
}

Tensor read_file(const std::filesystem::path& path) {
  std::error_code error;
  const auto size = static_cast<int64_t>(std::filesystem::file_size(path, error));
  if (error) throw InputError(error.message());
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(std::generic_category().message(errno));
  const Header header = parse_header(read_header_text(file));
  const Tensor tensor = read_elements(file, header, size - file.tellg());
  return header.is_fortran_order ? from_fortran_order(tensor) : tensor;
}

std::string header_bytes(const Tensor& tensor) {
  std::string text =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  size_of(tensor.dtype()) == 1 ? '|' : '<',
                  std::ranges::find(element_codes, tensor.dtype(), &ElementCode::dtype)->code,
                  fmt::join(tensor.shape(), ", "), tensor.shape().size() == 1 ? "," : "");
  // The format has the data start on a 64-byte boundary.
  constexpr size_t prefix_size = magic.size() + 4;
  text.append(63 - (prefix_size + text.size()) % 64, ' ').push_back('\n');
  const std::string version_and_length = {1, 0, static_cast<char>(text.size() & 0xff),
                                          static_cast<char>(text.size() >> 8)};
  return std::string(magic) + version_and_length + text;
}

}  // namespace

Tensor read_npy(const std::filesystem::path& path) {
  try {
    return read_file(path);
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot read {}: {}", path.string(), error.what()));
  } catch (const std::bad_alloc&) {
    throw InputError(fmt::format("cannot read {}: it does not fit in memory; save fewer samples",
                                 path.string()));
  }
}

void write_npy(const std::filesystem::path& path, const Tensor& tensor) {
  std::ofstream file(path, std::ios::binary);
  file << header_bytes(tensor);
  file.write(reinterpret_cast<const char*>(tensor.bytes().data()), std::ssize(tensor.bytes()));
  file.close();
  if (!file) {
    throw InputError(
        fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(errno)));
  }
}

}  // namespace perfdiff::model
