// arrow/cell_values.h: the bytes of a cell or a key, as a value of a column.
//
// Each function sets the slot `at`, or returns false if the bytes are no such value. Nothing is
// rounded, cut or wrapped to make it fit.
#pragma once

#include <string>
#include <string_view>

#include "arrow/column_array.h"
#include "hblite/arrow.h"

namespace hblite::columnar {

// For a type that is not nested.
bool DecodeBinary(std::string_view bytes, ColumnArray& column, std::size_t at);
bool DecodeText(std::string_view text, ColumnArray& column, std::size_t at);

// Takes only one spelling of each value, so that two keys never become one. Unless `width` is 0,
// that spelling has so many bytes.
bool DecodeKey(std::string_view bytes, ValueEncoding encoding, std::size_t width,
               ColumnArray& column, std::size_t at);

// What the functions above take, for a message.
std::string Expected(const Type& type, ValueEncoding encoding);
std::string ExpectedOfKey(const Type& type, ValueEncoding encoding, std::size_t width);

// For a nested type. Throws kIllegalArgument in place of returning false.
void DecodeJson(std::string_view text, bool case_sensitive, ColumnArray& column, std::size_t at);

bool IsUtf8(std::string_view bytes);

}  // namespace hblite::columnar
