#include "collector/import/pytorch/arguments.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "collector/import/vocabulary.h"
#include "collector/profile/limits.h"

namespace perfdiff::importers::pytorch {
namespace {

using chrome::Value;

struct Arity {
  std::string_view name;
  int count;
};

// Not ops that are often called with `out=`, whose extra argument comes last.
constexpr auto arities = std::to_array<Arity>({
    {"aten::_convolution", 13},
    {"aten::convolution", 9},
    {"aten::conv1d", 7},
    {"aten::conv2d", 7},
    {"aten::conv3d", 7},
    {"aten::linear", 3},
    {"aten::batch_norm", 9},
    {"aten::layer_norm", 6},
    {"aten::relu", 1},
    {"aten::relu_", 1},
    {"aten::silu_", 1},
    {"aten::hardtanh_", 3},
    {"aten::max_pool2d", 6},
    {"quantized::conv2d", 4},
    {"quantized::conv2d_relu", 4},
    {"quantized::linear", 4},
});

const Value& item_at(const std::vector<Value>& items, size_t position) {
  static const Value none;
  return position < items.size() ? items[position] : none;
}

std::vector<int64_t> numbers_of(const Value& list) {
  std::vector<int64_t> numbers;
  for (const Value& item : list.items) {
    if (item.number) numbers.push_back(*item.number);
  }
  return numbers;
}

// They are C++'s names.
std::string_view dtype_of_element(std::string_view type) {
  if (type == "long int" || type == "long long" || type == "__int64") return "i64";
  if (type == "short int") return "i16";
  if (type == "signed char") return "i8";
  if (type == "unsigned char") return "u8";
  return dtype_named(type.substr(type.rfind(':') + 1));
}

// An image with one channel or one pixel is in both layouts at once.
std::string layout_of(const std::vector<int64_t>& shape, const std::vector<int64_t>& strides) {
  if (shape.size() < 4 || strides.size() != shape.size() || shape[1] == 1 || shape.back() == 1) {
    return "";
  }
  if (strides[1] == 1) return "channels-last";
  return strides.back() == 1 &&
                 std::ranges::is_sorted(strides.begin() + 1, strides.end(), std::greater())
             ? "row-major"
             : "strided";
}

Operand tensor_of(const Value& sizes, const Value& strides, std::string_view dtype) {
  Operand tensor{.shape = numbers_of(sizes), .dtype = std::string(dtype)};
  if (!is_within_limits(tensor.shape)) tensor.shape.clear();  // as a sparse tensor's can be
  tensor.layout = layout_of(tensor.shape, numbers_of(strides));
  return tensor;
}

}  // namespace

Arguments::Arguments(const chrome::Events& events, const chrome::Event& event) {
  std::vector<Value> lists =
      arguments_of(event, {"input dims", "input strides", "input type", "concrete inputs"});
  sizes_ = std::move(lists[0].items);
  strides_ = std::move(lists[1].items);
  types_ = std::move(lists[2].items);
  values_ = std::move(lists[3].items);
  // TorchScript's interpreter reports its whole stack, with the op's own arguments last.
  const auto* known = std::ranges::find(arities, events.name_of(event), &Arity::name);
  if (known == arities.end()) return;
  for (std::vector<Value>* list : {&sizes_, &strides_, &types_, &values_}) {
    if (std::ssize(*list) > known->count) list->erase(list->begin(), list->end() - known->count);
  }
}

std::vector<Operand> Arguments::tensors() const {
  std::vector<Operand> tensors;
  for (size_t position = 0; position < sizes_.size(); ++position) {
    const Value& sizes = sizes_[position];
    const Value& strides = item_at(strides_, position);
    const std::string_view dtype = dtype_of_element(item_at(types_, position).text);
    if (sizes.items.empty() ? !dtype.empty() : sizes.items.front().number.has_value()) {
      tensors.push_back(tensor_of(sizes, strides, dtype));
      continue;
    }
    for (size_t i = 0; i < sizes.items.size(); ++i) {
      tensors.push_back(tensor_of(sizes.items[i], item_at(strides.items, i), ""));
    }
  }
  return tensors;
}

std::vector<int64_t> Arguments::numbers_at(size_t position) const {
  const std::string& text = item_at(values_, position).text;
  if (text == "True" || text == "False") return {text == "True" ? 1 : 0};
  std::vector<int64_t> numbers;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at < end;) {
    int64_t number = 0;
    const auto [after, error] = std::from_chars(at, end, number);
    if (error == std::errc()) numbers.push_back(number);
    at = std::max(after, at + 1);
  }
  return numbers;
}

}  // namespace perfdiff::importers::pytorch
