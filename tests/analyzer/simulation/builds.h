#pragma once

#include <map>
#include <string>
#include <vector>

#include "collector/profile/profile.h"

// Builds whose true times are known, for testing what the analysis makes of them.
namespace perfdiff::simulation {

struct TimedOp {
  Op op;
  double us = 0;  // per call, on a quiet host
  Choice choice;
};

struct Build {
  std::vector<TimedOp> ops;
  int64_t batch = 1;
  std::map<std::string, std::string> config{{"model", "a.onnx"}, {"fusion", "on"}};
};

struct ConvShape {
  int64_t inputs = 32;
  int64_t outputs = 32;
  int64_t kernel = 3;
  int64_t size = 40;
  bool depthwise = false;
};

// Its time follows from its work: the default shape takes 350 µs.
TimedOp conv(const std::string& name, const ConvShape& shape = {},
             const std::vector<SourceNode>& fused = {});

TimedOp light(const SourceNode& node, OpKind kind = OpKind::elementwise, double us = 20);

// Convolutions "conv0", "conv1", ... with "relu0", "relu1", ... fused in.
Build chain(const std::vector<ConvShape>& layers);
Build chain(int equal_layers);

// Every fused node becomes an op of its own, which takes `us`.
Build without_fusion(Build build, double us = 20);

Build with_batch(Build build, int64_t batch);
Build with_setting(Build build, const std::string& key, const std::string& value);
Build slowed(Build build, double factor);

// The ops of `implementation` run the fallback schedule, `factor` times slower.
Build with_fallback(Build build, const std::string& implementation, double factor);

// With no launches yet.
Profile profile_of(const Build& build);

}  // namespace perfdiff::simulation
