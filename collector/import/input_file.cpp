#include "collector/import/input_file.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <cerrno>
#include <cstring>
#include <memory>

#include "collector/import/table/text.h"
#include "compiler_core/model/error.h"

namespace perfdiff::importers {
namespace {

constexpr uintmax_t largest_file_bytes = uintmax_t{16} << 30;
// Traces shrink 25 times or so. A file that shrank much more is refused long before it fills
// memory.
constexpr size_t most_inflation = 200;
constexpr size_t harmless_bytes = 64 << 20;

void check_file_size(uintmax_t bytes) {
  if (bytes <= largest_file_bytes) return;
  throw InputError(
      fmt::format("it holds more than {} GiB, which is the limit. Record fewer iterations.",
                  largest_file_bytes >> 30));
}

// A pipe has no offset.
void check_inflation(size_t bytes, gzFile file) {
  if (bytes <= harmless_bytes) return;
  const z_off_t packed = gzoffset(file);
  if (packed <= 0 || bytes / most_inflation <= static_cast<size_t>(packed)) return;
  throw InputError(
      fmt::format("this gzip file unpacks to more than {} times its size, which is the limit. If "
                  "it is a real profile, unpack it with gunzip first.",
                  most_inflation));
}

// zlib passes on a file that is not gzip as it is.
std::string inflated(const std::filesystem::path& path) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw InputError(fmt::format("cannot read it: {}.", std::strerror(errno)));
  constexpr unsigned chunk = 1 << 16;
  gzbuffer(file.get(), chunk / 4);
  std::string bytes;
  std::error_code size_unknown;
  if (const uintmax_t size = std::filesystem::file_size(path, size_unknown); !size_unknown) {
    check_file_size(size);
    bytes.reserve(size + chunk);
  }
  for (int count = 1; count > 0;) {
    const size_t end = bytes.size();
    bytes.resize(end + chunk);
    count = gzread(file.get(), bytes.data() + end, chunk);
    bytes.resize(end + std::max(count, 0));
    check_file_size(bytes.size());
    check_inflation(bytes.size(), file.get());
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status == Z_ERRNO) throw InputError(fmt::format("cannot read it: {}.", std::strerror(errno)));
  if (status != Z_OK)
    throw InputError("this gzip file is cut off or damaged. Copy or record it again.");
  return bytes;
}

bool is_table_or_log(std::string_view bytes) {
  const auto is_binary = [](unsigned char byte) { return byte < '\t'; };
  return !table::is_json(bytes) && std::ranges::none_of(bytes.substr(0, 1024), is_binary);
}

// Less what a terminal or a web page added to it: colour codes, and no-break spaces.
std::string plain_text(std::string_view text) {
  std::string plain;
  plain.reserve(text.size() + InputFile::padding);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\x1b' && text.substr(i + 1).starts_with('[')) {
      const size_t end = text.find_first_not_of("0123456789;", i + 2);
      if (end < text.size() && (text[end] == 'm' || text[end] == 'K')) {
        i = end;
        continue;
      }
    }
    const bool is_space = text[i] == '\xC2' && text.substr(i + 1).starts_with('\xA0');
    plain += is_space ? ' ' : text[i];
    if (is_space) ++i;
  }
  return plain;
}

}  // namespace

InputFile::InputFile(std::filesystem::path path) : path_(std::move(path)), bytes_(inflated(path_)) {
  // PowerShell saves a program's output as UTF-16.
  if (bytes_.starts_with("\xFF\xFE")) {
    const auto* units = reinterpret_cast<const char16_t*>(bytes_.data());
    bytes_ = boost::locale::conv::utf_to_utf<char>(units, units + bytes_.size() / 2);
  }
  if (bytes_.starts_with("\xEF\xBB\xBF")) bytes_.erase(0, 3);
  const auto has = [&](char byte) { return bytes_.find(byte) != std::string::npos; };
  if (is_table_or_log(bytes_) && (has('\x1b') || has('\xA0'))) bytes_ = plain_text(bytes_);
  bytes_.append(padding, '\0');
}

}  // namespace perfdiff::importers
