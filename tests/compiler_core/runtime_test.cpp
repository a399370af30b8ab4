#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include "compiler_core/roofline.h"
#include "tests/compiler_core/test_graph.h"

namespace perfdiff::testing {
namespace {

TEST(Plan, TellsItsObserverOfEachOpInOrder) {
  struct Recorder : compiler::OpObserver {
    void op_started(size_t op) override { events += "(" + std::to_string(op); }
    void op_finished(size_t op) override { events += std::to_string(op) + ")"; }
    std::string events;
  };
  TestGraph test;
  test.output(test.conv(test.conv(test.input({1, 2, 1, 1}), 3), 4));
  Recorder recorder;
  compiler::compile(test.graph, {}).plan.run(&recorder);
  EXPECT_EQ(recorder.events, "(00)(11)");
}

TEST(Plan, FindsSubnormalsAndFlushesThemOnlyOnRequest) {
  struct Inspector : compiler::OpObserver {
    void op_started(size_t op) override { shares = plan->subnormal_shares(op); }
    void op_finished(size_t /*op*/) override {}
    const compiler::Plan* plan = nullptr;
    std::vector<double> shares;
  };
  constexpr float tiny = 1e-40F;
  constexpr int64_t rows = 4096;
  TestGraph test;
  const auto filled = [](const model::Shape& shape, float value) {
    return model::Tensor::of(model::DType::f32, shape,
                             std::vector(model::element_count(shape), value));
  };
  test.output(test.add(model::Op::matmul,
                       {test.input(filled({rows, 1}, 1)), test.constant(filled({1, 192}, tiny))},
                       {rows, 192}));
  for (const bool flush : {true, false}) {
    compiler::Plan plan =
        compiler::compile(test.graph, {.threads = 2, .flush_denormals = flush}).plan;
    const model::Tensor result = run_plan(plan, test.inputs).at(0);
    EXPECT_EQ(std::ranges::count(result.elements<float>(), flush ? 0 : tiny), result.size());
    Inspector inspector;
    inspector.plan = &plan;
    plan.run(&inspector);
    EXPECT_THAT(inspector.shares, ::testing::ElementsAre(0, ::testing::Gt(0.9)));
  }
}

TEST(Plan, FaultsOnEveryCallIfItReleasesItsArena) {
  const auto faults_so_far = [] {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
  };
  const int64_t floats_in_64_pages = 64 * sysconf(_SC_PAGESIZE) / 4;
  TestGraph test;
  test.output(test.map(model::Op::relu, {test.input({floats_in_64_pages})}));
  for (const bool keep : {true, false}) {
    compiler::Plan plan = compiler::compile(test.graph, {.keep_arena = keep}).plan;
    expect_same_as_interpreter(test, plan);
    const int64_t before = faults_so_far();
    plan.run();
    EXPECT_EQ(faults_so_far() - before < 32, keep);
  }
}

TEST(Roofline, CoversWorkingSetsFromTheFirstCacheToMainMemory) {
  const compiler::Roofline roofline = compiler::measure_roofline({.threads = 2});
  EXPECT_GT(roofline.flops_per_second, 0);
  int64_t previous = 0;
  for (const auto& [working_set_bytes, bytes_per_second] : roofline.bandwidths) {
    EXPECT_GT(working_set_bytes, previous);
    previous = working_set_bytes;
    EXPECT_GT(bytes_per_second, 0);
  }
  EXPECT_GE(previous, 100 << 20);
}

}  // namespace
}  // namespace perfdiff::testing
