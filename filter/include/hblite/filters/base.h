// hblite/filters/base.h: what several filters share.
#pragma once

#include <utility>

#include "hblite/comparator.h"
#include "hblite/filter.h"

namespace hblite {

// The deepest nesting that a filter string or a client's message may have.
inline constexpr int kMaxFilterDepth = 100;

// Marks a filter that an AND list asks for a hint even after another has refused the cell.
class HintingFilter : public Filter {};

// Tests `stored OP comparator` on some part of a cell.
class CompareFilter : public Filter {
 public:
  CompareFilter(CompareOp op, Comparator comparator) : op(op), comparator(std::move(comparator)) {}

  const CompareOp op;
  const Comparator comparator;

 protected:
  [[nodiscard]] bool Accepts(std::string_view stored) const {
    return comparator.Accepts(op, stored);
  }
};

}  // namespace hblite
