#include "arrow/column_array.h"

#include <algorithm>
#include <new>
#include <utility>

#include "hblite/arrow.h"
#include "model/coding.h"

namespace hblite::columnar {
namespace {

constexpr std::size_t kFirstRoom = 64;

// Large blocks come from the system as zeros, and take no memory until they are written.
void Enlarge(Memory& memory, std::size_t used, std::size_t size) {
  Memory larger(static_cast<char*>(std::calloc(size, 1)));
  if (!larger) throw std::bad_alloc();
  if (memory) std::memcpy(larger.get(), memory.get(), used);
  memory = std::move(larger);
}

// What an exported struct owns. A consumer may move a child out, and release it later.
template <typename Struct>
struct Exported {
  explicit Exported(std::size_t count) : children(count) {
    for (Struct& child : children) pointers.push_back(&child);
  }
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;
  ~Exported() {
    for (Struct& child : children) {
      if (child.release != nullptr) child.release(&child);
    }
  }

  static void Release(Struct* exported) {
    delete static_cast<Exported*>(exported->private_data);
    exported->release = nullptr;
  }

  std::vector<Struct> children;
  std::vector<Struct*> pointers;
  std::string format, name;  // Copies, so that a schema keeps no buffers alive.
  std::shared_ptr<const Finished> column;
  std::vector<const void*> buffers;
};

}  // namespace

void Export(const Finished& column, ArrowSchema& schema) {
  auto owned = std::make_unique<Exported<ArrowSchema>>(column.children.size());
  owned->format = column.format;
  owned->name = column.name;
  for (std::size_t i = 0; i < column.children.size(); ++i) {
    Export(*column.children[i], owned->children[i]);
  }
  schema = {};
  schema.format = owned->format.c_str();
  schema.name = owned->name.c_str();
  schema.flags = column.nullable ? ARROW_FLAG_NULLABLE : 0;
  schema.n_children = std::ssize(owned->pointers);
  schema.children = owned->pointers.data();
  schema.release = Exported<ArrowSchema>::Release;
  schema.private_data = owned.release();
}

void Export(const std::shared_ptr<const Finished>& column, ArrowArray& array) {
  auto owned = std::make_unique<Exported<ArrowArray>>(column->children.size());
  owned->column = column;
  for (const Memory& buffer : column->buffers) owned->buffers.push_back(buffer.get());
  for (std::size_t i = 0; i < column->children.size(); ++i) {
    Export(column->children[i], owned->children[i]);
  }
  array = {};
  array.length = static_cast<std::int64_t>(column->length);
  array.null_count = static_cast<std::int64_t>(column->nulls);
  array.n_buffers = std::ssize(owned->buffers);
  array.buffers = owned->buffers.data();
  array.n_children = std::ssize(owned->pointers);
  array.children = owned->pointers.data();
  array.release = Exported<ArrowArray>::Release;
  array.private_data = owned.release();
}

ColumnArray::ColumnArray(Type type) : type_(std::move(type)) {
  for (const Type& child : type_.children)
    children_.push_back(std::make_unique<ColumnArray>(child));
}

ColumnArray& ColumnArray::AddField(Type field) {
  type_.children.push_back(field);
  return *children_.emplace_back(std::make_unique<ColumnArray>(std::move(field)));
}

void ColumnArray::PadWithNulls(std::size_t length) {
  if (length > room_ || room_ == 0) Grow(length);
  if (end_ > 0) {
    for (std::size_t at = length_; at < length; ++at) StoreEnd(at);
  }
  length_ = std::max(length_, length);
}

void ColumnArray::Unset(std::size_t at) {
  if (length_ != at + 1) return;
  length_ = at;
  --valid_;
  const auto clear = [&](const Memory& bits) {
    bits[at / 8] = static_cast<char>(bits[at / 8] & ~(1 << at % 8));
  };
  clear(validity_);
  if (type_.kind == Kind::kBoolean) clear(slots_);
  if (type_.has_offsets()) end_ = LoadFixed<std::uint32_t>(&slots_[at * sizeof(std::uint32_t)]);
}

std::size_t ColumnArray::SlotBytes() const {
  std::size_t bytes = std::max<std::size_t>(type_.arrow_bytes(), 1);
  if (type_.kind != Kind::kRow) return bytes;
  for (const auto& field : children_) bytes += field->SlotBytes();
  return bytes;
}

std::size_t ColumnArray::OtherBytes() const {
  if (!type_.is_nested()) return end_;
  std::size_t bytes = type_.has_offsets() ? children_[0]->length() * children_[0]->SlotBytes() : 0;
  for (const auto& child : children_) bytes += child->OtherBytes();
  return bytes;
}

std::shared_ptr<const Finished> ColumnArray::Finish(std::size_t length) {
  PadWithNulls(length);
  auto column = std::make_shared<Finished>(
      Finished{type_.Format(), type_.name, type_.nullable, length, length - valid_});
  if (column->nulls == 0) validity_ = nullptr;
  column->buffers.push_back(std::move(validity_));
  if (type_.kind != Kind::kRow) column->buffers.push_back(std::move(slots_));
  if (type_.has_offsets() && !type_.is_nested()) {
    if (!bytes_) Enlarge(bytes_, 0, 1);
    column->buffers.push_back(std::move(bytes_));
  }
  for (const auto& child : children_) {
    column->children.push_back(child->Finish(type_.has_offsets() ? end_ : length));
  }
  last_length_ = length;
  last_end_ = end_;
  length_ = room_ = valid_ = end_ = bytes_room_ = 0;
  return column;
}

void ColumnArray::Grow(std::size_t length) {
  const std::size_t room = std::max({length, 2 * room_, last_length_, kFirstRoom});
  const auto bits = [](std::size_t slots) { return slots / 8 + 1; };
  Enlarge(validity_, bits(length_), bits(room));
  if (type_.kind == Kind::kBoolean) {
    Enlarge(slots_, bits(length_), bits(room));
  } else if (const std::size_t width = type_.arrow_bytes(); width > 0) {
    Enlarge(slots_, (length_ + 1) * width, (room + 1) * width);
  }
  room_ = room;
}

void ColumnArray::GrowBytes(std::size_t used) {
  const std::size_t room = std::max({end_, 2 * bytes_room_, last_end_ + last_end_ / 8, kFirstRoom});
  Enlarge(bytes_, used, room);
  bytes_room_ = room;
}

}  // namespace hblite::columnar
