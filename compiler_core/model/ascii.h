#pragma once

#include <string>

namespace perfdiff::model {

// Unlike std::tolower, the same in every locale.
inline std::string ascii_lower_case(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return text;
}

}  // namespace perfdiff::model
