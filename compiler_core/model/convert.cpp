#include "compiler_core/model/convert.h"

#include "compiler_core/model/elements.h"

namespace perfdiff::model {

Tensor converted(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  Tensor result(dtype, tensor.shape());
  with_element_type(tensor.dtype(), [&]<typename From>(From) {
    with_element_type(dtype, [&]<typename To>(To) {
      std::ranges::transform(tensor.elements<From>(), result.elements<To>().begin(),
                             element_cast<To, From>);
    });
  });
  return result;
}

}  // namespace perfdiff::model
