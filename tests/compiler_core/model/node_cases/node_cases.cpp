#include "tests/compiler_core/model/node_cases/node_cases.h"

#include <fmt/core.h>
#include <fnmatch.h>
#include <onnx/onnx_pb.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "compiler_core/model/onnx/import.h"
#include "compiler_core/model/onnx/op_table.h"
#include "compiler_core/model/onnx/proto.h"

namespace perfdiff::testing {
namespace {

namespace fs = std::filesystem;
namespace importer = model::importer;

constexpr std::string_view cases_folder = "/usr/share/libonnx-testdata/data/node";

// Names are patterns, and the first that matches holds.
const std::vector<ExcludedCase>& exclusions() {
  static const std::vector<ExcludedCase> all = {
      {"test_cast*BFLOAT16*", "BFLOAT16 tensors"},
      {"test_cast*_DOUBLE_to_*", "f64 at run time"},
      {"test_*FLOAT16*", "FLOAT16 tensors"},
      {"test_*float16", "FLOAT16 tensors"},
      {"test_cast*STRING*", "STRING tensors"},
      {"test_cast*_to_DOUBLE*", "f64 at run time"},
      {"test_*_float64", "f64 at run time"},
      {"test_cumsum_*", "f64 at run time"},
      {"test_reduce_log_sum_exp_*", "f64 at run time"},
      {"test_*int16", "INT16 tensors"},
      {"test_*_uint32", "UINT32 tensors"},
      {"test_*_uint64", "UINT64 tensors"},
      {"test_*window*_expanded", "depends on run-time data"},
      {"test_identity_opt", "inputs that are not tensors"},
      {"test_identity_sequence", "inputs that are not tensors"},
      {"test_*training_*", "training mode"},
      {"test_dropout_default_mask*", "using output 2"},
      {"test_maxpool_with_argmax_*", "using output 2"},
      {"test_scatternd_*", "reduction"},
      {"test_resize_tf_crop_and_resize", "tf_crop_and_resize"},
      {"test_resize_downsample_scales_*_align_corners",
       "ONNX 1.12 spaces the outputs by a fractional size; later releases use the output's own",
       false},
  };
  return all;
}

// Whether an input of an op must be a constant. The table gives the first and last that must.
bool decides_shape(const std::string& op_type, int input) {
  static const std::map<std::string, std::pair<int, int>> ranges = {
      {"ConstantOfShape", {0, 0}}, {"CumSum", {1, 1}},  {"Dropout", {2, 2}},   {"Expand", {1, 1}},

      {"GatherND", {1, 1}},        {"If", {0, 0}},      {"Pad", {1, 1}},       {"Range", {0, 2}},
      {"Reshape", {1, 1}},         {"Resize", {1, 3}},  {"ScatterND", {1, 1}}, {"Slice", {1, 4}},
      {"Split", {1, 1}},           {"Squeeze", {1, 1}}, {"Tile", {1, 1}},      {"Trilu", {1, 1}},
      {"Unsqueeze", {1, 1}},       {"Upsample", {1, 1}}};
  if (op_type.starts_with("Reduce")) return input == 1;
  const auto range = ranges.find(op_type);
  return range != ranges.end() && input >= range->second.first && input <= range->second.second;
}

std::set<std::string> shape_inputs(const onnx::GraphProto& graph) {
  std::set<std::string> names;
  for (const onnx::NodeProto& node : graph.node()) {
    for (int index = 0; index < node.input_size(); ++index) {
      if (decides_shape(node.op_type(), index)) names.insert(node.input(index));
    }
  }
  return names;
}

template <typename Message>
Message parse(const fs::path& path) {
  Message message;
  std::ifstream file(path, std::ios::binary);
  if (!file || !message.ParseFromIstream(&file)) throw std::runtime_error("bad " + path.string());
  return message;
}

onnx::ModelProto model_of(const std::string& name) {
  return parse<onnx::ModelProto>(fs::path(cases_folder) / name / "model.onnx");
}

onnx::TensorProto tensor_of(const std::string& name, std::string_view role, int index) {
  return parse<onnx::TensorProto>(
      fmt::format("{}/{}/test_data_set_0/{}_{}.pb", cases_folder, name, role, index));
}

bool has_only_supported_ops(const onnx::GraphProto& graph) {
  return std::ranges::all_of(graph.node(), [](const onnx::NodeProto& node) {
    return importer::is_supported_op(node.op_type()) &&
           std::ranges::all_of(node.attribute(), has_only_supported_ops, &onnx::AttributeProto::g);
  });
}

std::set<std::string> cases_of_supported_ops() {
  std::set<std::string> names;
  if (!fs::exists(cases_folder)) return names;
  for (const fs::directory_entry& entry : fs::directory_iterator(cases_folder)) {
    const std::string name = entry.path().filename();
    if (has_only_supported_ops(model_of(name).graph())) names.insert(name);
  }
  return names;
}

const ExcludedCase* exclusion_of(const std::string& name) {
  for (const ExcludedCase& exclusion : exclusions()) {
    if (fnmatch(exclusion.name.c_str(), name.c_str(), 0) == 0) return &exclusion;
  }
  return nullptr;
}

}  // namespace

std::vector<std::string> node_case_names() {
  std::vector<std::string> names;
  for (const std::string& name : cases_of_supported_ops()) {
    if (exclusion_of(name) == nullptr) names.push_back(name);
  }
  return names;
}

std::vector<ExcludedCase> excluded_node_cases() {
  std::vector<ExcludedCase> cases;
  for (const std::string& name : cases_of_supported_ops()) {
    if (const ExcludedCase* exclusion = exclusion_of(name))
      cases.emplace_back(*exclusion).name = name;
  }
  return cases;
}

NodeCase load_node_case(const std::string& name) {
  onnx::ModelProto proto = model_of(name);
  onnx::GraphProto& graph = *proto.mutable_graph();
  const std::set<std::string> constants = shape_inputs(graph);
  std::vector<int> run_time_inputs;
  for (int index = 0; index < graph.input_size(); ++index) {
    if (constants.contains(graph.input(index).name())) {
      (*graph.add_initializer() = tensor_of(name, "input", index))
          .set_name(graph.input(index).name());
    } else {
      run_time_inputs.push_back(index);
    }
  }

  NodeCase loaded{.graph = importer::import_model(importer::take_model(proto, {}), {}).graph};
  const auto read = [&](std::string_view role, int index) {
    onnx::TensorProto tensor = tensor_of(name, role, index);
    return importer::take_tensor(tensor, {});
  };
  for (const int index : run_time_inputs) loaded.inputs.push_back(read("input", index));
  for (int index = 0; index < graph.output_size(); ++index)
    loaded.expected.push_back(read("output", index));
  return loaded;
}

}  // namespace perfdiff::testing
