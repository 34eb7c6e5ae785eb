#include "filter/utf8.h"

#include "model/coding.h"

namespace hblite::text {
namespace {

constexpr std::size_t kStep = sizeof(Vector);

// A byte of UTF-8 is right or wrong by itself and the three before it.
constexpr std::size_t kLookBack = 3;

Vector FaultsAt(const char* at) {
  const auto c = LoadFixed<Vector>(at);
  const auto last = LoadFixed<Vector>(at - 1);
  const auto must_continue =
      (last >= 0xC0) | (LoadFixed<Vector>(at - 2) >= 0xE0) | (LoadFixed<Vector>(at - 3) >= 0xF0);
  const auto never_valid = ((c & 0xFE) == 0xC0) | (c > 0xF4);
  const auto too_long = ((last == 0xE0) & (c < 0xA0)) | ((last == 0xF0) & (c < 0x90));
  const auto no_character = ((last == 0xED) & (c > 0x9F)) | ((last == 0xF4) & (c > 0x8F));
  return std::bit_cast<Vector>((must_continue ^ ((c & 0xC0) == 0x80)) | never_valid | too_long |
                               no_character);
}

}  // namespace

bool IsUtf8(std::string_view bytes) {
  // Zeros stand before the start, and behind a short text.
  std::array<char, kLookBack + 2 * kStep> start{};
  WriteBytes(&start[kLookBack], bytes.substr(0, 2 * kStep));
  Vector faults = FaultsAt(&start[kLookBack]) | FaultsAt(&start[kLookBack + kStep]);
  if (bytes.size() < 2 * kStep) return Union(faults) == 0;

  for (std::size_t at = 2 * kStep; at + kStep < bytes.size(); at += kStep)
    faults |= FaultsAt(&bytes[at]);
  const char* end = bytes.data() + bytes.size();
  const auto from_end = [end](int count) { return LoadFixed<std::uint8_t>(end - count); };
  return Union(faults | FaultsAt(end - kStep)) == 0 && from_end(1) < 0xC0 && from_end(2) < 0xE0 &&
         from_end(3) < 0xF0;
}

}  // namespace hblite::text
