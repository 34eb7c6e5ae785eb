// cli/transfer/fields.h: what the fields of a CSV or TSV file mean, and how their values are
// spelled.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/transfer/batch.h"
#include "cli/transfer/text.h"

namespace hblite::transfer {

// The numbers are stored as `Bytes.toBytes` does it. kBinary is spelled with \xNN escapes.
enum class Type { kText, kBinary, kLong, kInt, kShort, kDouble, kFloat, kBoolean };

struct Field {
  enum class Role { kCell, kKey, kTimestamp, kTtl, kSkipped };

  std::string name{};  // As given, without its type.
  Role role = Role::kCell;
  ColumnName column{};
  Type type = Type::kText;
};

inline constexpr std::string_view kRowKeyName = "HBASE_ROW_KEY";

// From a header, or from the names of Options::columns, with the other options applied. `table` is
// null if it does not exist.
std::vector<Field> ParseFields(std::span<const std::string> names, const Options& options,
                               const TableDescriptor* table);
std::vector<std::string> SplitColumnList(std::string_view list);
void ApplyTypes(std::span<const std::string> types, std::vector<Field>& fields);

// For a header. ParseFields reads them back, whatever their bytes.
std::string NameOf(const ColumnName& column);
std::string HeadingOf(const Field& field);

// Each throws kIllegalArgument naming the field. The result may point into `scratch`.
std::string_view ToBytes(const Field& field, std::string_view text, std::string& scratch);
std::string_view ToText(const Field& field, std::string_view bytes, std::string& scratch);

// A timestamp or a TTL.
std::int64_t ToMillis(const Field& field, std::string_view text);

// A spreadsheet runs text such as =1+1, unless an apostrophe leads it. Text that would read as
// guarded gets one more, and an apostrophe alone is the empty value.
inline bool NeedsGuard(std::string_view text) {
  for (const char c : text) {
    if (c != '\'') return c == '=' || c == '+' || c == '-' || c == '@' || c == '\t' || c == '\r';
  }
  return true;
}

}  // namespace hblite::transfer
