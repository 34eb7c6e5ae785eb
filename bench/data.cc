#include "bench/data.h"

namespace hblite::bench {
namespace {

// Values are windows on this many random bytes: far more than a block, so none would compress.
constexpr std::size_t kPoolBytes = std::size_t{1} << 20;

std::string RandomBytes(std::size_t size) {
  std::string bytes(size, '\0');
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>(Scramble(i));
  return bytes;
}

}  // namespace

Record::Record(std::uint64_t index) {
  static const std::string pool = RandomBytes(kPoolBytes + kQualifiers.size() * kValueBytes);
  std::uint64_t bits = Scramble(index);
  values_ = pool.data() + Scramble(bits) % kPoolBytes;
  for (char& digit : row_) {
    digit = "0123456789abcdef"[bits >> 60];
    bits <<= 4;
  }
}

}  // namespace hblite::bench
