#include "compiler_core/model/zoo/builder.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <sstream>

#include "compiler_core/model/error.h"

namespace perfdiff::model::zoo {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian");

constexpr int opset = 17;
constexpr int ir_version = 8;

// A double, so that no shape overflows it.
double float_bytes(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), double{sizeof(float)}, std::multiplies());
}

void check_size(const Shape& shape, double most_bytes) {
  if (float_bytes(shape) > most_bytes) {
    throw InputError(fmt::format("a {} tensor would take over {} GB a sample. Use smaller values",
                                 shape_text(shape), most_bytes / 1e9));
  }
}

uint64_t fnv1a(const std::string& text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

uint64_t splitmix64(uint64_t& state) {
  uint64_t bits = state += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// Each value is 16 random bits, shifted and then scaled. In that order no compiler can fuse the
// two steps, so every host rounds alike. The half step keeps values off zero.
void fill_uniform(std::string& bytes, size_t count, uint64_t seed, double mean, double deviation,
                  float scale) {
  constexpr size_t block = 256;
  const double exact_step = deviation * std::sqrt(3.0) / 32768;
  const auto step = static_cast<float>(exact_step);
  const auto shift = static_cast<float>(mean / exact_step + 0.5);
  bytes.reserve(count * sizeof(float));
  for (size_t done = 0; done < count; done += block) {
    std::array<uint64_t, block / 4> words;
    for (uint64_t& word : words) word = splitmix64(seed);
    const auto levels = std::bit_cast<std::array<int16_t, block>>(words);
    std::array<float, block> values;
    for (size_t i = 0; i < block; ++i) {
      values[i] = (static_cast<float>(levels[i]) + shift) * step * scale;
    }
    bytes.append(reinterpret_cast<const char*>(values.data()),
                 std::min(block, count - done) * sizeof(float));
  }
}

// An index stays attached to its container: "layer1.0.conv1" is "/layer1/layer1.0/conv1".
std::string scope_of(const std::string& module) {
  std::string scope;
  std::string step;
  std::istringstream parts(module);
  for (std::string part; std::getline(parts, part, '.');) {
    if (part.empty()) continue;
    step = part.front() >= '0' && part.front() <= '9' ? fmt::format("{}.{}", step, part) : part;
    scope += "/" + step;
  }
  return scope;
}

void describe(onnx::ValueInfoProto& info, const std::string& name, const Shape& shape) {
  info.set_name(name);
  auto& type = *info.mutable_type()->mutable_tensor_type();
  type.set_elem_type(onnx::TensorProto::FLOAT);
  type.mutable_shape()->add_dim()->set_dim_param("N");
  for (const int64_t size : shape) type.mutable_shape()->add_dim()->set_dim_value(size);
}

struct AttributeWriter {
  onnx::AttributeProto& proto;

  void operator()(int64_t value) const {
    proto.set_type(onnx::AttributeProto::INT);
    proto.set_i(value);
  }
  void operator()(float value) const {
    proto.set_type(onnx::AttributeProto::FLOAT);
    proto.set_f(value);
  }
  void operator()(const std::string& value) const {
    proto.set_type(onnx::AttributeProto::STRING);
    proto.set_s(value);
  }
  void operator()(const std::vector<int64_t>& values) const {
    proto.set_type(onnx::AttributeProto::INTS);
    proto.mutable_ints()->Add(values.begin(), values.end());
  }
  void operator()(const std::vector<float>& values) const {
    proto.set_type(onnx::AttributeProto::FLOATS);
    proto.mutable_floats()->Add(values.begin(), values.end());
  }
};

onnx::TensorProto& add_initializer(onnx::ModelProto& model, const std::string& name,
                                   onnx::TensorProto::DataType type, const Shape& shape) {
  onnx::TensorProto& tensor = *model.mutable_graph()->add_initializer();
  tensor.set_name(name);
  tensor.set_data_type(type);
  tensor.mutable_dims()->Add(shape.begin(), shape.end());
  return tensor;
}

}  // namespace

Builder::Builder(const std::string& graph_name, double most_bytes)
    : model_(std::make_unique<onnx::ModelProto>()), most_bytes_(most_bytes) {
  model_->set_ir_version(ir_version);
  model_->add_opset_import()->set_version(opset);
  model_->set_producer_name("perfdiff");
  model_->mutable_graph()->set_name(graph_name);
}

Builder::~Builder() = default;

Signal Builder::input(const std::string& name, const Shape& shape) {
  check_size(shape, most_bytes_);
  describe(*model_->mutable_graph()->add_input(), name, shape);
  return {name, shape};
}

void Builder::output(const std::string& name, const Signal& signal) {
  for (onnx::NodeProto& node : *model_->mutable_graph()->mutable_node()) {
    std::replace(node.mutable_input()->begin(), node.mutable_input()->end(), signal.name, name);
    if (node.output(0) == signal.name) node.set_output(0, name);
  }
  describe(*model_->mutable_graph()->add_output(), name, signal.shape);
}

Signal Builder::node(const std::string& module, const std::string& op_type,
                     const std::vector<std::string>& inputs, const Signal& like,
                     const Attributes& attributes) {
  check_size(like.shape, most_bytes_);
  onnx::NodeProto& node = *model_->mutable_graph()->add_node();
  node.set_name(unique_name(module, op_type));
  node.set_op_type(op_type);
  for (const std::string& input : inputs) node.add_input(input);
  node.add_output(node.name() + "_output_0");
  for (const auto& [key, value] : attributes) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(key);
    std::visit(AttributeWriter{attribute}, value);
  }
  return {node.output(0), like.shape, like.power};
}

std::string Builder::weights(const std::string& name, const Shape& shape, double mean,
                             double deviation) {
  weight_bytes_ += float_bytes(shape);
  if (weight_bytes_ > most_bytes_) {
    throw InputError(
        fmt::format("the weights would pass the {} GB that ONNX can hold. Use smaller values",
                    most_bytes_ / 1e9));
  }
  onnx::TensorProto& tensor = add_initializer(*model_, name, onnx::TensorProto::FLOAT, shape);
  fill_uniform(*tensor.mutable_raw_data(), element_count(shape), fnv1a(name), mean, deviation,
               weight_scale_);
  return name;
}

std::string Builder::floats(const std::string& module, const Shape& shape,
                            const std::vector<float>& values) {
  onnx::TensorProto& tensor =
      add_initializer(*model_, unique_name(module, "Constant"), onnx::TensorProto::FLOAT, shape);
  tensor.set_raw_data(values.data(), values.size() * sizeof(float));
  return tensor.name();
}

std::string Builder::integers(const std::string& module, const Shape& shape,
                              const std::vector<int64_t>& values) {
  onnx::TensorProto& tensor =
      add_initializer(*model_, unique_name(module, "Constant"), onnx::TensorProto::INT64, shape);
  tensor.set_raw_data(values.data(), values.size() * sizeof(int64_t));
  return tensor.name();
}

std::unique_ptr<onnx::ModelProto> Builder::finish() && { return std::move(model_); }

std::string Builder::unique_name(const std::string& module, const std::string& op_type) {
  const std::string name = scope_of(module) + "/" + op_type;
  const int earlier = name_uses_[name]++;
  return earlier == 0 ? name : fmt::format("{}_{}", name, earlier);
}

}  // namespace perfdiff::model::zoo
