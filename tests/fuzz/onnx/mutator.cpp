// Changing a model's bytes mostly breaks their framing, so this changes its fields.

#include <onnx/onnx_pb.h>

#include <array>
#include <cmath>
#include <map>
#include <random>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's, and absent when inputs are replayed.
extern "C" [[gnu::weak]] size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace {

using Field = google::protobuf::FieldDescriptor;
using google::protobuf::Message;

struct Slot {
  Message* message;
  const Field* field;
};

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  void mutate(onnx::ModelProto& model) {
    collect(model);
    if (slots_.empty()) return;
    auto [message, field] = pick(slots_);
    if (one_in(12)) {
      const auto* type = message->GetDescriptor();
      field = type->field(below(type->field_count()));
    }
    change(*message, *field);
    if (auto* tensor = dynamic_cast<onnx::TensorProto*>(message); tensor != nullptr && !one_in(8)) {
      fit_data_to_shape(*tensor);
    }
  }

 private:
  int below(size_t end) { return static_cast<int>(random_() % end); }
  bool one_in(int odds) { return below(odds) == 0; }

  template <typename Range>
  Range::value_type pick(const Range& range) {
    return range[below(range.size())];
  }

  void collect(Message& message) {
    const auto* reflection = message.GetReflection();
    std::vector<const Field*> fields;
    reflection->ListFields(message, &fields);
    for (const Field* field : fields) {
      slots_.push_back({&message, field});
      const bool is_list = field->is_repeated();
      for (int at = 0; at < (is_list ? reflection->FieldSize(message, field) : 1); ++at) {
        if (field->type() == Field::TYPE_MESSAGE) {
          collect(is_list ? *reflection->MutableRepeatedMessage(&message, field, at)
                          : *reflection->MutableMessage(&message, field));
        } else if (field->cpp_type() == Field::CPPTYPE_STRING) {
          words_.push_back(is_list ? reflection->GetRepeatedString(message, field, at)
                                   : reflection->GetString(message, field));
        }
      }
    }
  }

  int64_t integer() {
    constexpr std::array<int64_t, 5> edges = {INT64_MIN, INT64_MAX, -INT64_MAX, INT32_MIN, 11};
    if (!one_in(4)) return below(8) - 2;
    return one_in(3) ? pick(edges) : (int64_t{one_in(5) ? -1 : 1} << below(63)) - below(2);
  }

  float real() {
    return pick(
        std::array{0.0F, -1.0F, 0.3F, 0.5F, 1.0F, 2.0F, 1e-6F, 1e-40F, 1e5F, 3e38F, INFINITY, NAN});
  }

  // One of the model's own, or one that the same field had in an earlier model.
  std::string word(const Field& field, const std::string& old) {
    constexpr size_t remembered = 512;
    static std::map<const Field*, std::vector<std::string>> earlier;
    std::vector<std::string>& seen = earlier[&field];
    if (seen.size() < remembered && std::ranges::count(seen, old) == 0) seen.push_back(old);
    return words_.empty() || one_in(2) ? pick(seen) : pick(words_);
  }

  template <typename Value, typename Set, typename SetAt>
  void set(Slot slot, int at, const Value& value, Set set_one, SetAt set_at, Set add) {
    const auto* reflection = slot.message->GetReflection();
    if (at >= 0) return (reflection->*set_at)(slot.message, slot.field, at, value);
    (reflection->*(slot.field->is_repeated() ? add : set_one))(slot.message, slot.field, value);
  }

  void change(Message& message, const Field& field) {
    using R = google::protobuf::Reflection;
    const R* reflection = message.GetReflection();
    const int size = field.is_repeated() ? reflection->FieldSize(message, &field) : 0;
    if (one_in(20)) return reflection->ClearField(&message, &field);
    if (size > 0 && one_in(5)) {
      reflection->SwapElements(&message, &field, below(size), size - 1);
      return reflection->RemoveLast(&message, &field);
    }
    const Slot slot{&message, &field};
    const int at = size > 0 && !one_in(4) ? below(size) : -1;  // or else it is added
    switch (field.cpp_type()) {
      case Field::CPPTYPE_INT64:
        return set(slot, at, integer(), &R::SetInt64, &R::SetRepeatedInt64, &R::AddInt64);
      case Field::CPPTYPE_INT32:
        return set(slot, at, below(13), &R::SetInt32, &R::SetRepeatedInt32, &R::AddInt32);
      case Field::CPPTYPE_FLOAT:
        return set(slot, at, real(), &R::SetFloat, &R::SetRepeatedFloat, &R::AddFloat);
      case Field::CPPTYPE_ENUM:
        return reflection->SetEnum(
            &message, &field, field.enum_type()->value(below(field.enum_type()->value_count())));
      case Field::CPPTYPE_STRING: {
        const std::string old = field.is_repeated() ? "" : reflection->GetString(message, &field);
        return set(slot, at, word(field, old), &R::SetString, &R::SetRepeatedString, &R::AddString);
      }
      case Field::CPPTYPE_MESSAGE: return add_message(message, field, size);
      default: return;
    }
  }

  static void add_message(Message& message, const Field& field, int size) {
    const auto* reflection = message.GetReflection();
    Message* added = field.is_repeated() ? reflection->AddMessage(&message, &field)
                                         : reflection->MutableMessage(&message, &field);
    if (size > 0) added->CopyFrom(reflection->GetRepeatedMessage(message, &field, size - 1));
  }

  // Or the model is refused before any node sees the tensor.
  static void fit_data_to_shape(onnx::TensorProto& tensor) {
    double count = 1;
    for (const int64_t size : tensor.dims()) count *= static_cast<double>(size);
    if (std::isnan(count) || count < 0 || count > 256 || tensor.has_raw_data()) return;
    const auto length = static_cast<int>(count);
    switch (tensor.data_type()) {
      case onnx::TensorProto::FLOAT: return tensor.mutable_float_data()->Resize(length, 1);
      case onnx::TensorProto::DOUBLE: return tensor.mutable_double_data()->Resize(length, 1);
      case onnx::TensorProto::INT64: return tensor.mutable_int64_data()->Resize(length, 1);
      default: return tensor.mutable_int32_data()->Resize(length, 1);
    }
  }

  std::minstd_rand random_;
  std::vector<Slot> slots_;
  std::vector<std::string> words_;
};

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the name is libFuzzer's.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  onnx::ModelProto model;
  if (seed % 5 != 0 && model.ParseFromArray(data, static_cast<int>(size))) {
    Mutator(seed).mutate(model);
    if (model.SerializeToArray(data, static_cast<int>(most))) return model.ByteSizeLong();
  }
  return LLVMFuzzerMutate(data, size, most);
}
