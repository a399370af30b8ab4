#include "analyzer/op_facts.h"
#include "tests/rules/diagnosing.h"

// Rules on other runtimes' profiles: one recording a side, with no config and no recorded choices.
namespace perfdiff::simulation {
namespace {

using ::testing::StartsWith;

Profile recording_of(Build build, const std::string& runtime) {
  build.config.clear();
  build.environment.runtime = runtime;
  for (TimedOp& timed : build.ops) {
    timed.choice = {};
    if (timed.op.device.empty()) timed.op.device = "cpu";
  }
  Profile profile = measure(build, build, 1, quiet_host).a;
  profile.format = runtime + " profile";
  return profile;
}

Diagnosis diffed(const Profile& a, const Profile& b) {
  return diagnose(a, b, {.took_turns = false});
}

std::vector<Finding> findings_in(const std::string& runtime, const Build& a, const Build& b) {
  return diffed(recording_of(a, runtime), recording_of(b, runtime)).findings;
}

// 1400 µs of convolutions, and 100 µs each of two other kinds.
Build mixed() {
  Build build = chain(4);
  build.ops.push_back(light({"pool", "MaxPool"}, OpKind::pool, 100));
  build.ops.push_back(light({"softmax", "Softmax"}, OpKind::softmax, 100));
  return build;
}

Build with_layers_slowed(Build build, double factor) {
  for (TimedOp& timed : build.ops) timed.us *= is_heavy(timed.op) ? factor : 1;
  return build;
}

Build with_layers_in(Build build, const std::string& dtype, double factor) {
  for (TimedOp& timed : build.ops) {
    if (is_heavy(timed.op)) timed.op.inputs[0].dtype = dtype;
  }
  return with_layers_slowed(std::move(build), factor);
}

TEST(SlowDtypeKernel, NamesTheTypesAndTheConfigLine) {
  const Diagnosis result =
      diagnosed(with_setting(chain(4), "precision", "f32"), quantized(chain(4), 3));
  ASSERT_THAT(costs_of(result.findings), ElementsAre("slow-dtype-kernel 2800"));
  EXPECT_THAT(result.findings[0].explanation, HasSubstr("in u8, 3.00× as slowly as A does in f32"));
  EXPECT_THAT(settings_of(result.findings[0]), ElementsAre("precision = f32"));
}

TEST(SlowDtypeKernel, IsSilentForATieAndForOneSlowLayer) {
  EXPECT_THAT(costs_of(chain(4), quantized(chain(4), 1.22)), IsEmpty());
  Build b = quantized(chain(4), 1);
  b.ops[1].us *= 5;
  EXPECT_THAT(costs_of(chain(4), b), IsEmpty());
}

TEST(SlowDtypeKernel, GivesEachRuntimeAndTypeItsOwnFix) {
  const auto fix_in = [](const std::string& runtime, const std::string& dtype) {
    return findings_in(runtime, mixed(), with_layers_in(mixed(), dtype, 6)).at(0).fix;
  };
  EXPECT_THAT(fix_in("onnxruntime", "i8"), HasSubstr("QuantType.QUInt8"));
  EXPECT_THAT(fix_in("onnxruntime", "f16"), HasSubstr("float32 model"));
  EXPECT_THAT(fix_in("pytorch", "bf16"), HasSubstr("model.float()"));
  EXPECT_THAT(findings_in("tensorrt", with_layers_in(mixed(), "f16", 0.3), mixed()).at(0).fix,
              HasSubstr("--fp16"));
}

TEST(KernelRegressed, NamesTheKindThatSlowed) {
  const std::vector<Finding> findings =
      findings_in("tflite", mixed(), with_layers_slowed(mixed(), 3));
  ASSERT_THAT(costs_of(findings), ElementsAre("kernel-regressed 2800"));
  EXPECT_THAT(findings[0].explanation, HasSubstr("4 Conv (3.00×)"));
}

TEST(KernelRegressed, IsNotTakenForDriftWhenItDwarfsTheOtherKinds) {
  EXPECT_THAT(costs_of(findings_in("tvm", mixed(), with_layers_slowed(mixed(), 20))),
              ElementsAre(StartsWith("kernel-regressed")));
}

TEST(KernelRegressed, TakesNumberedFunctionsForOneKind) {
  Build a = mixed();
  for (int i = 0; i < 4; ++i) a.ops[i].op.type = "fused_nn_conv2d_" + std::to_string(i);
  EXPECT_THAT(findings_in("tvm", a, with_layers_slowed(a, 3)).at(0).explanation,
              HasSubstr("4 Conv (3.00×)"));
}

TEST(KernelRegressed, NeedsNoVerdictWhenEveryOpOfASmallKindIsFarSlower) {
  const auto with_softmaxes_of = [](double us) {
    Build build = mixed();
    for (const char* name : {"s1", "s2", "s3"})
      build.ops.push_back(light({name, "LogSoftmax"}, OpKind::softmax, us));
    return build;
  };
  EXPECT_THAT(costs_of(findings_in("onnxruntime", with_softmaxes_of(20), with_softmaxes_of(80))),
              ElementsAre("kernel-regressed 180"));
  EXPECT_THAT(findings_in("onnxruntime", with_softmaxes_of(40), with_softmaxes_of(80)), IsEmpty());
}

TEST(KernelRegressed, NeedsAnotherReleaseOfTheBundledCompiler) {
  const Build b = with_layers_slowed(mixed(), 1.5);
  EXPECT_THAT(costs_of(mixed(), b), IsEmpty());
  EXPECT_THAT(costs_of(mixed(), with_setting(b, "worker", "v2/perfdiff-worker")),
              ElementsAre("kernel-regressed 700"));
}

TEST(KernelRegressed, IsSilentForACrumbOfAnotherCausesSlowdown) {
  const auto costs_with_layers_slowed = [](double factor) {
    Build b = with_setting(with_layers_slowed(mixed(), factor), "worker", "v2/perfdiff-worker");
    for (TimedOp& timed : b.ops) {
      if (is_heavy(timed.op)) timed.choice.schedule = "vectors=1";
    }
    b.ops[4].us *= 2;
    return costs_of(mixed(), b);
  };
  EXPECT_THAT(costs_with_layers_slowed(6), ElementsAre("algorithm-changed 7000"));
  EXPECT_THAT(costs_with_layers_slowed(2),
              ElementsAre("algorithm-changed 1400", "kernel-regressed 100"));
}

TEST(KernelRegressed, IsSilentWhenOnlySomeOpsOfAKindSlowed) {
  Build b = mixed();
  b.ops[0].us *= 10;
  EXPECT_THAT(findings_in("onnxruntime", mixed(), b), IsEmpty());
}

TEST(KernelRegressed, IsSilentForOneSmallOpInALoneRecording) {
  Build b = mixed();
  b.ops[4].us *= 30;
  EXPECT_THAT(findings_in("onnxruntime", mixed(), b), IsEmpty());
}

TEST(MachineDrift, SpeaksWhenEverythingMovedTogether) {
  EXPECT_THAT(costs_of(findings_in("onnxruntime", mixed(), slowed(mixed(), 1.5))),
              ElementsAre("machine-drift 800"));
  EXPECT_THAT(costs_of(findings_in("onnxruntime", mixed(), slowed(mixed(), 3))),
              ElementsAre("machine-drift 3200"));
}

TEST(MachineDrift, NamesTwoHosts) {
  Build a = mixed();
  Build b = slowed(a, 1.5);
  a.environment.cpu_model = "one CPU";
  b.environment.cpu_model = "another CPU";
  const std::vector<Finding> findings = diagnosed(a, b).findings;
  ASSERT_THAT(costs_of(findings), ElementsAre("machine-drift 800"));
  EXPECT_THAT(findings[0].explanation, HasSubstr("another CPU"));
}

TEST(MachineDrift, IsSilentForOneKindForALargerBatchAndForSidesThatTookTurns) {
  EXPECT_THAT(costs_of(findings_in("onnxruntime", mixed(), with_layers_slowed(mixed(), 1.5))),
              Not(::testing::Contains(StartsWith("machine-drift"))));
  EXPECT_THAT(findings_in("onnxruntime", mixed(), slowed(with_batch(mixed(), 8), 1.5)), IsEmpty());
  EXPECT_THAT(costs_of(mixed(), slowed(mixed(), 1.5)), IsEmpty());
}

Build in_cuda_provider(Build build) {
  for (TimedOp& timed : build.ops) {
    timed.op.device = "cuda";
    timed.op.provider = "CUDAExecutionProvider";
  }
  return build;
}

Build with_op_on_cpu(Build build, int index, double us) {
  TimedOp& moved = build.ops[index];
  moved.op.device = "cpu";
  moved.op.provider = "CPUExecutionProvider";
  moved.us = us;
  return build;
}

TEST(DeviceFallback, CountsTheMovedOpAndItsCopies) {
  const Build a = in_cuda_provider(mixed());
  Build b = with_op_on_cpu(a, 4, 3100);
  TimedOp copy = in_cuda_provider({{reorder("Memcpy", 500)}}).ops[0];
  copy.op.attributes["copy"] = "device to host";
  b.ops.insert(b.ops.begin() + 4, copy);
  const std::vector<Finding> findings = findings_in("onnxruntime", a, b);
  ASSERT_THAT(costs_of(findings), ElementsAre("device-fallback 3500"));
  EXPECT_THAT(findings[0].explanation, HasSubstr("on CPUExecutionProvider, not on CUDA"));
  EXPECT_THAT(findings[0].fix, HasSubstr("get_providers"));
  EXPECT_THAT(costs_of(diagnose(recording_of(b, "onnxruntime")).findings),
              ElementsAre("device-fallback 3600"));
}

TEST(DeviceFallback, IsSilentForShapeArithmeticAndForAMoveToTheGpu) {
  Build a = in_cuda_provider(mixed());
  a.ops[4].op.inputs = {{.shape = {4}, .dtype = "i64"}};
  EXPECT_THAT(findings_in("onnxruntime", a, with_op_on_cpu(a, 4, 3100)), IsEmpty());
  EXPECT_THAT(findings_in("onnxruntime", mixed(), slowed(in_cuda_provider(mixed()), 3)), IsEmpty());
}

// As PyTorch records int8 layers: with their input's shape, and nothing else.
Build in_pytorch_int8(Build build) {
  for (TimedOp& timed : build.ops) {
    timed.op.type = "quantized::conv2d";
    timed.op.inputs.resize(1);
    timed.op.inputs[0].dtype = "u8";
    timed.op.attributes.clear();
  }
  return build;
}

std::vector<Finding> findings_for_int8(const TimedOp& depthwise, double factor) {
  const Build a{{conv("first"), depthwise, conv("sibling", {.depthwise = true})}};
  Build b = in_pytorch_int8(a);
  b.ops[1].us *= factor;
  return findings_in("pytorch", a, b);
}

TEST(FbgemmGuards, NameTheOneThatFailsAndClearTheRest) {
  const auto with = [](const std::string& attribute, const std::string& value) {
    TimedOp layer = conv("odd", {.depthwise = true});
    layer.op.attributes[attribute] = value;
    return layer;
  };
  const std::vector<std::pair<TimedOp, std::string>> layers = {
      {with("pads", "0,0,0,0"), "padding is 0"},
      {with("dilations", "2,2"), "dilation is 2"},
      {conv("odd", {.depthwise = true, .stride = 3}), "stride is 3"},
      {conv("odd", {.kernel = 9, .depthwise = true}), "kernel size is 9×9"},
      {conv("odd", {.outputs = 96, .depthwise = true}), "channel multiplier is 3"},
      {conv("odd", {.inputs = 36, .outputs = 36, .depthwise = true}), "channel count is 36"}};
  for (const auto& [layer, fault] : layers) {
    const std::vector<Finding> findings = findings_for_int8(layer, 50);
    ASSERT_THAT(costs_of(findings), ElementsAre(StartsWith("depthwise-slow-path"))) << fault;
    EXPECT_THAT(findings[0].explanation,
                AllOf(HasSubstr(fault), HasSubstr("are fine"), HasSubstr("layers of A"),
                      Not(::testing::ContainsRegex("kernel needs.*kernel needs"))));
    EXPECT_THAT(findings[0].fix, HasSubstr("onednn"));
  }
}

TEST(FbgemmGuards, AreSilentForStrideTwoAndForAnEngineThatCopes) {
  EXPECT_THAT(costs_of(findings_for_int8(conv("strided", {.depthwise = true, .stride = 2}), 50)),
              Not(::testing::Contains(StartsWith("depthwise-slow-path"))));
  EXPECT_THAT(findings_for_int8(conv("wide", {.kernel = 9, .depthwise = true}), 1.1), IsEmpty());
}

TEST(FbgemmGuards, WorkOutThePaddingFromShapes) {
  Build build = in_pytorch_int8(
      chain({{.depthwise = true}, {.depthwise = true, .stride = 2}, {.depthwise = true}}));
  build.ops[1].op.inputs[0].shape = {1, 32, 81, 81};
  build.ops[1].us *= 200;
  const std::vector<Finding> findings = diagnose(recording_of(build, "pytorch")).findings;
  ASSERT_THAT(costs_of(findings), ElementsAre(StartsWith("depthwise-slow-path")));
  EXPECT_THAT(findings[0].explanation, AllOf(HasSubstr("padding"), HasSubstr("from the shapes")));
}

TEST(ImportedEvidence, AnOpThatTheRuntimeHidInALayerIsNotNewWork) {
  const Build a{{conv("conv")}};
  const Build b{{conv("conv"), light({"norm", "BatchNormalization"}, OpKind::norm, 500)}};
  const std::vector<Finding> findings = findings_in("onnxruntime", a, b);
  ASSERT_THAT(costs_of(findings), ElementsAre("lost-fusion 500"));
  EXPECT_THAT(findings[0].fix, HasSubstr("ORT_ENABLE_ALL"));
}

TEST(ImportedEvidence, ALayoutIsACauseOnlyWithinOneRuntime) {
  Build blocked = slowed(chain(3), 2);
  for (TimedOp& timed : blocked.ops) timed.op.inputs[0].layout = "blocked";
  blocked.ops.push_back(reorder("conv2", 20));
  const std::vector<Finding> within = findings_in("onnxruntime", chain(3), blocked);
  ASSERT_THAT(costs_of(within), ElementsAre(StartsWith("layout-change")));
  EXPECT_THAT(within[0].fix, HasSubstr("ORT_ENABLE_EXTENDED"));
  const Diagnosis between =
      diffed(recording_of(chain(3), "pytorch"), recording_of(blocked, "onnxruntime"));
  EXPECT_GT(between.unexplained_us, 1000);
}

TEST(ImportedEvidence, APoolFusedIntoALayerDoesNotShrinkItsWork) {
  Build a{{conv("conv", {}, {{"pool", "MaxPool"}})}};
  a.ops[0].op.outputs[0].shape = {1, 32, 20, 20};
  const Build b{{conv("conv"), light({"pool", "MaxPool"}, OpKind::pool, 500)}};
  EXPECT_THAT(costs_of(findings_in("tensorrt", a, b)), ElementsAre("lost-fusion 500"));
}

TEST(ImportedEvidence, LayoutCopiesAroundAFloatIslandBelongToItsConversions) {
  const Build a = with_layers_in(chain(3), "u8", 1);
  Build b = a;
  b.ops[1] = conv("conv1", {}, {{"relu1", "Relu"}});
  b.ops.insert(b.ops.begin() + 1, {conversion("in", "u8", "f32", 600), reorder("in", 400)});
  EXPECT_THAT(costs_of(findings_in("onnxruntime", a, b)), ElementsAre("conversion-overhead 1000"));
}

TEST(ImportedEvidence, AKernelThatRunsMoreOftenIsMoreWorkAndNoSlowerKernel) {
  const auto totals = [](double us, const std::string& calls) {
    Build build;
    for (const std::string name : {"first", "second", "third", "fourth", "fifth", "sixth"}) {
      build.ops.push_back(
          {.op = {.name = name, .attributes = {{"calls", "100"}}, .device = "cuda"}, .us = 1000});
    }
    build.ops[0].us = us;
    build.ops[0].op.attributes["calls"] = calls;
    Profile profile = recording_of(build, "nvtx");
    profile.timing = Timing::totals;
    return profile;
  };
  EXPECT_THAT(costs_of(diffed(totals(1000, "100"), totals(3000, "100")).findings),
              ElementsAre("kernel-regressed 2000"));
  EXPECT_THAT(costs_of(diffed(totals(1000, "100"), totals(3000, "300")).findings),
              ElementsAre("more-work 2000"));
}

TEST(ImportedEvidence, ALoggedFallbackStandsInsideTheDriftEnvelope) {
  Build a = chain(4);
  a.ops.push_back(reorder("output", 50));
  const auto findings_at = [&](double factor) {
    Profile b = recording_of(slowed(a, factor), "tvm");
    for (int op = 0; op < 4; ++op) b.launches[0].choices[op].schedule_source = "fallback";
    return diffed(recording_of(a, "tvm"), b).findings;
  };
  ASSERT_THAT(costs_of(findings_at(1.6)), ElementsAre("fallback-schedule 840"));
  EXPECT_THAT(findings_at(1.6)[0].fix, HasSubstr("apply_history_best"));
  EXPECT_THAT(findings_at(1.1), IsEmpty());
}

TEST(ImportedEvidence, SaysHowToRecordWhatIsMissing) {
  Build a = mixed();
  for (TimedOp& timed : a.ops) timed.op.inputs = timed.op.outputs = {};
  Build b = a;
  b.ops[0].us *= 20;
  EXPECT_THAT(diffed(recording_of(a, "pytorch"), recording_of(b, "pytorch")).comparison.warnings,
              ::testing::Contains(HasSubstr("record_shapes=True")));
}

TEST(ImportedEvidence, AColdStartCountsOnlyIfAHasNone) {
  const Profile warm = recording_of(mixed(), "pytorch");
  Profile cold = warm;
  cold.launches[0].first_call = Iteration{.span = {0, 21'600'000}};
  EXPECT_THAT(costs_of(diffed(warm, cold).findings), ElementsAre("cold-start 20000"));
  EXPECT_THAT(diffed(cold, cold).findings, IsEmpty());
}

}  // namespace
}  // namespace perfdiff::simulation
