#include "hblite/filter.h"

namespace hblite {

bool Holds(CompareOp op, int comparison) {
  switch (op) {
    case CompareOp::kLess:
      return comparison < 0;
    case CompareOp::kLessOrEqual:
      return comparison <= 0;
    case CompareOp::kEqual:
      return comparison == 0;
    case CompareOp::kNotEqual:
      return comparison != 0;
    case CompareOp::kGreaterOrEqual:
      return comparison >= 0;
    case CompareOp::kGreater:
      return comparison > 0;
    case CompareOp::kNoOp:
      break;
  }
  return false;
}

}  // namespace hblite
