// bench/common/data.h: the rows that every system stores, made from their numbers.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace hblite::bench {

inline constexpr std::size_t kRowKeyBytes = 16;

// SplitMix64: a bijection whose outputs look random.
constexpr std::uint64_t Scramble(std::uint64_t x) {
  x += 0x9E3779B97F4A7C15;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

enum class Codec { kNone, kSnappy, kZstd };

struct Shape {
  std::uint32_t columns = 10;
  std::uint32_t value_bytes = 100;
  std::uint32_t versions = 1;
  bool time_ordered = false;   // Otherwise consecutive rows have unrelated keys.
  Codec codec = Codec::kNone;  // With a codec the values are words, otherwise random bytes.
};

// A number in hexadecimal.
class RowKey {
 public:
  explicit RowKey(std::uint64_t number);
  operator std::string_view() const { return {digits_.data(), digits_.size()}; }

 private:
  std::array<char, kRowKeyBytes> digits_;
};

// One write to the columns [first_column, end_column) of a row.
struct Record {
  RowKey key;
  std::uint64_t seed;     // Of its values.
  std::uint64_t version;  // Its timestamp, in a shape that keeps several.
  std::uint32_t first_column;
  std::uint32_t end_column;
};

class Data {
 public:
  explicit Data(const Shape& shape);

  [[nodiscard]] const Shape& shape() const { return shape_; }

  // What a row's key, qualifiers and newest values add up to.
  [[nodiscard]] std::uint64_t row_bytes() const {
    return kRowKeyBytes + shape_.columns * (qualifier_bytes_ + shape_.value_bytes);
  }

  [[nodiscard]] RowKey Key(std::uint64_t row) const { return KeyOf(2 * row); }

  // Lies among the keys of the rows, and is none of them.
  [[nodiscard]] RowKey MissingKey(std::uint64_t row) const { return KeyOf(2 * row + 1); }

  [[nodiscard]] Record Row(std::uint64_t row, std::uint64_t version = 1) const {
    return {Key(row), Scramble(row) + version * shape_.columns, version, 0, shape_.columns};
  }

  [[nodiscard]] Record Cell(std::uint64_t row, std::uint32_t column, std::uint64_t version) const {
    return {Key(row), Scramble(row) + version * shape_.columns, version, column, column + 1};
  }

  // All have one length, and sort as their numbers do.
  [[nodiscard]] std::string_view Qualifier(std::uint32_t column) const {
    return {qualifiers_.data() + column * qualifier_bytes_, qualifier_bytes_};
  }

  [[nodiscard]] std::string_view Value(const Record& record, std::uint32_t column) const {
    return {pool_.data() + Scramble(record.seed + column) % kPoolBytes, shape_.value_bytes};
  }

 private:
  // Values are windows on this many bytes: so many more than a block that few in one overlap.
  static constexpr std::size_t kPoolBytes = std::size_t{1} << 20;

  [[nodiscard]] RowKey KeyOf(std::uint64_t number) const {
    return RowKey(shape_.time_ordered ? number : Scramble(number));
  }

  Shape shape_;
  std::size_t qualifier_bytes_;
  std::string qualifiers_;
  std::string pool_;
};

}  // namespace hblite::bench
