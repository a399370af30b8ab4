// The limits of docs/limits.md, through the program, with too little memory and time to ignore
// them.

#include <fmt/format.h>
#include <onnx/onnx_pb.h>
#include <sys/resource.h>

#include <ctime>

#include "compiler_core/model/limits.h"
#include "compiler_core/model/npy.h"
#include "tests/cli/program.h"
#include "tests/compiler_core/model/text_model.h"

namespace perfdiff::testing {
namespace {

namespace fs = std::filesystem;
namespace limits = model::limits;
using ::testing::HasSubstr;

// On this process, and so on those that it starts meanwhile.
class Cap {
 public:
  Cap(int resource, rlim_t most) : resource_(resource) {
    getrlimit(resource, &before_);
    const rlimit capped{std::min(most, before_.rlim_cur), before_.rlim_max};
    setrlimit(resource, &capped);
  }
  Cap(const Cap&) = delete;
  Cap& operator=(const Cap&) = delete;
  ~Cap() { setrlimit(resource_, &before_); }

 private:
  int resource_;
  rlimit before_{};
};

#ifdef __SANITIZE_ADDRESS__
constexpr rlim_t memory_cap = RLIM_INFINITY;  // it reserves terabytes
#else
constexpr rlim_t memory_cap = limits::gib;
#endif

class Refusals : public ProgramTest {
 protected:
  Outcome under_caps(const Words& words) const {
    const Cap memory(RLIMIT_AS, memory_cap);
    const Cap seconds(RLIMIT_CPU, std::clock() / CLOCKS_PER_SEC + 60);
    return perfdiff(words);
  }

  void expect_refusal(const Words& words, const std::string& message) const {
    SCOPED_TRACE(fmt::to_string(fmt::join(words, " ")));
    Outcome outcome = under_caps(words);
    std::ranges::replace(outcome.err, '\n', ' ');
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }

  void save(const TextModel& model) const { folder.write("model.onnx", serialized(model)); }

  void expect_bundled_refuses(const std::string& message) const {
    expect_refusal({"exec", "model.onnx", "--out", "out"}, message);
  }

  // The refusal comes before Python is started, so ONNX Runtime need not be installed.
  void expect_runtimes_refuse(const std::string& message) const {
    expect_bundled_refuses(message);
    expect_refusal({"profile", "model.onnx", "--set", "runtime=onnxruntime"}, message);
  }

  Words diff_with_model() const {
    folder.write("profile.json", R"([
{"cat":"Node","pid":1,"tid":1,"dur":10,"ts":0,"ph":"X","name":"y_kernel_time",
 "args":{"op_name":"Add","provider":"CPUExecutionProvider"}},
{"cat":"Session","pid":1,"tid":1,"dur":11,"ts":0,"ph":"X","name":"model_run","args":{}}])");
    return {"diff", "profile.json", "profile.json", "--a-with", "model.onnx"};
  }

  void expect_all_refuse(const std::string& message) const {
    expect_runtimes_refuse(message);
    expect_refusal(diff_with_model(), message);
  }
};

TextModel with_weights(const std::function<void(onnx::TensorProto&)>& edit) {
  return {.graph = "(float[2] x) => (float y) <float[2] w = {1, 2}> { y = Add(x, w) }",
          .edit = [=](onnx::GraphProto& graph) {
            graph.mutable_node(0)->set_name("y");
            edit(*graph.mutable_initializer(0));
          }};
}

TextModel with_weights_of(const model::Shape& shape) {
  return with_weights([=](onnx::TensorProto& tensor) {
    tensor.mutable_dims()->Assign(shape.begin(), shape.end());
  });
}

TextModel with_weights_at(const std::string& location) {
  return with_weights([=](onnx::TensorProto& tensor) {
    tensor.clear_float_data();
    tensor.set_data_location(onnx::TensorProto::EXTERNAL);
    auto& entry = *tensor.add_external_data();
    entry.set_key("location");
    entry.set_value(location);
  });
}

// Protobuf merges messages that follow each other, so this adds empty items to the graph.
std::string graph_fields(char tag, int64_t count) {
  std::string items(2 * count, '\0');
  for (size_t at = 0; at < items.size(); at += 2) items[at] = tag;
  onnx::ModelProto model;
  model.mutable_unknown_fields()->AddLengthDelimited(onnx::ModelProto::kGraphFieldNumber, items);
  return model.SerializeAsString();
}

TEST_F(Refusals, ASoundModelRunsUnderTheSameCaps) {
  folder.write("w.bin", "12345678");
  save(with_weights_at("w.bin"));
  EXPECT_EQ(under_caps({"exec", "model.onnx", "--out", "out"}).status, 0) << folder.read("stderr");
  fs::remove(folder.path() / "w.bin");
  EXPECT_EQ(under_caps(diff_with_model()).status, 0) << folder.read("stderr");
}

TEST_F(Refusals, ACycle) {
  save({"(float[1] x) => (float y) { a = Add(x, y)  y = Neg(a) }"});
  expect_all_refuse("through a cycle");
}

TEST_F(Refusals, AShortTensor) {
  save(with_weights_of({1 << 30}));
  expect_all_refuse("initializer 'w': it holds 2 values, but shape 1073741824 needs");
  save(with_weights([](onnx::TensorProto& tensor) { tensor.set_raw_data("1234"); }));
  expect_all_refuse("it holds 4 bytes, but shape 2 needs 8");
  folder.write("w.bin", "1234");
  save(with_weights_at("w.bin"));
  expect_runtimes_refuse("it has 4 bytes, too few for 8");
}

TEST_F(Refusals, ButNotAnExternalLengthOfZero) {
  folder.write("w.bin", "12345678");
  TextModel model = with_weights_at("w.bin");
  model.edit = [first = model.edit](onnx::GraphProto& graph) {
    first(graph);
    auto& entry = *graph.mutable_initializer(0)->add_external_data();
    entry.set_key("length");
    entry.set_value("0");
  };
  save(model);
  EXPECT_EQ(under_caps({"exec", "model.onnx", "--out", "out"}).status, 0) << folder.read("stderr");
}

TEST_F(Refusals, DimensionsThatOverflowOrAreNegative) {
  save(with_weights_of({int64_t{1} << 32, int64_t{1} << 32}));
  expect_all_refuse("shape 4294967296x4294967296 is too large");
  save(with_weights_of({-1, -2}));
  expect_all_refuse("has a negative size");
  save({"(float[4294967296,4294967296] x) => (float y) { y = Neg(x) }"});
  expect_all_refuse("input 'x': shape 4294967296x4294967296 is too large");
  save(with_weights_of(model::Shape(limits::axes + 1, 1)));
  expect_all_refuse("33 axes is past the limit of 32");
}

TEST_F(Refusals, ExternalDataOutsideTheFolder) {
  const ScratchFolder elsewhere;
  const fs::path data = elsewhere.write("w.bin", "12345678");
  for (const fs::path& location : {data, fs::relative(data, folder.path())}) {
    save(with_weights_at(location));
    expect_all_refuse("is outside the model's folder");
  }
  fs::create_directory_symlink(elsewhere.path(), folder.path() / "link");
  save(with_weights_at("link/w.bin"));
  expect_runtimes_refuse("is outside the model's folder");
}

TEST_F(Refusals, ButNotLinksIntoADownloadCache) {
  const ScratchFolder blobs;
  fs::create_symlink(blobs.write("1a", serialized(with_weights_at("w.bin"))),
                     folder.path() / "model.onnx");
  fs::create_symlink(blobs.write("2b", "12345678"), folder.path() / "w.bin");
  EXPECT_EQ(under_caps({"exec", "model.onnx", "--out", "out"}).status, 0) << folder.read("stderr");
}

TEST_F(Refusals, AModelFileTooLarge) {
  save(with_weights_of({2}));
  fs::resize_file(folder.path() / "model.onnx", 2 * limits::gib);
  expect_runtimes_refuse("past ONNX's limit of 2 GiB");
}

TEST_F(Refusals, TooManyNodesOrFields) {
  const std::string sound = serialized(with_weights_of({2}));
  folder.write("model.onnx", sound + graph_fields('\x0a', limits::nodes));
  expect_all_refuse("past the limit of 1000000 nodes");
  folder.write("model.onnx", sound + graph_fields('\x2a', limits::model_fields));
  expect_bundled_refuses("past the limit of 20000000 names");
}

TEST_F(Refusals, TooManyOpsOnceANodeIsWrittenOut) {
  save(
      {.graph = "(float[1] x) => (float y) { y = Sum(x, x) }", .edit = [](onnx::GraphProto& graph) {
         for (int64_t op = 0; op < limits::nodes; ++op) graph.mutable_node(0)->add_input("x");
       }});
  expect_bundled_refuses("past the limit of 1000000 ops");
}

TEST_F(Refusals, InputFilesWithABatchThatTheModelCannotTake) {
  model::write_npy(folder.path() / "x.npy", floats({3, 2}, {1, 2, 3, 4, 5, 6}));
  const Words exec = {"exec", "model.onnx", "--input", "x=x.npy", "--out", "out"};
  save({.graph = "(float[1, 2] x) => (float y) { y = Neg(x) }"});
  expect_refusal(exec, "hold a batch of 3, and the model is fixed at 1");
  save({.graph = "(float[N, 2] x) => (float y) <int64[1] s = {2}> { y = Reshape(x, s) }"});
  expect_refusal(exec, "hold a batch of 3. ");
  expect_refusal(exec, "Reshape");
}

TEST_F(Refusals, SubgraphsTooDeep) {
  const auto nested = [](int64_t depth) {
    std::string nodes = "y0 = Neg(x)";
    for (int level = 0; level < depth; ++level) {
      nodes = fmt::format("y{} = If<then_branch = g () => (float y{}) {{ {} }}>(yes)", level + 1,
                          level, nodes);
    }
    return TextModel{
        fmt::format("(float[1] x) => (float y{}) <bool yes = {{1}}> {{ {} }}", depth, nodes)};
  };
  EXPECT_EQ(load_error(nested(limits::subgraph_depth)), "no error");
  save(nested(limits::subgraph_depth + 1));
  expect_all_refuse("past the limit of 30 levels of subgraphs");
}

TEST_F(Refusals, ATensorTooLarge) {
  save({"(float[200000,100000] x) => (float y) { y = Neg(x) }"});
  expect_runtimes_refuse("200000x100000 would take 74.5 GiB, past the limit of 64 GiB");
  save({"(float[200000,1] a, float[100000] b) => (float y) { y = Add(a, b) }"});
  expect_bundled_refuses("200000x100000 would take 74.5 GiB");
  expect_refusal({"exec", "zoo:softmax", "--set", "batch=200000", "--out", "out"},
                 "past the limit of 64 GiB; lower `batch`");
}

TEST_F(Refusals, WeightsTooLarge) {
  fs::resize_file(folder.write("w.bin", ""), limits::tensor_bytes);
  TextModel model = with_weights_at("w.bin");
  model.edit = [first = model.edit](onnx::GraphProto& graph) {
    first(graph);
    graph.mutable_initializer(0)->set_dims(0, limits::tensor_bytes / 4);
    while (graph.initializer_size() * limits::tensor_bytes <= limits::weight_bytes) {
      *graph.add_initializer() = graph.initializer(0);
    }
  };
  save(model);
  expect_all_refuse("past the limit of 2048 GiB");
}

TEST_F(Refusals, AWorkspaceTooLarge) {
  save({fmt::format("({0} a, {0} b, {0} c, {0} d, {0} e) => (float y) {{ y = Sum(a, b, c, d, e) }}",
                    "float[15000000000]")});
  expect_runtimes_refuse("past the limit of 256 GiB");
  save({R"((float[150000,1] p, float[100000] q) => (float a, float b, float c, float d, float e) {
      a = Add(p, q)  b = Sub(p, q)  c = Mul(p, q)  d = Div(p, q)  e = Max(p, q) })"});
  expect_bundled_refuses("the workspace for one call would reach 279.4 GiB");
}

TEST_F(Refusals, ConstantsTooCostlyToCompute) {
  save({"() => (float y) <int64[1] s = {2000000000}> { y = ConstantOfShape(s) }"});
  expect_bundled_refuses("a constant as large as 2000000000");
  save({R"(() => (float y) <float[1,1,1,1] w = {1}> {
      y = MaxPool<kernel_shape = [1000000, 1000000], auto_pad = "SAME_UPPER">(w) })"});
  expect_bundled_refuses("constants that take this long to compute");
  save({R"(() => (float y) <int64[2] wide = {1, 200000}, int64[2] tall = {200000, 1}> {
      row = ConstantOfShape(wide)  y = Resize(row, , , tall) })"});
  expect_bundled_refuses("a constant as large as 200000x200000");
}

TEST_F(Refusals, AnArrayTooLarge) {
  save(with_weights_of({2}));
  const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (20000000000,)}";
  const std::string start = {
      '\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, static_cast<char>(header.size()), 0};
  fs::resize_file(folder.write("x.npy", start + header), 75 * limits::gib);
  expect_refusal({"exec", "model.onnx", "--input", "x=x.npy", "--out", "out"},
                 "would take 74.5 GiB, past the limit of 64 GiB");
}

}  // namespace
}  // namespace perfdiff::testing
