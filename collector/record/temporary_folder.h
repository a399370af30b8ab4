#pragma once

#include <filesystem>

#include "collector/record/guard.h"

namespace perfdiff {

// Whatever is at the path goes with this object, or with this program if that is killed.
class TemporaryPath {
 public:
  explicit TemporaryPath(std::filesystem::path path);
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;
  ~TemporaryPath();

  const std::filesystem::path& path() const { return path_; }

 private:
  void remove() const;

  std::filesystem::path path_;
  Guard guard_;
};

// A new one, under TMPDIR.
class TemporaryFolder : public TemporaryPath {
 public:
  TemporaryFolder();  // throws InputError
};

}  // namespace perfdiff
