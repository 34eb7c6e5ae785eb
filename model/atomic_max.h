// model/atomic_max.h: raises an atomic, and never lowers it.
#pragma once

#include <atomic>

namespace hblite {

template <typename Number>
void RaiseTo(std::atomic<Number>& number, Number value) {
  Number seen = number.load();
  while (seen < value && !number.compare_exchange_weak(seen, value)) {
  }
}

}  // namespace hblite
