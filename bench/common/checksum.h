// bench/common/checksum.h: a digest of the cells that a system returned.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

#include "bench/common/data.h"

namespace hblite::bench {

struct Digest {
  std::uint64_t cells = 0;
  std::uint64_t sum = 0;

  void operator+=(const Digest& other) {
    cells += other.cells;
    sum += other.sum;
  }
  bool operator==(const Digest&) const = default;
};

// Reads every byte, yet is cheap beside the fastest scan. The order of the cells does not change
// the digest, so that the generator can predict a scan's without sorting.
class Checksum {
 public:
  // With `ascending`, Add throws for a row below the one before it.
  explicit Checksum(bool ascending = false) : ascending_(ascending) {}

  void Add(std::string_view row, std::string_view qualifier, std::string_view value) {
    if (ascending_) [[unlikely]]
      CheckOrder(row);
    const std::uint64_t mixed = (Sum(row) + 3 * Sum(qualifier) + Sum(value)) * 0x9E3779B97F4A7C15;
    digest_ += {1, mixed ^ (mixed >> 32)};
  }

  void Add(const Data& data, const Record& record) {
    for (std::uint32_t column = record.first_column; column < record.end_column; ++column) {
      Add(record.key, data.Qualifier(column), data.Value(record, column));
    }
  }

  [[nodiscard]] const Digest& digest() const { return digest_; }

 private:
  using Words = std::uint64_t __attribute__((vector_size(16)));

  static Words Load(const char* bytes) {
    Words words;
    std::memcpy(&words, bytes, sizeof words);
    return words;
  }

  static std::uint64_t Sum(std::string_view bytes) {
    std::uint64_t sum = bytes.size();
    if (bytes.size() < sizeof(Words)) {
      for (const char byte : bytes) sum = sum * 33 + static_cast<unsigned char>(byte);
      return sum;
    }
    const std::size_t last = bytes.size() - sizeof(Words);
    Words words = Load(bytes.data() + last);
    for (std::size_t at = 0; at < last; at += sizeof(Words)) words += Load(bytes.data() + at);
    return sum + words[0] + 5 * words[1];
  }

  [[gnu::noinline]] void CheckOrder(std::string_view row) {
    if (row < last_row_) throw std::runtime_error("a scan went back from row " + last_row_);
    last_row_ = row;
  }

  Digest digest_;
  bool ascending_;
  std::string last_row_;
};

}  // namespace hblite::bench
