#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace perfdiff::importers {

// A file's content with any gzip undone and, if it is text, as UTF-8 with no byte-order mark.
// A table or a log also loses its colour codes and no-break spaces.
class InputFile {
 public:
  // Throws InputError.
  explicit InputFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  // At least `padding` readable bytes follow it, as simdjson needs.
  std::string_view content() const { return {bytes_.data(), bytes_.size() - padding}; }

  static constexpr size_t padding = 64;

 private:
  std::filesystem::path path_;
  std::string bytes_;
};

}  // namespace perfdiff::importers
