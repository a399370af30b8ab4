#include "collector/worker/outputs.h"

#include <fmt/format.h>

#include "compiler_core/model/error.h"
#include "compiler_core/model/npy.h"

namespace perfdiff::worker {

OutputSample sample_output(const std::string& name, const model::Tensor& output, int64_t batch,
                           int64_t most_values) {
  const model::Shape& shape = output.shape();
  const bool leads_with_batch = !shape.empty() && shape.front() % batch == 0;
  const int64_t size = leads_with_batch ? output.size() / batch : output.size();
  const int64_t count = std::min(size, most_values);

  OutputSample sample{.name = name, .shape = shape};
  model::with_element_type(output.dtype(), [&]<typename Element>(Element) {
    const std::span<Element> elements = output.elements<Element>();
    for (int64_t i = 0; i < count; ++i) {
      sample.values.push_back(static_cast<float>(elements[i * size / count]));
    }
  });
  return sample;
}

void write_all_or_none(const std::vector<model::Tensor>& outputs,
                       const std::filesystem::path& folder, const std::string& draft_folder) {
  const std::filesystem::path drafts = folder / draft_folder;
  const auto name = [](size_t index) { return fmt::format("{}.npy", index); };
  std::error_code ignored;
  try {
    std::filesystem::create_directory(drafts);
    for (size_t i = 0; i < outputs.size(); ++i) model::write_npy(drafts / name(i), outputs[i]);
    for (size_t i = 0; i < outputs.size(); ++i) {
      std::filesystem::rename(drafts / name(i), folder / name(i));
    }
  } catch (const std::runtime_error& error) {
    std::filesystem::remove_all(drafts, ignored);
    throw InputError(fmt::format("{}. Name another folder with --out.", error.what()));
  }
  std::filesystem::remove_all(drafts, ignored);
}

}  // namespace perfdiff::worker
