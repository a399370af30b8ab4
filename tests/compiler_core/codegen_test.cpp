#include <gmock/gmock.h>
#include <llvm-c/Target.h>

#include <cmath>
#include <filesystem>
#include <future>
#include <limits>

#include "compiler_core/codegen/kernel_cache.h"
#include "compiler_core/codegen/machine_code.h"
#include "compiler_core/lower.h"
#include "compiler_core/passes/fuse.h"
#include "compiler_core/passes/layout.h"
#include "tests/compiler_core/test_graph.h"
#include "tests/support/scratch_folder.h"

namespace perfdiff::testing {
namespace {

namespace fs = std::filesystem;
using compiler::compile;
using compiler::Compiled;
using compiler::Target;
using model::Op;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

TestGraph equal_convolutions(int count) {
  TestGraph test;
  model::ValueId value = test.input({1, 64, 2, 12});
  for (int i = 0; i < count; ++i) value = test.map(Op::tanh, {test.conv(value, 64)});
  test.output(value);
  return test;
}

model::Graph integer_product(int64_t largest_weight) {
  TestGraph test;
  const auto weights =
      model::Tensor::of(model::DType::i8, {64, 64}, std::vector(64 * 64, largest_weight));
  test.output(test.add(Op::matmul, {test.input({24, 64}, model::DType::u8), test.constant(weights)},
                       {24, 64},
                       {{"data_zero_point", int64_t{3}}, {"weights_zero_point", int64_t{0}}}));
  return test.graph;
}

// The last stage of the first op.
loop::Function kernel_for(const Target& target, const compiler::Policy& policy = {},
                          const model::Graph& graph = equal_convolutions(1).graph) {
  compiler::Program program = compiler::assign_layouts(graph, compiler::fuse_epilogues(graph));
  return lower(program, select_all(program, {.policy = policy, .target = target}).by_op, target)
      .at(0)
      .stages.back()
      .function;
}

std::string assembly_for(const Target& target, const compiler::Policy& policy = {},
                         const model::Graph& graph = equal_convolutions(1).graph) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
  return generate_code(kernel_for(target, policy, graph), "kernel", target,
                       compiler::CodeForm::assembly);
}

Target avx2() {
  return compiler::describe_target("x86_64-linux-gnu", "haswell", "+avx,+avx2,+fma");
}

TEST(InstructionSets, Avx2GetsYmmMultiplyAdds) {
  EXPECT_THAT(assembly_for(avx2()), ContainsRegex("vfmadd231ps\t%ymm"));
}

TEST(InstructionSets, Avx512GetsZmmMultiplyAddsInItsUpperRegisters) {
  const Target target =
      compiler::describe_target("x86_64-linux-gnu", "skylake-avx512", "+avx,+avx2,+avx512f");
  EXPECT_EQ(target.instruction_set, "AVX-512");
  EXPECT_THAT(assembly_for(target), ContainsRegex("vfmadd231ps\t[^\n]*%zmm2[0-9]"));
}

TEST(InstructionSets, NeonGetsVectorMultiplyAdds) {
  const Target target = compiler::describe_target("aarch64-linux-gnu", "neoverse-n1", "+neon");
  EXPECT_THAT(assembly_for(target), ContainsRegex("fmla\tv[0-9]+\\.4s"));
}

TEST(InstructionSets, Avx2SaturatesOnlyWhereTheWeightsMakeThatExact) {
  EXPECT_THAT(assembly_for(avx2(), {}, integer_product(64)), HasSubstr("vpmaddubsw"));
  const std::string widening = assembly_for(avx2(), {}, integer_product(65));
  EXPECT_THAT(widening, HasSubstr("vpmaddwd"));
  EXPECT_THAT(widening, Not(HasSubstr("vpmaddubsw")));
}

TEST(InstructionSets, VnniIsUsedWherePresent) {
  const Target server = compiler::describe_target("x86_64-linux-gnu", "cascadelake",
                                                  "+avx,+avx2,+avx512f,+avx512bw,+avx512vnni");
  const Target laptop =
      compiler::describe_target("x86_64-linux-gnu", "alderlake", "+avx,+avx2,+avxvnni");
  EXPECT_THAT(assembly_for(server, {}, integer_product(127)), ContainsRegex("vpdpbusd[^\n]*%zmm"));
  EXPECT_THAT(assembly_for(laptop, {}, integer_product(127)), ContainsRegex("vpdpbusd[^\n]*%ymm"));
}

TEST(InstructionSets, TheFallbackScheduleStaysScalar) {
  const std::string assembly = assembly_for(avx2(), {compiler::ScheduleSource::fallback});
  EXPECT_THAT(assembly, ContainsRegex("vfmadd[0-9]+ss"));
  EXPECT_THAT(assembly, Not(HasSubstr("ymm")));
}

std::vector<float> results_of(Op op, const std::vector<float>& values) {
  TestGraph test;
  test.output(test.map(
      op, {test.input(model::Tensor::of(model::DType::f32, {std::ssize(values)}, values))}));
  compiler::Plan plan = compile(test.graph, {}).plan;
  const model::Tensor result = run_plan(plan, test.inputs).at(0);
  return {result.elements<float>().begin(), result.elements<float>().end()};
}

TEST(VectorMath, IsWithinAMillionthEverywhere) {
  std::vector<float> values = {1e-20F, -1e-7F, 88.7F};
  for (int step = -8600; step <= 8600; ++step) values.push_back(static_cast<float>(step) / 100.3F);
  const std::vector<std::pair<Op, double (*)(double)>> functions = {
      {Op::exp, [](double x) { return std::exp(x); }},
      {Op::tanh, [](double x) { return std::tanh(x); }},
      {Op::erf, [](double x) { return std::erf(x); }},
      {Op::sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }},
      {Op::softplus, [](double x) { return std::log1p(std::exp(x)); }}};
  for (const auto& [op, exact] : functions) {
    const std::vector<float> results = results_of(op, values);
    for (size_t i = 0; i < values.size(); ++i) {
      const double expected = exact(values[i]);
      ASSERT_NEAR(results[i], expected, 1e-6 * std::abs(expected)) << name_of(op) << values[i];
    }
  }
}

TEST(VectorMath, SaturatesAndPassesOnNan) {
  constexpr float inf = std::numeric_limits<float>::infinity();
  const auto is = [](float value) { return ::testing::NanSensitiveFloatNear(value, 1e-6F); };
  const std::vector<float> extremes = {-inf, -1e4F, 1e4F, inf, NAN};
  using ::testing::ElementsAre;
  EXPECT_THAT(results_of(Op::exp, extremes), ElementsAre(0, 0, inf, inf, is(NAN)));
  EXPECT_THAT(results_of(Op::sigmoid, extremes), ElementsAre(0, 0, 1, 1, is(NAN)));
  EXPECT_THAT(results_of(Op::relu, extremes), ElementsAre(0, 0, 1e4F, inf, is(NAN)));
  EXPECT_THAT(results_of(Op::erf, extremes), ElementsAre(-1, -1, 1, 1, is(NAN)));
  EXPECT_THAT(results_of(Op::tanh, extremes), ElementsAre(is(-1), is(-1), is(1), is(1), is(NAN)));
}

class KernelCache : public ::testing::Test {
 protected:
  Compiled compile_cached(int layers = 2) const {
    return compile(equal_convolutions(layers).graph, {.cache_folder = scratch_.path() / "cache"});
  }

  std::vector<fs::path> entries() const {
    return {fs::directory_iterator(scratch_.path() / "cache"), fs::directory_iterator()};
  }

  const ScratchFolder& scratch() const { return scratch_; }

 private:
  ScratchFolder scratch_;
};

TEST_F(KernelCache, CompilesEachDistinctKernelOnce) {
  const Compiled cold = compile_cached(2);
  EXPECT_GT(cold.kernels_compiled, 0);
  EXPECT_EQ(cold.kernels_from_cache, 0);
  const Compiled warm = compile_cached(5);
  EXPECT_EQ(warm.kernels_compiled, 0);
  EXPECT_EQ(warm.kernels_from_cache, cold.kernels_compiled);
}

TEST_F(KernelCache, ReplacesDamagedEntries) {
  const int kernels = compile_cached().kernels_compiled;
  const std::vector<fs::path> files = entries();
  ASSERT_GE(files.size(), 3);
  fs::resize_file(files[0], 0);
  fs::resize_file(files[1], fs::file_size(files[1]) - 1);
  fs::copy_file(files.back(), files[2], fs::copy_options::overwrite_existing);
  EXPECT_EQ(compile_cached().kernels_compiled, 3);
  EXPECT_EQ(compile_cached().kernels_from_cache, kernels);
}

TEST_F(KernelCache, ServesCompilersThatFillItAtOnce) {
  std::vector<std::future<void>> compilers(4);
  for (std::future<void>& job : compilers) {
    job = std::async(std::launch::async, [&] {
      expect_same_as_interpreter(equal_convolutions(1),
                                 {.cache_folder = scratch().path() / "cache"});
    });
  }
  for (std::future<void>& job : compilers) job.get();
  const Compiled warm = compile_cached(1);
  EXPECT_EQ(warm.kernels_compiled, 0);
  EXPECT_EQ(entries().size(), warm.kernels_from_cache);
}

TEST_F(KernelCache, ThatCannotBeWrittenIsOnlyAWarning) {
  scratch().write("cache", "a file in the folder's place");
  EXPECT_THAT(compile_cached().warnings, ::testing::ElementsAre(HasSubstr("set `cache`")));
}

TEST(KernelKey, DiffersByCompilerBuildTargetAndCode) {
  const loop::Function function = kernel_for(avx2());
  const std::string key = kernel_key(function, avx2(), "one build");
  Target newer = avx2();
  newer.cpu = "znver3";
  const loop::Function fallback = kernel_for(avx2(), {compiler::ScheduleSource::fallback});
  EXPECT_EQ(key, kernel_key(kernel_for(avx2()), avx2(), "one build"));
  EXPECT_NE(key, kernel_key(function, avx2(), "another build"));
  EXPECT_NE(key, kernel_key(function, newer, "one build"));
  EXPECT_NE(key, kernel_key(fallback, avx2(), "one build"));
}

TEST(Dump, WritesEveryStage) {
  const ScratchFolder scratch;
  compile(equal_convolutions(1).graph, {.dump_folder = scratch.path()});
  EXPECT_THAT(scratch.read("1-imported.txt"), HasSubstr("= conv("));
  EXPECT_THAT(scratch.read("2-folded.txt"), HasSubstr("= tanh("));
  EXPECT_THAT(scratch.read("3-fused.txt"), ContainsRegex("\\+ .* = tanh"));
  EXPECT_THAT(scratch.read("4-layouts.txt"), HasSubstr("channels-last"));
  EXPECT_THAT(scratch.read("5-selected.txt"), HasSubstr("conv0: direct, heuristic schedule"));
  for (const char* folder : {"6-loops", "7-llvm", "8-assembly"}) {
    EXPECT_FALSE(fs::is_empty(scratch.path() / folder)) << folder;
  }
}

}  // namespace
}  // namespace perfdiff::testing
