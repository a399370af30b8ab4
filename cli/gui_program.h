#pragma once

#include <filesystem>

namespace perfdiff::cli {

inline std::filesystem::path gui_program() {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename("perfdiff-gui");
}

constexpr const char* how_to_get_gui =
    "Build with -DPERFDIFF_GUI=ON. For a page that a browser opens, use `perfdiff show --html "
    "report.html`.";

}  // namespace perfdiff::cli
