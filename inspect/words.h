// inspect/words.h: stored things as printable text. Stored bytes are always escaped.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace hblite::inspect {

// In single quotes, cut after `most` bytes. `bytes` may be only the start of `size` of them.
std::string Quoted(std::string_view bytes, std::size_t most = 64, std::size_t size = 0);

// "family:qualifier", with a long qualifier cut.
std::string ColumnText(std::string_view family, std::string_view qualifier, std::size_t most = 64);

// "all rows", "rows from 'a'", "rows before 'b'" or "rows from 'a' before 'b'".
std::string RowsText(std::string_view start, std::string_view end);

// "1 cell", "2 cells".
std::string Counted(std::uint64_t count, std::string_view noun);

}  // namespace hblite::inspect
