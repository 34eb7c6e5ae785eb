// cli/transfer/text.h: whether bytes are text, and whether a format must quote or escape them.
//
// An export asks that of every value, which would take most of its time. So one pass answers all.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace hblite::transfer {

// The offset of the first byte that is a NUL or not UTF-8, or npos.
std::size_t FindNonUtf8(std::string_view bytes);

// The kinds of byte that a value holds.
class Traits {
 public:
  explicit Traits(std::string_view bytes) : bytes_(bytes) {
    if (bytes.size() >= kVectorBytes) {
      kinds_ = KindsInLong(bytes);
    } else {
      for (const unsigned char c : bytes) kinds_ |= kKindsOfByte[c];
    }
  }

  // UTF-8, with no control character but tabs and line ends.
  [[nodiscard]] bool is_text() const {
    return (kinds_ & kControl) == 0 &&
           ((kinds_ & kNotAscii) == 0 || FindNonUtf8(bytes_) == std::string_view::npos);
  }

  // A quote, a line end, or a separator that a spreadsheet may choose: comma, semicolon or tab.
  [[nodiscard]] bool has_csv_sign() const { return (kinds_ & kCsvSign) != 0; }

  // A quote, a backslash, a line end or a tab.
  [[nodiscard]] bool has_json_sign() const { return (kinds_ & kJsonSign) != 0; }

  static constexpr std::size_t kVectorBytes = 16;

 private:
  enum Kind : std::uint8_t { kControl = 1, kNotAscii = 2, kCsvSign = 4, kJsonSign = 8 };

  template <typename Bytes>
  static constexpr Bytes KindsOf(Bytes c);
  static std::uint8_t KindsInLong(std::string_view bytes);

  static const std::array<std::uint8_t, 256> kKindsOfByte;

  std::string_view bytes_;
  std::uint8_t kinds_ = 0;
};

inline bool IsText(std::string_view bytes) { return Traits(bytes).is_text(); }

std::string_view Trimmed(std::string_view text);

}  // namespace hblite::transfer
