#include "collector/worker/outputs.h"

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

}  // namespace perfdiff::worker
