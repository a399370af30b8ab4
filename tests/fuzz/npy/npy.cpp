// The bytes as a zoo location if they start like one, and otherwise as a .npy file.

#include "compiler_core/model/npy.h"

#include <onnx/onnx_pb.h>

#include "compiler_core/model/error.h"
#include "compiler_core/model/onnx/import.h"
#include "compiler_core/model/onnx/proto.h"
#include "compiler_core/model/zoo/zoo.h"
#include "tests/fuzz/target.h"
#include "tests/support/scratch_folder.h"

namespace {

using namespace perfdiff::model;

void read_and_write_back(const std::string& content) {
  static const perfdiff::testing::ScratchFolder folder;
  const Tensor tensor = read_npy(folder.write("given.npy", content));
  write_npy(folder.path() / "again.npy", tensor);
  const Tensor again = read_npy(folder.path() / "again.npy");
  if (again.dtype() != tensor.dtype() || again.shape() != tensor.shape() ||
      !std::ranges::equal(again.bytes(), tensor.bytes())) {
    throw std::logic_error("an array reads back changed");
  }
}

void build_and_import(std::string_view location) {
  constexpr double most_bytes = 1e6;  // so that each input takes milliseconds
  importer::import_model(importer::take_model(*build_zoo_model(location, most_bytes), {}), {});
}

}  // namespace

void fuzz_one(std::string_view bytes) {
  try {
    bytes.starts_with(zoo_prefix) ? build_and_import(bytes)
                                  : read_and_write_back(std::string(bytes));
  } catch (const perfdiff::InputError&) {  // NOLINT(bugprone-empty-catch): a refusal is a pass.
  }
}
