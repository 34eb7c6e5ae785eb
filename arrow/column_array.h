// arrow/column_array.h: one column in Arrow's layout, while it grows and once it is finished.
//
//   validity  one bit a slot, set unless it is null
//   slots     a value of fixed width, a bit for a BOOLEAN, or an i32 offset and one more at the end
//   bytes     of a STRING or BYTES; the offsets of an ARRAY or a MAP count the slots of its child
//
// Room starts as zeros, which mean null. So a value is written at its row's number, and a column
// costs nothing in the rows that lack it.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "arrow/column_type.h"
#include "hblite/copy_bytes.h"

struct ArrowArray;
struct ArrowSchema;

namespace hblite::columnar {

struct Free {
  void operator()(char* bytes) const { std::free(bytes); }
};
using Memory = std::unique_ptr<char[], Free>;

struct Finished {
  std::string format;
  std::string name;
  bool nullable = true;
  std::size_t length = 0;
  std::size_t nulls = 0;
  std::vector<Memory> buffers{};
  std::vector<std::shared_ptr<const Finished>> children{};
};

void Export(const Finished& column, ArrowSchema& schema);
void Export(const std::shared_ptr<const Finished>& column, ArrowArray& array);

// Each Set takes a slot at or past length(), and those that it passes over are null.
class ColumnArray {
 public:
  explicit ColumnArray(Type type);

  [[nodiscard]] const Type& type() const { return type_; }
  [[nodiscard]] std::size_t length() const { return length_; }

  // A child's address never changes.
  [[nodiscard]] ColumnArray& child(std::size_t index) { return *children_[index]; }
  ColumnArray& AddField(Type field);

  template <typename Value>
  void Set(std::size_t at, Value value) {
    SetValid(at);
    std::memcpy(slots_.get() + at * sizeof value, &value, sizeof value);
  }

  void SetBoolean(std::size_t at, bool value) {
    SetValid(at);
    if (value) SetBit(slots_, at);
  }

  void SetBytes(std::size_t at, std::string_view bytes) {
    const std::size_t start = end_;
    SetEnd(at, start + bytes.size());
    if (end_ > bytes_room_) GrowBytes(start);
    internal::CopyBytes(bytes_.get() + start, bytes);
  }

  // For an ARRAY or a MAP: all that its child has gained since the last.
  void SetList(std::size_t at) { SetEnd(at, children_[0]->length()); }

  // For a ROW, whose fields are set at the same slot.
  void SetValid(std::size_t at) {
    if (at >= room_) Grow(at + 1);
    SetBit(validity_, at);
    ++valid_;
    length_ = at + 1;
  }

  void PadWithNulls(std::size_t length);

  // Takes back the last Set, if it was of this slot. For a type that is not nested.
  void Unset(std::size_t at);

  // What each slot takes, null or not, and what all of them take besides.
  [[nodiscard]] std::size_t SlotBytes() const;
  [[nodiscard]] std::size_t OtherBytes() const;

  // Starts again with no slots.
  std::shared_ptr<const Finished> Finish(std::size_t length);

 private:
  static constexpr std::size_t kMaxOffset = INT32_MAX;

  static void SetBit(const Memory& bits, std::size_t at) {
    bits[at / 8] = static_cast<char>(bits[at / 8] | 1 << at % 8);
  }

  void SetEnd(std::size_t at, std::size_t end) {
    if (end > kMaxOffset) Refuse("A column of one batch cannot hold over 2 GiB");
    if (at > length_) PadWithNulls(at);
    SetValid(at);
    end_ = end;
    StoreEnd(at);
  }

  void StoreEnd(std::size_t at) {
    const auto offset = static_cast<std::int32_t>(end_);
    std::memcpy(slots_.get() + (at + 1) * sizeof offset, &offset, sizeof offset);
  }

  void Grow(std::size_t length);
  void GrowBytes(std::size_t used);

  std::size_t length_ = 0;
  std::size_t room_ = 0;
  std::size_t valid_ = 0;
  std::size_t end_ = 0;  // The last offset.
  std::size_t bytes_room_ = 0;
  Memory validity_;
  Memory slots_;
  Memory bytes_;
  Type type_;
  std::vector<std::unique_ptr<ColumnArray>> children_;

  // A batch is likely to be as large as the one before it.
  std::size_t last_length_ = 0;
  std::size_t last_end_ = 0;
};

}  // namespace hblite::columnar
