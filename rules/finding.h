#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace perfdiff {

// Only an experiment can confirm or refute a finding.
enum class Status { suspected, confirmed, refuted };

std::string_view name_of(Status status);

// One cause of lost time, in B or in the only build.
struct Finding {
  std::string rule;  // "lost-fusion"
  // Indexes into Comparison::groups or, for one build, into Profile::ops. Costliest first.
  std::vector<int> groups;
  double cost_us = 0;  // per sample
  Status status = Status::suspected;
  std::string explanation;  // whole sentences, not wrapped; may quote op names from the model
  std::string fix;
};

}  // namespace perfdiff
