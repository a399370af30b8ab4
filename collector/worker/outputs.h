#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "collector/profile/profile.h"
#include "compiler_core/model/tensor.h"

namespace perfdiff::worker {

// Up to `most_values` of the first sample's values, evenly spaced, and the same ones at any batch.
// An output that does not lead with its batch is sampled whole.
OutputSample sample_output(const std::string& name, const model::Tensor& output, int64_t batch,
                           int64_t most_values);

// As 0.npy, 1.npy and so on. Throws InputError.
void write_all_or_none(const std::vector<model::Tensor>& outputs,
                       const std::filesystem::path& folder, const std::string& draft_folder);

}  // namespace perfdiff::worker
