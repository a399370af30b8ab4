#include <onnx/onnx_pb.h>

#include <array>

#include "compiler_core/model/onnx/external_data.h"
#include "compiler_core/model/onnx/faults.h"
#include "compiler_core/model/onnx/proto.h"

namespace perfdiff::model::importer {
namespace {

namespace fs = std::filesystem;
using onnx::TensorProto;

// The element types after BFLOAT16, which ONNX 1.12's classes cannot name.
constexpr std::array later_types = {"FLOAT8E4M3FN",   "FLOAT8E4M3FNUZ", "FLOAT8E5M2",
                                    "FLOAT8E5M2FNUZ", "UINT4",          "INT4",
                                    "FLOAT4E2M1",     "FLOAT8E8M0"};

void copy_listed_values(const TensorProto& proto, const Tensor& tensor) {
  const auto copy = [](const auto& field, auto elements) {
    std::copy(field.begin(), field.end(), elements.begin());
  };
  switch (tensor.dtype()) {
    case DType::f32: return copy(proto.float_data(), tensor.elements<float>());
    case DType::f64: return copy(proto.double_data(), tensor.elements<double>());
    case DType::i64: return copy(proto.int64_data(), tensor.elements<int64_t>());
    case DType::i32: return copy(proto.int32_data(), tensor.elements<int32_t>());
    default: return copy(proto.int32_data(), tensor.elements<uint8_t>());
  }
}

Tensor stored_elements(const TensorProto& proto, const fs::path& model_file) {
  Tensor tensor(dtype_of(proto.data_type()), {proto.dims().begin(), proto.dims().end()});
  if (proto.data_location() == TensorProto::EXTERNAL) {
    read_data_file(external_data_of(proto), model_file, tensor.bytes());
  } else if (proto.has_raw_data()) {
    std::ranges::copy(std::as_bytes(std::span(proto.raw_data())), tensor.bytes().begin());
  } else {
    copy_listed_values(proto, tensor);
  }
  return tensor;
}

}  // namespace

DType dtype_of(int64_t onnx_type) {
  switch (onnx_type) {
    case TensorProto::FLOAT: return DType::f32;
    case TensorProto::DOUBLE: return DType::f64;
    case TensorProto::INT8: return DType::i8;
    case TensorProto::UINT8: return DType::u8;
    case TensorProto::INT32: return DType::i32;
    case TensorProto::INT64: return DType::i64;
    case TensorProto::BOOL: return DType::boolean;
    default: break;
  }
  if (onnx_type <= TensorProto::UNDEFINED) malformed("it has no element type");
  if (const int64_t later = onnx_type - TensorProto::BFLOAT16 - 1;
      later >= 0 && later < std::ssize(later_types)) {
    unsupported("{} tensors", later_types[later]);
  }
  if (onnx_type > TensorProto::DataType_MAX) unsupported("ONNX element type {}", onnx_type);
  unsupported("{} tensors", TensorProto::DataType_Name(static_cast<int>(onnx_type)));
}

Tensor take_tensor(TensorProto& proto, const fs::path& model_file) {
  Tensor tensor = stored_elements(proto, model_file);
  if (tensor.dtype() == DType::boolean) {
    for (uint8_t& byte : tensor.elements<uint8_t>()) byte = std::min<uint8_t>(byte, 1);
  }
  TensorProto().Swap(&proto);  // Clear() would keep the memory
  return tensor;
}

}  // namespace perfdiff::model::importer
