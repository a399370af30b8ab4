#include "compiler_core/codegen/kernel_cache.h"

#include <fmt/format.h>
#include <llvm/Support/BLAKE3.h>

#include <fstream>
#include <sstream>

#include "compiler_core/model/whole_file.h"

namespace perfdiff::compiler {
namespace {

constexpr size_t digest_bytes = 12;
constexpr size_t digest_letters = 2 * digest_bytes;

std::string digest(std::initializer_list<std::string_view> parts) {
  llvm::BLAKE3 hash;
  for (const std::string_view part : parts) {
    hash.update(part);
    hash.update("\n");
  }
  return fmt::format("{:02x}", fmt::join(hash.final<digest_bytes>(), ""));
}

std::filesystem::path entry_path(const std::filesystem::path& folder, const std::string& key) {
  return folder / (key + ".kernel");
}

}  // namespace

std::string kernel_key(const loop::Function& function, const Target& target,
                       const std::string& compiler_id) {
  return function.name + "_" +
         digest({compiler_id, target.triple, target.cpu, target.features,
                 std::to_string(target.lanes), loop::function_text(function)});
}

std::optional<std::string> read_cached_kernel(const std::filesystem::path& folder,
                                              const std::string& key) {
  std::ostringstream content;
  content << std::ifstream(entry_path(folder, key), std::ios::binary).rdbuf();
  const std::string_view entry = content.view();
  if (entry.size() <= digest_letters) return std::nullopt;
  const std::string_view object = entry.substr(digest_letters);
  if (!entry.starts_with(digest({key, object}))) return std::nullopt;
  return std::string(object);
}

std::optional<std::string> write_cached_kernel(const std::filesystem::path& folder,
                                               const std::string& key, const std::string& object) {
  const std::error_code error =
      write_whole_file(entry_path(folder, key), digest({key, object}) + object);
  if (!error) return std::nullopt;
  return error.message();
}

}  // namespace perfdiff::compiler
