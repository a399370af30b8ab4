#include "compiler_core/model/whole_file.h"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <random>

namespace perfdiff {

std::filesystem::path draft_in(const std::filesystem::path& folder) {
  // Random, since containers that share a folder can have the same process ids.
  return folder / fmt::format(".perfdiff-{}.tmp", std::random_device()());
}

std::error_code write_whole_file(const std::filesystem::path& path, std::string_view bytes) {
  std::error_code error;
  std::filesystem::create_directories(path.parent_path(), error);
  if (error) return error;

  const std::filesystem::path draft = draft_in(path.parent_path());
  std::ofstream file(draft, std::ios::binary);
  file << bytes;
  file.close();
  if (file) {
    std::filesystem::rename(draft, path, error);
  } else {
    error.assign(errno, std::generic_category());
  }
  std::error_code ignored;
  if (error) std::filesystem::remove(draft, ignored);
  return error;
}

}  // namespace perfdiff
