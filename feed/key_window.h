// feed/key_window.h: sorts any number of row keys in bounded memory, with no file.
//
// Each pass is offered all the keys, and keeps the lowest that fit, of those above the last pass's.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hblite/cell.h"
#include "model/order.h"

namespace hblite::feed {

class KeyWindow {
 public:
  explicit KeyWindow(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  // False if the last pass kept all that were left.
  bool StartPass() {
    if (std::exchange(started_, true) && last_.empty()) return false;
    after_ = std::exchange(last_, {});
    keys_.clear();
    copies_.Clear();
    bytes_ = 0;
    return true;
  }

  void Offer(std::string_view key) {
    if (CompareBytes(key, after_) <= 0 || (!last_.empty() && CompareBytes(key, last_) > 0)) return;
    if (!keys_.empty() && SameBytes(keys_.back(), key)) return;
    Keep(key);
    if (bytes_ >= max_bytes_) Shrink();
  }

  // Each once, in order. They last until the next pass.
  const std::vector<std::string_view>& Sorted() {
    if (!std::ranges::is_sorted(keys_)) std::ranges::sort(keys_);
    keys_.erase(std::unique(keys_.begin(), keys_.end()), keys_.end());
    return keys_;
  }

 private:
  void Keep(std::string_view key) {
    keys_.push_back(copies_.Keep(key));
    bytes_ += sizeof(std::string_view) + key.size();
  }

  void Shrink() {
    Sorted();
    const CellList old_copies = std::exchange(copies_, {});
    bytes_ = 0;
    for (const std::string_view key : std::exchange(keys_, {})) {
      if (bytes_ > max_bytes_ / 4 * 3) {
        last_ = keys_.back();
        break;
      }
      Keep(key);
    }
  }

  const std::size_t max_bytes_;
  bool started_ = false;
  std::string after_;  // No row key is empty.
  std::string last_;   // That this pass may keep. Empty while it has had room for all.
  std::vector<std::string_view> keys_;
  CellList copies_;
  std::size_t bytes_ = 0;
};

}  // namespace hblite::feed
