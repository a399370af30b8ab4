#pragma once

#include <fontconfig/fontconfig.h>
#include <imgui.h>

#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "gui/style.h"

namespace perfdiff::gui {

// ImGui draws only the glyphs in its atlas. These characters join it before the next frame.
void want_glyphs(std::string_view text);

// Fills ImGui's atlas from the system's fonts. A character that the first choice lacks comes from
// whichever font has it.
class Fonts {
 public:
  // Call it between frames. True if the atlas changed, and must go to the GPU again.
  bool update(float scale);
  void lend_to(Style& style) const;

 private:
  ImFont* add(const char* pattern, float pixels);

  std::unique_ptr<FcConfig, decltype(&FcConfigDestroy)> installed_{FcInitLoadConfigAndFonts(),
                                                                   FcConfigDestroy};
  float scale_ = 0;
  size_t glyph_count_ = 0;
  std::deque<std::vector<ImWchar>> ranges_;  // the atlas points into them
  ImFont* bold_ = nullptr;
  ImFont* heading_ = nullptr;
  ImFont* mono_ = nullptr;
};

}  // namespace perfdiff::gui
