#include "gui/main/window.h"

#include <GLFW/glfw3.h>
#include <backends/imgui_impl_glfw.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "compiler_core/model/error.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

namespace perfdiff::gui {
namespace {

constexpr double seconds_between_looks_at_a_load = 0.05;
constexpr float seconds_a_frame = 1.0F / 60;

[[noreturn]] void refuse_window(std::string_view what) {
  const char* reason = nullptr;
  glfwGetError(&reason);
  throw InputError(
      fmt::format("{} ({}). `perfdiff show --html report.html` writes a page for a browser, and "
                  "`perfdiff gui --screenshot FILE.png` a picture.",
                  what, reason == nullptr ? "no reason was given" : reason));
}

struct Glfw {
  Glfw() {
    if (glfwInit() == GLFW_FALSE) refuse_window("there is no display");
  }
  Glfw(const Glfw&) = delete;
  Glfw& operator=(const Glfw&) = delete;
  ~Glfw() {
#ifdef __SANITIZE_ADDRESS__
    // Now, and not at exit: once the GL driver is unloaded, what its globals held looks leaked.
    __lsan_do_leak_check();
#endif
    glfwTerminate();
  }
};

// What GLFW's callbacks reach.
struct Events {
  Shell& shell;
  bool needs_paint = true;
  bool had_input = false;  // whose effect may take a frame or two to show
  // ImGui 1.86 reads the keys once a frame, and would miss one that went down and up in between.
  std::set<int> just_pressed;
  std::set<int> to_release;
};

Events& events_of(GLFWwindow* window) {
  return *static_cast<Events*>(glfwGetWindowUserPointer(window));
}

void on_key(GLFWwindow* window, int key, int scancode, int action, int modifiers) {
  Events& events = events_of(window);
  events.had_input = true;
  if (action == GLFW_RELEASE && events.just_pressed.contains(key)) {
    events.to_release.insert(key);
    return;
  }
  if (action == GLFW_PRESS) {
    events.just_pressed.insert(key);
    events.to_release.erase(key);
  }
  ImGui_ImplGlfw_KeyCallback(window, key, scancode, action, modifiers);
}

void release_keys(GLFWwindow* window, Events& events) {
  for (const int key : events.to_release) {
    ImGui_ImplGlfw_KeyCallback(window, key, 0, GLFW_RELEASE, 0);
  }
  events.to_release.clear();
  events.just_pressed.clear();
}

void listen(GLFWwindow* window, Events& events) {
  glfwSetWindowUserPointer(window, &events);
  glfwSetMouseButtonCallback(window,
                             [](GLFWwindow* it, int, int, int) { events_of(it).had_input = true; });
  ImGui_ImplGlfw_InitForOpenGL(window, true);  // its callbacks go on to call that one
  glfwSetKeyCallback(window, on_key);
  glfwSetWindowRefreshCallback(window, [](GLFWwindow* it) { events_of(it).needs_paint = true; });
  glfwSetDropCallback(window, [](GLFWwindow* it, int count, const char** files) {
    events_of(it).shell.drop({files, files + count});
  });
}

PixelSize most_of_the_screen() {
  PixelSize screen{1600, 900};
  if (GLFWmonitor* monitor = glfwGetPrimaryMonitor()) {
    glfwGetMonitorWorkarea(monitor, nullptr, nullptr, &screen.width, &screen.height);
  }
  const int height = screen.height * 9 / 10;
  return {std::min(screen.width * 9 / 10, 2 * height), height};
}

GLFWwindow* open_window(PixelSize size) {
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 2);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  glfwWindowHintString(GLFW_X11_CLASS_NAME, "perfdiff");
  GLFWwindow* window = glfwCreateWindow(size.width, size.height, "perfdiff", nullptr, nullptr);
  if (window == nullptr) refuse_window("this display cannot open a window with OpenGL 3.2");
  glfwMakeContextCurrent(window);
  glfwSwapInterval(1);
  return window;
}

// Less the part that the window system applies by itself.
float screen_scale(GLFWwindow* window) {
  float scale = 1;
  glfwGetWindowContentScale(window, &scale, nullptr);
  return scale / std::max(ImGui::GetIO().DisplayFramebufferScale.x, 1.0F);
}

void wait_for_input(const Shell& shell, Painter& painter) {
  if (!painter.has_settled()) return glfwPollEvents();
  shell.is_loading() ? glfwWaitEventsTimeout(seconds_between_looks_at_a_load) : glfwWaitEvents();
  painter.unsettle();
}

}  // namespace

void show_window(Shell& shell, std::optional<PixelSize> size, std::optional<float> scale) {
  const Glfw glfw;
  GLFWwindow* window = open_window(size.value_or(most_of_the_screen()));
  Painter painter;
  Events events{shell};
  listen(window, events);
  std::string title;
  while (glfwWindowShouldClose(window) == GLFW_FALSE && !shell.wants_to_quit()) {
    ImGui_ImplGlfw_NewFrame();
    // A key has not been held for all the time that the window slept.
    if (!events.just_pressed.empty()) ImGui::GetIO().DeltaTime = seconds_a_frame;
    painter.build(shell, scale.value_or(screen_scale(window)));
    if (std::exchange(events.needs_paint, false) || painter.has_changed()) {
      painter.paint();
      glfwSwapBuffers(window);
    }
    if (std::string now = shell.title(); now != title) {
      title = std::move(now);
      glfwSetWindowTitle(window, title.c_str());
    }
    if (std::exchange(events.had_input, false)) painter.unsettle();
    release_keys(window, events);
    wait_for_input(shell, painter);
  }
  ImGui_ImplGlfw_Shutdown();
}

}  // namespace perfdiff::gui
