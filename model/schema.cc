#include "hblite/schema.h"

#include <fmt/ranges.h>

#include <array>
#include <type_traits>

#include "hblite/bytes.h"
#include "model/attribute.h"

namespace hblite {
namespace {

// The names of each enum, in its order.
template <typename... Names>
constexpr std::array<std::string_view, sizeof...(Names)> List(Names... names) {
  return {names...};
}
constexpr auto NamesOf(Compression /*tag*/) {
  return List("NONE", "SNAPPY", "ZSTD", "LZ4", "GZ", "LZO", "BZIP2", "BROTLI");
}
constexpr auto NamesOf(BloomType /*tag*/) {
  return List("NONE", "ROW", "ROWCOL", "ROWPREFIX_FIXED_LENGTH");
}
constexpr auto NamesOf(KeepDeletedCells /*tag*/) { return List("FALSE", "TRUE", "TTL"); }
constexpr auto NamesOf(Durability /*tag*/) {
  return List("USE_DEFAULT", "SKIP_WAL", "ASYNC_WAL", "SYNC_WAL", "FSYNC_WAL");
}

template <typename Field>
Field Parse(std::string_view key, std::string_view text) {
  if constexpr (std::is_same_v<Field, bool>) {
    return ParseBoolean(key, text);
  } else if constexpr (std::is_same_v<Field, int>) {
    return static_cast<int>(ParseInteger(key, text, -kForever - 1, kForever));
  } else {
    const auto names = NamesOf(Field{});
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (EqualsIgnoringCase(names[i], text)) return static_cast<Field>(i);
    }
    throw Error(ErrorCode::kDoNotRetry,
                fmt::format("{} must be one of {}, not '{}'", key, fmt::join(names, ", "),
                            Bytes::ToStringBinary(text)));
  }
}

template <typename Field>
std::string Print(Field value) {
  if constexpr (std::is_enum_v<Field>) {
    return std::string(NamesOf(value).at(static_cast<std::size_t>(value)));
  } else {
    return fmt::to_string(value);
  }
}

void ForEachField(const FamilyDescriptor& /*tag*/, const auto& visit) {
  visit("VERSIONS", &FamilyDescriptor::max_versions);
  visit("MIN_VERSIONS", &FamilyDescriptor::min_versions);
  visit("TTL", &FamilyDescriptor::ttl_seconds);
  visit("KEEP_DELETED_CELLS", &FamilyDescriptor::keep_deleted_cells);
  visit("NEW_VERSION_BEHAVIOR", &FamilyDescriptor::new_version_behavior);
  visit("COMPRESSION", &FamilyDescriptor::compression);
  visit("BLOOMFILTER", &FamilyDescriptor::bloom);
}

void ForEachField(const TableDescriptor& /*tag*/, const auto& visit) {
  visit("DURABILITY", &TableDescriptor::durability);
  visit("READONLY", &TableDescriptor::read_only);
}

template <typename Descriptor>
void SetAttribute(Descriptor& descriptor, std::string_view key, std::string_view value) {
  ForEachField(descriptor, [&]<typename Field>(std::string_view name, Field Descriptor::*field) {
    if (name == key) descriptor.*field = Parse<Field>(key, value);
  });
  descriptor.attributes.insert_or_assign(std::string(key), value);
}

template <typename Descriptor>
Attributes AttributesOf(const Descriptor& descriptor) {
  const Descriptor defaults;
  Attributes all = descriptor.attributes;
  ForEachField(descriptor, [&]<typename Field>(const char* name, Field Descriptor::*field) {
    const auto text = all.find(name);
    const Field stated = text == all.end() ? defaults.*field : Parse<Field>(name, text->second);
    if (stated != descriptor.*field) all[name] = Print(descriptor.*field);
  });
  return all;
}

}  // namespace

void FamilyDescriptor::Set(std::string_view key, std::string_view value) {
  SetAttribute(*this, key, value);
}

Attributes FamilyDescriptor::ToAttributes() const { return AttributesOf(*this); }

void TableDescriptor::Set(std::string_view key, std::string_view value) {
  SetAttribute(*this, key, value);
}

Attributes TableDescriptor::ToAttributes() const { return AttributesOf(*this); }

}  // namespace hblite
