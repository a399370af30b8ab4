#include <onnx/onnx_pb.h>

#include <array>
#include <charconv>
#include <fstream>

#include "compiler_core/model/onnx/faults.h"
#include "compiler_core/model/onnx/proto.h"
#include "compiler_core/model/onnx/shapes.h"

namespace perfdiff::model::importer {
namespace {

namespace fs = std::filesystem;
using onnx::TensorProto;

// The element types after BFLOAT16, which ONNX 1.12's classes cannot name.
constexpr std::array later_types = {"FLOAT8E4M3FN",   "FLOAT8E4M3FNUZ", "FLOAT8E5M2",
                                    "FLOAT8E5M2FNUZ", "UINT4",          "INT4",
                                    "FLOAT4E2M1",     "FLOAT8E8M0"};

struct ExternalData {
  fs::path location;
  int64_t offset = 0;
  std::optional<int64_t> length;
};

int64_t parse_byte_count(const std::string& key, const std::string& text) {
  int64_t count = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (count < 0 || end != text.data() + text.size()) {
    malformed("its external data has the {} '{}'", key, printable(text));
  }
  return count;
}

ExternalData external_data_of(const TensorProto& proto) {
  ExternalData data;
  for (const auto& entry : proto.external_data()) {
    if (entry.key() == "location") data.location = fs::path(entry.value()).lexically_normal();
    if (entry.key() == "offset") data.offset = parse_byte_count(entry.key(), entry.value());
    if (entry.key() == "length") data.length = parse_byte_count(entry.key(), entry.value());
  }
  if (data.location.empty()) malformed("its external data has no location");
  if (data.location.is_absolute() || *data.location.begin() == "..") {
    fail(fmt::format("its data file '{}' is outside the model's folder",
                     printable(data.location.string())),
         "save the model with its data beside it");
  }
  return data;
}

void check_count(int64_t found, int64_t needed, std::string_view unit, const Shape& shape) {
  if (found == needed) return;
  malformed("it holds {} {}, but shape {} needs {}", found, unit, shape_text(shape), needed);
}

Tensor read_external(const ExternalData& data, const fs::path& folder, DType dtype,
                     const Shape& shape) {
  const int64_t needed = element_count(shape) * size_of(dtype);
  check_count(data.length.value_or(needed), needed, "bytes", shape);
  const fs::path path = folder / data.location;
  const auto fail_file = [&](std::string_view why) {
    fail(fmt::format("cannot read its data file {}: {}", printable(path.string()), why),
         "copy the whole file that was saved with the model into the model's folder");
  };
  std::error_code error;
  const auto size = static_cast<int64_t>(fs::file_size(path, error));
  if (error) fail_file(error.message());
  if (size - data.offset < needed) {
    fail_file(
        fmt::format("it has {} bytes, too few for {} at offset {}", size, needed, data.offset));
  }

  Tensor tensor(dtype, shape);
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(data.offset).read(reinterpret_cast<char*>(tensor.bytes().data()), needed)) {
    fail_file(std::generic_category().message(errno));
  }
  return tensor;
}

Tensor from_raw(const std::string& raw, DType dtype, const Shape& shape) {
  check_count(std::ssize(raw), element_count(shape) * size_of(dtype), "bytes", shape);
  Tensor tensor(dtype, shape);
  std::ranges::copy(std::as_bytes(std::span(raw)), tensor.bytes().begin());
  return tensor;
}

template <typename Element, typename Field>
Tensor from_field(const Field& field, DType dtype, const Shape& shape) {
  check_count(field.size(), element_count(shape), "values", shape);
  Tensor tensor(dtype, shape);
  std::copy(field.begin(), field.end(), tensor.elements<Element>().begin());
  return tensor;
}

Tensor from_fields(const TensorProto& proto, DType dtype, const Shape& shape) {
  switch (dtype) {
    case DType::f32: return from_field<float>(proto.float_data(), dtype, shape);
    case DType::f64: return from_field<double>(proto.double_data(), dtype, shape);
    case DType::i64: return from_field<int64_t>(proto.int64_data(), dtype, shape);
    case DType::i32: return from_field<int32_t>(proto.int32_data(), dtype, shape);
    default: return from_field<uint8_t>(proto.int32_data(), dtype, shape);
  }
}

Tensor stored_elements(const TensorProto& proto, const fs::path& folder) {
  const DType dtype = dtype_of(proto.data_type());
  const Shape shape(proto.dims().begin(), proto.dims().end());
  check_shape(shape);
  if (proto.data_location() == TensorProto::EXTERNAL) {
    return read_external(external_data_of(proto), folder, dtype, shape);
  }
  return proto.has_raw_data() ? from_raw(proto.raw_data(), dtype, shape)
                              : from_fields(proto, dtype, shape);
}

}  // namespace

DType dtype_of(int64_t onnx_type) {
  switch (onnx_type) {
    case TensorProto::FLOAT: return DType::f32;
    case TensorProto::DOUBLE: return DType::f64;
    case TensorProto::INT8: return DType::i8;
    case TensorProto::UINT8: return DType::u8;
    case TensorProto::INT32: return DType::i32;
    case TensorProto::INT64: return DType::i64;
    case TensorProto::BOOL: return DType::boolean;
    default: break;
  }
  if (onnx_type <= TensorProto::UNDEFINED) malformed("it has no element type");
  if (const int64_t later = onnx_type - TensorProto::BFLOAT16 - 1;
      later >= 0 && later < std::ssize(later_types)) {
    unsupported("{} tensors", later_types[later]);
  }
  if (onnx_type > TensorProto::DataType_MAX) unsupported("ONNX element type {}", onnx_type);
  unsupported("{} tensors", TensorProto::DataType_Name(static_cast<int>(onnx_type)));
}

Tensor take_tensor(TensorProto& proto, const fs::path& folder) {
  Tensor tensor = stored_elements(proto, folder);
  if (tensor.dtype() == DType::boolean) {
    for (uint8_t& byte : tensor.elements<uint8_t>()) byte = std::min<uint8_t>(byte, 1);
  }
  TensorProto().Swap(&proto);  // Clear() would keep the memory
  return tensor;
}

}  // namespace perfdiff::model::importer
