#pragma once

#include <filesystem>

#include "compiler_core/model/tensor.h"

namespace perfdiff::model {

// NumPy's .npy files. Both throw InputError.
Tensor read_npy(const std::filesystem::path& path);
void write_npy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace perfdiff::model
