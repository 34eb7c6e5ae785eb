#include "inspect/words.h"

#include <fmt/core.h>

#include <algorithm>

#include "hblite/bytes.h"

namespace hblite::inspect {

std::string Quoted(std::string_view bytes, std::size_t most, std::size_t size) {
  size = std::max(size, bytes.size());
  bytes = bytes.substr(0, most);
  std::string text = "'";
  for (const char c : Bytes::ToStringBinary(bytes)) {
    if (c == '\'') {
      text += "\\x27";
    } else {
      text += c;
    }
  }
  text += '\'';
  return bytes.size() == size ? text : fmt::format("{}... ({} bytes)", text, size);
}

std::string ColumnText(std::string_view family, std::string_view qualifier, std::size_t most) {
  return fmt::format("{}:{}{}", Bytes::ToStringBinary(family),
                     Bytes::ToStringBinary(qualifier.substr(0, most)),
                     qualifier.size() > most ? "..." : "");
}

std::string RowsText(std::string_view start, std::string_view end) {
  if (start.empty() && end.empty()) return "all rows";
  return fmt::format("rows{}{}", start.empty() ? "" : " from " + Quoted(start, start.size()),
                     end.empty() ? "" : " before " + Quoted(end, end.size()));
}

std::string Counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace hblite::inspect
