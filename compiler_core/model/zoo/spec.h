#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace perfdiff::model::zoo {

// The KEY=VALUE pairs of a zoo location. Every function here throws InputError on a bad value.
class Arguments {
 public:
  Arguments() = default;
  explicit Arguments(std::string_view list);  // "size=160, kernel=(1, 7)"

  // These arguments over `defaults`, which must have every key that they have.
  Arguments over(const Arguments& defaults) const;

  const std::string& text(const std::string& key) const { return values_.at(key); }
  int64_t integer(const std::string& key) const;  // 1 or more
  // "3", "1x7", "(1, 7)" or "[1, 7]".
  std::vector<int64_t> integers(const std::string& key, int64_t least) const;
  // Height then width; one number stands for both.
  std::vector<int64_t> pair(const std::string& key) const;
  float factor(const std::string& key) const;  // 0 or more
  bool flag(const std::string& key) const;
  // The value's index in `words`.
  size_t choice(const std::string& key, const std::vector<std::string>& words) const;

  [[noreturn]] void reject(const std::string& key, std::string_view requirement) const;

 private:
  void add(std::string_view item);

  std::map<std::string, std::string> values_;
};

struct Spec {
  std::string name;
  Arguments arguments;
};

// Reads "zoo:NAME" or "zoo:NAME(...)", in any letter case. Throws InputError.
Spec parse_spec(std::string_view location);

}  // namespace perfdiff::model::zoo
