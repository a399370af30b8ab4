#include <stb_image.h>

#include <set>

#include "cli/report/profile_file.h"
#include "gui/panels/samples.h"
#include "gui/shell.h"
#include "gui/widgets.h"
#include "tests/analyzer/simulation/host.h"
#include "tests/cli/program.h"
#include "tests/gui/desktop.h"

namespace perfdiff::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* format_like_name = "%s%n##x";

struct Picture {
  int width = 0;
  int height = 0;
  std::vector<uint32_t> pixels;

  // In the view alone, without the frame around it.
  size_t colours_in_view() const {
    std::set<uint32_t> colours;
    for (int y = height / 6; y < height * 9 / 10; ++y) {
      colours.insert(&pixels[y * width + width / 4], &pixels[y * width + width - 1]);
    }
    return colours.size();
  }
};

// Of six layers, B runs the two depthwise ones on a fallback schedule. Run 2 has no slowdown.
class Gui : public ProgramTest {
 protected:
  Gui() {
    const simulation::ConvShape depthwise{.inputs = 256, .outputs = 256, .depthwise = true};
    simulation::Build a = simulation::chain({{}, depthwise, {}, depthwise, {}, {}});
    a.ops[1].op.name = format_like_name;
    const ProfilePair pair = simulation::measure(a, with_fallback(a, "depthwise", 10), 6);
    Store store = Store::open_for_writing(path_of("perfdiff.db"));
    store.save({.command = "run"}, pair.a, pair.b);
    store.save({.command = "run"}, pair.a, pair.a);
    store.save({.command = "profile"}, pair.a);
    folder.write("a.json", report::profile_file_text(pair.a));
    folder.write("b.json", report::profile_file_text(pair.b));
  }

  std::string path_of(const std::string& name) const { return folder.path() / name; }

  Picture screenshot(Words words) const {
    words.insert(words.begin(), {"gui", "--screenshot", "shot.png"});
    output_of(words);
    Picture picture;
    stbi_uc* bytes =
        stbi_load(path_of("shot.png").c_str(), &picture.width, &picture.height, nullptr, 4);
    const auto* pixels = reinterpret_cast<const uint32_t*>(bytes);
    picture.pixels.assign(pixels, pixels + picture.width * picture.height);
    stbi_image_free(bytes);
    return picture;
  }
};

TEST_F(Gui, TheWindowFollowsThePointerAndTheKeys) {
  if (!Desktop::is_installed()) GTEST_SKIP() << "It needs Xvfb and xdotool.";
  const Desktop desktop;
  const pid_t window = start({"gui", "1", "--size", "1280x720"}, {desktop.variable()});
  const auto title_after = [&](const std::string& input, const std::string& part) {
    desktop.xdotool(input);
    return ::testing::AssertionResult(desktop.title_with(part).find(part) != std::string::npos)
           << "the title is " << desktop.title_with("") << folder.read("stderr");
  };
  ASSERT_THAT(desktop.title_with("Findings"), HasSubstr("run 1 of perfdiff.db · Findings"));

  ASSERT_TRUE(title_after("mousemove 130 130 click 1", "fallback-schedule: 2 ops selected"));
  ASSERT_TRUE(title_after("key 2", "Flame graph · whole model"));
  ASSERT_TRUE(title_after("mousemove 700 300 click 4", "magnified"));
  ASSERT_TRUE(title_after("key 3", "Timelines · whole calls"));
  ASSERT_TRUE(title_after("mousemove 700 400 click 4", "Timelines · zoomed to"));
  ASSERT_TRUE(title_after("key 4", "Ops · 6 ops"));
  desktop.xdotool("mousemove 1150 82 click 1");
  ASSERT_TRUE(title_after("type '%N##'", "1 of 6 ops match"));
  ASSERT_TRUE(
      title_after("mousemove 500 140 click 1", std::string(format_like_name) + " selected"));

  desktop.xdotool("key q");
  const Outcome outcome = finish(window);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(Gui, DrawsEveryViewWithNoDisplay) {
  std::set<std::vector<uint32_t>> pictures;
  for (const gui::ViewKind& kind : gui::view_kinds()) {
    const Picture picture =
        screenshot({"1", "--view", std::string(kind.name), "--size", "901x503"});
    EXPECT_EQ(std::pair(picture.width, picture.height), std::pair(901, 503)) << kind.name;
    EXPECT_GT(picture.colours_in_view(), 50) << kind.name;
    pictures.insert(picture.pixels);
  }
  EXPECT_EQ(pictures.size(), gui::view_kinds().size());
}

TEST_F(Gui, ComparesTwoFilesInTheLightThemeWithAnOpInDetail) {
  const Picture picture = screenshot({"a.json", "--vs", "b.json", "--theme", "Light", "--op",
                                      format_like_name, "--json", "report.json"});
  EXPECT_GT(std::ranges::count(picture.pixels, 0xffffffff), picture.pixels.size() / 4);
  EXPECT_THAT(folder.read("report.json"), HasSubstr("fallback-schedule"));
}

TEST_F(Gui, SaysWhatIsWrongBeforeThereIsAWindow) {
  folder.write("a.cfg", "model = zoo:resnet18");
  folder.write("b.cfg", "model = zoo:resnet18");
  const std::vector<std::pair<Words, std::string>> cases = {
      {{}, "no display"},
      {{"1"}, "--html"},
      {{"a.cfg", "b.cfg"}, "`perfdiff run a.cfg b.cfg`"},
      {{"a.json"}, "Name two profiles"},
      {{"a.json", "gone.json"}, "gone.json"},
      {{"gone.db"}, "gone.db"},
      {{"3"}, "is of one build"},
      {{"perfdiff.db", "9"}, "9"},
      {{"perfdiff.db:1", "--finding", "2"}, "has 1 finding"},
      {{"--op", "conv9"}, "no op 'conv9'"},
      {{"--a-with", "a.json"}, "not for a saved run"},
      {{"--view", "pie"}, "findings, "},
      {{"--theme", "pink"}, "dark, light"},
      {{"--size", "12x"}, "--size 1280x720"},
      {{"--scale", "nan"}, "--scale 1.5"},
      {{"--screenshot", "perfdiff.db"}, "uses that file already"}};
  for (auto [words, message] : cases) {
    words.insert(words.begin(), "gui");
    const Outcome outcome = perfdiff(words);
    EXPECT_EQ(outcome.status, 2) << message;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

// The shell on ImGui alone, with no window.
class GuiShell : public Gui {
 protected:
  GuiShell() : shell(gui::open_workspace({.store = path_of("perfdiff.db")}), {}) {
    ImGui::CreateContext();
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.DisplaySize = {1280, 720};
    io.Fonts->Build();
  }
  ~GuiShell() override { ImGui::DestroyContext(); }

  void draw() {
    ImGui::NewFrame();
    shell.draw(gui::apply_style(views::Theme::dark, 1));
    ImGui::Render();
  }

  std::string title_after_dropping(const Words& names) {
    Words files = names;
    for (std::string& file : files) file = path_of(file);
    shell.drop(files);
    do draw();
    while (shell.is_loading());
    return shell.title();
  }

  gui::Shell shell;
};

TEST_F(GuiShell, OpensWhatIsDroppedOnIt) {
  EXPECT_THAT(shell.title(), HasSubstr("run 2 of perfdiff.db"));
  EXPECT_THAT(title_after_dropping({"a.json", "b.json"}), HasSubstr("a.json → b.json"));
  EXPECT_THAT(title_after_dropping({"b.json"}), HasSubstr("a.json → b.json"));
  EXPECT_THAT(title_after_dropping({"a.json"}), HasSubstr("b.json → a.json"));
  EXPECT_THAT(title_after_dropping({"perfdiff.db"}), HasSubstr("run 2 of perfdiff.db"));
}

TEST_F(GuiShell, MakesAViewWhenItIsFirstDrawn) {
  const auto workspace = gui::open_workspace({.store = path_of("perfdiff.db")}, 3);
  EXPECT_EQ(workspace->views[3]->status(), "6 ops");
  EXPECT_FALSE(workspace->views[2]->is_ready());

  ImGui::GetIO().AddInputCharacter('3');
  do draw();
  while (shell.is_loading());
  EXPECT_THAT(shell.title(), HasSubstr("Timelines · whole calls"));
}

TEST_F(GuiShell, KeepsTheComparisonWhenADropFails) {
  folder.write("notes.txt", "no profile");
  for (const Words& files : {Words{"a.json", "notes.txt"}, Words{"a.json", "b.json", "a.json"}}) {
    EXPECT_THAT(title_after_dropping(files), HasSubstr("run 2 of perfdiff.db"));
    EXPECT_THAT(shell.error(), HasSubstr(files.size() == 2 ? "notes.txt" : "3 files"));
  }
}

TEST_F(GuiShell, DrawsEveryLetterOfANameThatLooksLikeAFormatOrAnId) {
  const gui::Style style = gui::apply_style(views::Theme::dark, 1);
  ImGui::NewFrame();
  ImGui::SetNextWindowSize({600, 400});
  ImGui::Begin("names");
  const ImVector<ImDrawVert>& corners = ImGui::GetWindowDrawList()->VtxBuffer;
  const int before = corners.size();
  gui::text(format_like_name, style.text);
  gui::wrapped_text(format_like_name, style.text);
  gui::fitted_text(format_like_name, style.text);
  gui::prose(format_like_name, style.text, style);
  EXPECT_EQ((corners.size() - before) / 4, 4 * std::string_view(format_like_name).size());
  ImGui::End();
  ImGui::Render();
}

TEST_F(GuiShell, KeepsBothEndsOfAPathAndDrawsALabelOfOneLetter) {
  ImGui::NewFrame();
  const std::string name = gui::op_name_within("Model_0/Encoder_0/Layer_3/Linear_7/mm", 140);
  EXPECT_THAT(name, ::testing::AllOf(::testing::StartsWith("Model"), ::testing::EndsWith("7/mm")));
  EXPECT_LE(gui::text_width(name), 140);
  ImDrawList& list = *ImGui::GetForegroundDrawList();
  gui::draw_label(list, "/", {0, 0}, gui::text_width("/"), IM_COL32_WHITE);
  EXPECT_EQ(list.VtxBuffer.size(), 4);
  ImGui::Render();
}

TEST(GuiSamples, ShareOneScaleThatASpikeDoesNotStretch) {
  std::vector<double> a(100, 10);
  a.back() = 5000;
  const gui::Histograms near = gui::histograms_of(a, std::vector<double>(50, 20), 4);
  EXPECT_FALSE(near.is_logarithmic);
  EXPECT_EQ(near.a, (std::vector{99, 0, 0, 1}));
  EXPECT_EQ(near.b, (std::vector{0, 0, 0, 50}));

  const gui::Histograms far = gui::histograms_of({1}, {100}, 4);
  EXPECT_NEAR(far.place_of(10), 0.5, 1e-9);
}

TEST(GuiSamples, AddUpAGroupsOpsInEachCallPerSample) {
  const Iteration call{.ops = {{0, {0, 1000}}, {1, {1000, 50'000}}, {2, {51'000, 7000}}}};
  const Profile profile{.batch = 2, .ops = {{}, {}, {}}, .launches = {{.iterations = {call, {}}}}};
  EXPECT_EQ(gui::call_times_us(profile, {0, 2}), std::vector{4.0});
}

}  // namespace
}  // namespace perfdiff::testing
