// server/thrift/arguments.h: the arguments that many methods share, as hblite's values.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/bytes.h"
#include "hblite/mutation.h"
#include "hblite/query.h"
#include "hblite/schema.h"
#include "server/thrift/hbase_types.h"
#include "wire/attributes.h"

namespace hblite::server::thrift {

// "f" is a whole family, and "f:" its empty qualifier.
struct Column {
  explicit Column(std::string_view name) : family(name.substr(0, name.find(':'))) {
    if (family.size() < name.size()) qualifier = name.substr(family.size() + 1);
  }

  [[nodiscard]] std::string_view RequiredQualifier() const {
    if (qualifier) return *qualifier;
    throw Error(ErrorCode::kIllegalArgument,
                "Expected family:qualifier, not '" + Bytes::ToStringBinary(family) + "'");
  }

  std::string_view family;
  std::optional<std::string_view> qualifier;
};

inline void Select(std::string_view name, Query& query) {
  if (const Column column(name); column.qualifier) {
    query.columns.AddColumn(column.family, *column.qualifier);
  } else {
    query.columns.AddFamily(column.family);
  }
}

// Throws kIllegalArgument for a name that no table could have.
inline std::string TableOf(std::string_view name) { return TableName::Parse(name).ToString(); }

// The `timestamp` of the methods that end in Ts, and what the others do without.
std::int64_t TimestampOf(const auto& arguments) {
  if constexpr (requires { arguments.timestamp; }) return arguments.timestamp;
  return kLatestTimestamp;
}

// The columns and time range that a method's arguments, or a TScan, ask for.
void Narrow(const auto& arguments, Query& query) {
  if constexpr (requires { arguments.column; }) Select(arguments.column, query);
  if constexpr (requires { arguments.columns; }) {
    for (const std::string& column : arguments.columns) Select(column, query);
  }
  query.time_range = TimeRange::Between(0, TimestampOf(arguments));
}

// A TTL that comes with a Delete does nothing here.
template <typename Operation>
void ApplyAttributes(const idl::Attributes& attributes, Operation& operation) {
  for (const auto& [name, value] : attributes) {
    if (std::is_same_v<Operation, Delete> && name == "_ttl") continue;
    wire::ApplyAttribute(name, value, operation);
  }
}

}  // namespace hblite::server::thrift
