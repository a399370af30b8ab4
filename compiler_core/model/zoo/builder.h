#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compiler_core/model/graph.h"

namespace onnx {
class ModelProto;
}

namespace perfdiff::model::zoo {

// A run-time value of the model being built.
struct Signal {
  std::string name;
  Shape shape;  // of one sample: the batch axis is left out
  // The expected mean square of its elements on standard-normal input. Each layer scales its
  // weights by this, which stands in for training and keeps activations near 1 at any depth.
  double power = 1;
};

// Writes an ONNX model of opset 17. A `module` is a PyTorch path such as "layer1.0.conv1", which
// gives nodes the names that PyTorch's exporter would: "/layer1/layer1.0/conv1/Conv".
// Throws InputError when a tensor, or all the weights, would pass `most_bytes`.
class Builder {
 public:
  Builder(const std::string& graph_name, double most_bytes);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  Signal input(const std::string& name, const Shape& shape);
  // Renames `signal`, so call it after the nodes that read it.
  void output(const std::string& name, const Signal& signal);

  // The result has the shape and power of `like`.
  Signal node(const std::string& module, const std::string& op_type,
              const std::vector<std::string>& inputs, const Signal& like,
              const Attributes& attributes = {});

  // Multiplies the weights that follow, biases included.
  void scale_weights(float factor) { weight_scale_ = factor; }

  // These return the constant's name. Weights are uniform, and seeded by their name alone.
  std::string weights(const std::string& name, const Shape& shape, double mean, double deviation);
  std::string floats(const std::string& module, const Shape& shape,
                     const std::vector<float>& values);
  std::string integers(const std::string& module, const Shape& shape,
                       const std::vector<int64_t>& values);

  std::unique_ptr<onnx::ModelProto> finish() &&;

 private:
  std::string unique_name(const std::string& module, const std::string& op_type);

  std::unique_ptr<onnx::ModelProto> model_;
  double most_bytes_;
  std::map<std::string, int> name_uses_;
  double weight_bytes_ = 0;
  float weight_scale_ = 1;
};

}  // namespace perfdiff::model::zoo
