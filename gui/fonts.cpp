#include "gui/fonts.h"

#include <fontconfig/fontconfig.h>
#include <imgui_freetype.h>

#include <cmath>
#include <memory>
#include <set>
#include <span>

#include "compiler_core/model/error.h"

namespace perfdiff::gui {
namespace {

constexpr float text_pixels = 15;
constexpr float heading_pixels = 20;

std::set<ImWchar>& wanted_glyphs() {
  static std::set<ImWchar> glyphs = [] {
    const std::u16string_view ours = u"×→←↑↓↔µΔ…·−–—±≈≤≥›‹•°²\uFFFD";
    std::set<ImWchar> first(ours.begin(), ours.end());
    for (ImWchar ascii = ' '; ascii <= '~'; ++ascii) first.insert(ascii);
    return first;
  }();
  return glyphs;
}

using FontList = std::unique_ptr<FcFontSet, decltype(&FcFontSetDestroy)>;

// The best match first, and then each font that adds characters.
FontList fonts_like(FcConfig* installed, const char* name) {
  const std::unique_ptr<FcPattern, decltype(&FcPatternDestroy)> pattern(
      FcNameParse(reinterpret_cast<const FcChar8*>(name)), FcPatternDestroy);
  FcConfigSubstitute(installed, pattern.get(), FcMatchPattern);
  FcDefaultSubstitute(pattern.get());
  FcResult result{};
  return {FcFontSort(installed, pattern.get(), FcTrue, nullptr, &result), FcFontSetDestroy};
}

// Moves the characters that the font has out of `lacking`, as ImGui's pairs of first and last.
std::vector<ImWchar> take_glyphs(const FcPattern* font, std::set<ImWchar>& lacking) {
  FcCharSet* has = nullptr;
  FcBool is_outline = FcFalse;
  FcPatternGetBool(font, FC_OUTLINE, 0, &is_outline);
  if (is_outline == FcFalse || FcPatternGetCharSet(font, FC_CHARSET, 0, &has) != FcResultMatch) {
    return {};
  }
  std::vector<ImWchar> ranges;
  std::erase_if(lacking, [&](ImWchar glyph) {
    if (FcCharSetHasChar(has, glyph) == FcFalse) return false;
    ranges.insert(ranges.end(), 2, glyph);
    return true;
  });
  return ranges;
}

}  // namespace

void want_glyphs(std::string_view text) {
  while (!text.empty()) {
    FcChar32 character = 0;
    const int length = FcUtf8ToUcs4(reinterpret_cast<const FcChar8*>(text.data()), &character,
                                    static_cast<int>(text.size()));
    if (length <= 0) return;
    if (character > '~' && character <= IM_UNICODE_CODEPOINT_MAX) wanted_glyphs().insert(character);
    text.remove_prefix(length);
  }
}

bool Fonts::update(float scale) {
  if (scale == scale_ && wanted_glyphs().size() == glyph_count_) return false;
  scale_ = scale;
  glyph_count_ = wanted_glyphs().size();

  ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
  atlas.Clear();
  ranges_.clear();
  atlas.FontBuilderIO = ImGuiFreeType::GetBuilderForFreeType();
  atlas.FontBuilderFlags = ImGuiFreeTypeBuilderFlags_LightHinting;
  add("DejaVu Sans,sans\\-serif", text_pixels);
  bold_ = add("DejaVu Sans,sans\\-serif:bold", text_pixels);
  heading_ = add("DejaVu Sans,sans\\-serif:bold", heading_pixels);
  mono_ = add("DejaVu Sans Mono,monospace", text_pixels);
  if (!atlas.Build()) throw InputError("cannot read the system's fonts. Run `fc-cache -f`.");
  return true;
}

void Fonts::lend_to(Style& style) const {
  style.bold = bold_;
  style.heading = heading_;
  style.mono = mono_;
}

ImFont* Fonts::add(const char* pattern, float pixels) {
  const FontList list = fonts_like(installed_.get(), pattern);
  std::set<ImWchar> lacking = wanted_glyphs();
  ImFont* font = nullptr;
  for (const FcPattern* match :
       list ? std::span(list->fonts, list->nfont) : std::span<FcPattern*>()) {
    std::vector<ImWchar> ranges = take_glyphs(match, lacking);
    FcChar8* file = nullptr;
    if (ranges.empty() || FcPatternGetString(match, FC_FILE, 0, &file) != FcResultMatch) continue;
    ranges.push_back(0);
    ImFontConfig config;
    config.MergeMode = font != nullptr;
    FcPatternGetInteger(match, FC_INDEX, 0, &config.FontNo);
    font = ImGui::GetIO().Fonts->AddFontFromFileTTF(reinterpret_cast<const char*>(file),
                                                    std::round(pixels * scale_), &config,
                                                    ranges_.emplace_back(std::move(ranges)).data());
  }
  if (font == nullptr)
    throw InputError("there is no font. Install one, such as fonts-dejavu-core.");
  return font;
}

}  // namespace perfdiff::gui
