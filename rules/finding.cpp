#include "rules/finding.h"

namespace perfdiff {

std::string_view name_of(Status status) {
  switch (status) {
    case Status::confirmed: return "confirmed";
    case Status::refuted: return "refuted";
    case Status::suspected: break;
  }
  return "suspected";
}

}  // namespace perfdiff
