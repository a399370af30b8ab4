// perfdiff-worker in a build with no compiler. It refuses, so that whichever command or host asks
// for the bundled runtime learns what is missing.

#include <iostream>
#include <string>

#include "collector/protocol/protocol.h"

int main(int argument_count, char** /*arguments*/) {
  using namespace perfdiff;
  constexpr const char* refusal =
      "this perfdiff was built without the bundled compiler. Set `runtime` to onnxruntime, "
      "pytorch, tvm or command; or set `worker` to a full build's perfdiff-worker; or install "
      "LLVM 19 and build with -DPERFDIFF_COMPILER=ON.";
  if (argument_count > 1) {
    std::cout << "perfdiff-worker " PERFDIFF_VERSION ": " << refusal << '\n';
    return 0;
  }
  for (std::string line; std::getline(std::cin, line);) {
    const protocol::Reply reply{
        .name = "hello", .error = protocol::Error{std::string(protocol::Error::input), refusal}};
    std::cout << protocol::encode(reply) << std::flush;
  }
}
