#include "compiler_core/model/onnx/parse.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>

#include <climits>
#include <fstream>

#include "compiler_core/model/limits.h"
#include "compiler_core/model/memory.h"
#include "compiler_core/model/onnx/faults.h"

namespace perfdiff::model::importer {
namespace {

// Counts a model's parts in its bytes.
class Census {
  using Descriptor = google::protobuf::Descriptor;
  using Wire = google::protobuf::internal::WireFormatLite;

 public:
  explicit Census(std::string_view bytes)
      : stream_(reinterpret_cast<const uint8_t*>(bytes.data()), static_cast<int>(bytes.size())) {}

  // `graphs` is how many this message lies in.
  void count_message(const Descriptor& type, int graphs) {
    if (&type == node_type_ && ++nodes_ > limits::nodes) too_many(limits::nodes, "nodes");
    if (&type == graph_type_ && graphs++ > limits::subgraph_depth) {
      too_many(limits::subgraph_depth, "levels of subgraphs");
    }
    if (!stream_.IncrementRecursionDepth()) fail_not_onnx();
    while (stream_.BytesUntilLimit() > 0) count_field(type, graphs);
    stream_.DecrementRecursionDepth();
  }

 private:
  void count_field(const Descriptor& type, int graphs) {
    const uint32_t tag = stream_.ReadTag();
    const Wire::WireType encoding = Wire::GetTagWireType(tag);
    if (encoding == Wire::WIRETYPE_START_GROUP) fail_not_onnx();
    if (encoding != Wire::WIRETYPE_LENGTH_DELIMITED) {
      if (!Wire::SkipField(&stream_, tag)) fail_not_onnx();
      return;
    }
    if (++fields_ > limits::model_fields) {
      too_many(limits::model_fields, "names, attributes and other fields");
    }
    int length = 0;
    if (!stream_.ReadVarintSizeAsInt(&length) || length > stream_.BytesUntilLimit()) {
      fail_not_onnx();
    }
    const auto* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    if (field == nullptr || field->message_type() == nullptr) {
      stream_.Skip(length);
      return;
    }
    const auto outer = stream_.PushLimit(length);
    count_message(*field->message_type(), graphs);
    stream_.PopLimit(outer);
  }

  google::protobuf::io::CodedInputStream stream_;
  const Descriptor* node_type_ = onnx::NodeProto::descriptor();
  const Descriptor* graph_type_ = onnx::GraphProto::descriptor();
  int64_t nodes_ = 0;
  int64_t fields_ = 0;
};

void check_file_size(uintmax_t size) {
  if (size == 0) malformed("the file is empty");
  if (size >= INT_MAX) {
    fail("it is past ONNX's limit of 2 GiB", "save its weights as external data");
  }
}

}  // namespace

void fail_not_onnx() {
  fail("it is not an ONNX model, or it is cut short",
       "copy or download it again, or export the model to ONNX");
}

onnx::ModelProto parse_model(std::string_view bytes) {
  check_file_size(bytes.size());
  Census(bytes).count_message(*onnx::ModelProto::descriptor(), 0);
  onnx::ModelProto proto;
  if (!proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) fail_not_onnx();
  if (!proto.has_graph()) fail_not_onnx();
  return proto;
}

onnx::ModelProto parse_model_file(const std::filesystem::path& path) {
  const auto fail_read = [](const std::error_code& error) {
    fail("cannot read it: " + error.message(),
         "give the path of an ONNX file, or a zoo model such as zoo:resnet18");
  };
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) fail_read(error);
  check_file_size(size);
  // From one block, protobuf copies each weight once; from a stream, it grows them as it reads.
  const std::shared_ptr<std::byte> block = allocate_bytes(size);
  char* const bytes = reinterpret_cast<char*>(block.get());
  std::ifstream file(path, std::ios::binary);
  if (!file.read(bytes, static_cast<std::streamsize>(size))) {
    fail_read({errno, std::generic_category()});
  }
  return parse_model({bytes, size});
}

}  // namespace perfdiff::model::importer
