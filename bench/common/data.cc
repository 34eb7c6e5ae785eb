#include "bench/common/data.h"

#include <fmt/core.h>

namespace hblite::bench {
namespace {

std::string RandomBytes(std::size_t size) {
  std::string bytes(size, '\0');
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>(Scramble(i));
  return bytes;
}

// Drawn from 200 words of 3 to 10 letters.
std::string RandomWords(std::size_t size) {
  std::string text;
  while (text.size() < size) {
    const std::uint64_t word = Scramble(text.size()) % 200;
    for (std::uint64_t letter = 0; letter < 3 + word % 8; ++letter) {
      text += static_cast<char>('a' + Scramble(word * 16 + letter) % 26);
    }
    text += ' ';
  }
  return text;
}

}  // namespace

RowKey::RowKey(std::uint64_t number) {
  for (char& digit : digits_) {
    digit = "0123456789abcdef"[number >> 60];
    number <<= 4;
  }
}

Data::Data(const Shape& shape)
    : shape_(shape),
      qualifier_bytes_(1 + std::to_string(shape.columns - 1).size()),
      pool_((shape.codec == Codec::kNone ? RandomBytes
                                         : RandomWords)(kPoolBytes + shape.value_bytes)) {
  for (std::uint32_t column = 0; column < shape.columns; ++column) {
    qualifiers_ += fmt::format("q{:0{}}", column, qualifier_bytes_ - 1);
  }
}

}  // namespace hblite::bench
