#include "collector/record/temporary_folder.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "compiler_core/model/error.h"

namespace perfdiff {
namespace {

std::filesystem::path new_temporary_folder() {
  constexpr std::string_view fix = "Set TMPDIR to a folder that you can write.";
  std::error_code error;
  const std::filesystem::path parent = std::filesystem::temp_directory_path(error);
  if (error) {
    throw InputError(fmt::format("cannot use the temporary folder: {}. {}", error.message(), fix));
  }
  std::string name = std::filesystem::absolute(parent) / "perfdiff-record-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw InputError(fmt::format("cannot create {}: {}. {}", name, std::strerror(errno), fix));
  }
  return name;
}

}  // namespace

TemporaryPath::TemporaryPath(std::filesystem::path path)
    : path_(std::move(path)), guard_([this] { remove(); }) {}

TemporaryPath::~TemporaryPath() { remove(); }

void TemporaryPath::remove() const {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

TemporaryFolder::TemporaryFolder() : TemporaryPath(new_temporary_folder()) {}

}  // namespace perfdiff
