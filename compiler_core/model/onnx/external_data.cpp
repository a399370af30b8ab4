#include "compiler_core/model/onnx/external_data.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <charconv>
#include <fstream>

#include "compiler_core/model/onnx/faults.h"

namespace perfdiff::model::importer {
namespace {

namespace fs = std::filesystem;

int64_t parse_byte_count(const std::string& key, const std::string& text) {
  int64_t count = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (count < 0 || end != text.data() + text.size()) {
    malformed("its external data has the {} '{}'", key, printable(text));
  }
  return count;
}

[[noreturn]] void fail_outside(const std::string& file) {
  fail(fmt::format("its data file {} is outside the model's folder", file),
       "save the model with its data beside it");
}

[[noreturn]] void fail_data_file(const fs::path& path, std::string_view why) {
  fail(fmt::format("cannot read its data file {}: {}", printable(path.string()), why),
       "copy the whole file that was saved with the model into the model's folder");
}

bool lies_in(const fs::path& file, const fs::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
}

}  // namespace

ExternalData external_data_of(const onnx::TensorProto& proto) {
  ExternalData data;
  for (const auto& entry : proto.external_data()) {
    if (entry.key() == "location") data.location = entry.value();
    if (entry.key() == "offset") data.offset = parse_byte_count(entry.key(), entry.value());
    if (entry.key() == "length") data.length = parse_byte_count(entry.key(), entry.value());
  }
  if (data.length == 0) data.length.reset();  // as ONNX Runtime takes it
  if (data.location.empty()) malformed("its external data has no location");
  if (data.location.is_absolute() || *data.location.lexically_normal().begin() == "..") {
    fail_outside(fmt::format("'{}'", printable(data.location.string())));
  }
  return data;
}

void check_data_file(const ExternalData& data, const fs::path& model_file, int64_t bytes) {
  const fs::path path = model_file.parent_path() / data.location;
  std::error_code error;
  const auto size = static_cast<int64_t>(fs::file_size(path, error));
  if (error) fail_data_file(path, error.message());

  // In a download cache, such as Hugging Face's, both files are links into one other folder.
  const fs::path target = fs::canonical(path, error);
  if (!lies_in(target, fs::canonical(model_file.parent_path() / ".", error)) &&
      !lies_in(target, fs::canonical(model_file, error).parent_path())) {
    fail_outside(fmt::format("'{}', a link to {},", printable(data.location.string()),
                             printable(target.string())));
  }
  if (size - data.offset < bytes) {
    fail_data_file(path, fmt::format("it has {} bytes, too few for {} at offset {}", size, bytes,
                                     data.offset));
  }
}

void read_data_file(const ExternalData& data, const fs::path& model_file,
                    std::span<std::byte> bytes) {
  const fs::path path = model_file.parent_path() / data.location;
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(data.offset).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) {
    fail_data_file(path, std::generic_category().message(errno));
  }
}

}  // namespace perfdiff::model::importer
