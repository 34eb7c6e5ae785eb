// bench/data.h: the rows that every system stores, and a checksum of what it reads back.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace hblite::bench {

inline constexpr std::size_t kRowKeyBytes = 16;
inline constexpr std::size_t kValueBytes = 100;
inline constexpr std::array<std::string_view, 10> kQualifiers = {"q0", "q1", "q2", "q3", "q4",
                                                                 "q5", "q6", "q7", "q8", "q9"};

// SplitMix64: a bijection whose outputs look random.
constexpr std::uint64_t Scramble(std::uint64_t x) {
  x += 0x9E3779B97F4A7C15;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

// Row number `index`. Consecutive numbers have unrelated keys.
class Record {
 public:
  explicit Record(std::uint64_t index);

  [[nodiscard]] std::string_view row() const { return {row_.data(), row_.size()}; }
  [[nodiscard]] std::string_view value(std::size_t column) const {
    return {values_ + column * kValueBytes, kValueBytes};
  }

  // For systems that keep a key per cell: the row key, then the qualifier.
  void CellKey(std::size_t column, std::string& key) const {
    key.assign(row()).append(kQualifiers[column]);
  }

 private:
  std::array<char, kRowKeyBytes> row_{};
  const char* values_;
};

// Reads every byte and depends on the order of the cells, yet is cheap beside the fastest scan.
class Checksum {
 public:
  void Add(std::string_view row, std::string_view qualifier, std::string_view value) {
    state_ = (state_ + Sum(row) + 3 * Sum(qualifier) + 5 * Sum(value)) * 0x9E3779B97F4A7C15;
  }

  void Add(std::string_view cell_key, std::string_view value) {
    Add(cell_key.substr(0, kRowKeyBytes), cell_key.substr(kRowKeyBytes), value);
  }

  bool operator==(const Checksum&) const = default;

 private:
  template <typename Word>
  static std::uint64_t Take(std::string_view& bytes) {
    Word word = 0;
    std::memcpy(&word, bytes.data(), sizeof word);
    bytes.remove_prefix(sizeof word);
    return word;
  }

  static std::uint64_t Sum(std::string_view bytes) {
    std::uint64_t sum = bytes.size();
    while (bytes.size() >= 16) {
      sum += Take<std::uint64_t>(bytes);
      sum += Take<std::uint64_t>(bytes);
    }
    while (bytes.size() >= 4) sum += Take<std::uint32_t>(bytes);
    while (!bytes.empty()) sum += Take<std::uint8_t>(bytes);
    return sum;
  }

  std::uint64_t state_ = 0;
};

}  // namespace hblite::bench
