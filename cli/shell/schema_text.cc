#include "cli/shell/schema_text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>
#include <span>

#include "cli/shell/refuse.h"
#include "cli/shell/units.h"
#include "model/attribute.h"

namespace hblite::shell {
namespace {

enum class Type { kText, kWord, kBoolean, kInteger, kDuration, kSize };

struct Attribute {
  std::string_view key;
  Type type;
  std::string_view shown_default{};  // What `describe` prints when it is not set.
  bool reserved = true;              // HBase prints the others under METADATA.
  std::string_view words{};          // Those allowed, where the descriptor does not check them.
};

constexpr std::string_view kCodecs = "NONE, SNAPPY, ZSTD, LZ4, GZ, LZO, BZIP2, BROTLI";

// In the order that HBase 2.6 prints them.
constexpr auto kFamilyAttributes = std::to_array<Attribute>({
    {"INDEX_BLOCK_ENCODING", Type::kWord, "NONE", true, "NONE, PREFIX_TREE"},
    {"VERSIONS", Type::kInteger, "1"},
    {"KEEP_DELETED_CELLS", Type::kWord, "FALSE"},
    {"DATA_BLOCK_ENCODING", Type::kWord, "NONE", true,
     "NONE, PREFIX, DIFF, FAST_DIFF, ROW_INDEX_V1"},
    {"TTL", Type::kDuration, "2147483647"},
    {"MIN_VERSIONS", Type::kInteger, "0"},
    {"REPLICATION_SCOPE", Type::kInteger, "0"},
    {"BLOOMFILTER", Type::kWord, "ROW"},
    {"IN_MEMORY", Type::kBoolean, "false"},
    {"COMPRESSION", Type::kWord, "NONE"},
    {"BLOCKCACHE", Type::kBoolean, "true"},
    {"BLOCKSIZE", Type::kSize, "65536"},
    {"IS_MOB", Type::kBoolean},
    {"MOB_THRESHOLD", Type::kInteger},
    {"MOB_COMPACT_PARTITION_POLICY", Type::kWord, "", true, "DAILY, WEEKLY, MONTHLY"},
    {"COMPRESSION_COMPACT", Type::kWord, "", false, kCodecs},
    {"COMPRESSION_COMPACT_MAJOR", Type::kWord, "", false, kCodecs},
    {"COMPRESSION_COMPACT_MINOR", Type::kWord, "", false, kCodecs},
    {"COMPRESS_TAGS", Type::kBoolean, "", false},
    {"DFS_REPLICATION", Type::kInteger, "", false},
    {"IN_MEMORY_COMPACTION", Type::kWord, "", false},
    {"STORAGE_POLICY", Type::kWord, "", false},
    {"NEW_VERSION_BEHAVIOR", Type::kBoolean, "", false},
    {"CACHE_DATA_ON_WRITE", Type::kBoolean, "", false},
    {"CACHE_INDEX_ON_WRITE", Type::kBoolean, "", false},
    {"CACHE_BLOOMS_ON_WRITE", Type::kBoolean, "", false},
    {"EVICT_BLOCKS_ON_CLOSE", Type::kBoolean, "", false},
    {"PREFETCH_BLOCKS_ON_OPEN", Type::kBoolean, "", false},
});

constexpr auto kTableAttributes = std::to_array<Attribute>({
    {"DURABILITY", Type::kWord},
    {"MAX_FILESIZE", Type::kSize},
    {"MEMSTORE_FLUSHSIZE", Type::kSize},
    {"PRIORITY", Type::kInteger},
    {"READONLY", Type::kBoolean},
    {"REGION_REPLICATION", Type::kInteger},
    {"COMPACTION_ENABLED", Type::kBoolean, "", false},
    {"MERGE_ENABLED", Type::kBoolean, "", false},
    {"NORMALIZATION_ENABLED", Type::kBoolean, "", false},
    {"NORMALIZER_TARGET_REGION_COUNT", Type::kInteger, "", false},
    {"NORMALIZER_TARGET_REGION_SIZE", Type::kInteger, "", false},
    {"NORMALIZER_TARGET_REGION_SIZE_MB", Type::kInteger, "", false},
    {"SPLIT_ENABLED", Type::kBoolean, "", false},
    {"SPLIT_POLICY", Type::kText, "", false},
    {"FLUSH_POLICY", Type::kText, "", false},
    {"OWNER", Type::kText, "", false},
});

std::string ToWord(const Attribute& attribute, std::string word) {
  for (char& c : word) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  const std::string allowed = fmt::format(" {},", attribute.words);
  const bool listed = word.find(',') == std::string::npos &&
                      allowed.find(fmt::format(" {},", word)) != std::string::npos;
  if (!attribute.words.empty() && !listed) {
    Invalid("{} must be one of {}, not {}", attribute.key, attribute.words, Quoted(word));
  }
  return word;
}

// The text that HBase would store.
std::string Normalized(const Attribute& attribute, const Argument& given) {
  switch (attribute.type) {
    case Type::kText:
      return given.Text();
    case Type::kWord:
      return ToWord(attribute, given.Text());
    case Type::kBoolean:
      return given.Boolean() ? "true" : "false";
    case Type::kInteger:
      return std::to_string(ParseInteger(attribute.key, given.Text(), 0, kForever));
    case Type::kDuration:
      return std::to_string(ParseDuration(attribute.key, given.Text()));
    default:
      return std::to_string(ParseSize(attribute.key, given.Text()));
  }
}

// The attribute's field, if it has one, goes back to its default.
template <typename Descriptor>
void Remove(Descriptor& descriptor, const std::string& key) {
  Attributes rest = descriptor.ToAttributes();
  rest.erase(key);
  Descriptor fresh = {.name = descriptor.name};
  if constexpr (std::is_same_v<Descriptor, TableDescriptor>) {
    fresh.families = descriptor.families;
  } else {
    fresh.configuration = descriptor.configuration;
  }
  for (const auto& [name, value] : rest) fresh.Set(name, value);
  descriptor = std::move(fresh);
}

// As in HBase.
bool Removes(const Argument& entry) { return entry.is(Value::Kind::kNil) || entry.Text().empty(); }

void SetEach(const std::optional<Argument>& hash, auto& descriptor) {
  if (!hash) return;
  for (const Argument& entry : hash->Entries()) {
    if (Removes(entry)) {
      Remove(descriptor, std::string(entry.name()));
    } else {
      descriptor.Set(entry.name(), entry.Text());
    }
  }
}

void TakeAttributes(OptionSet& options, std::span<const Attribute> known, auto& descriptor) {
  SetEach(options.Take("METADATA"), descriptor);
  for (const Attribute& attribute : known) {
    if (const auto given = options.Take(attribute.key)) {
      descriptor.Set(attribute.key, Normalized(attribute, *given));
    }
  }
}

std::string Shown(Type type, std::string_view text) {
  std::int64_t number = 0;
  const char* end = text.data() + text.size();
  const bool numeric = !text.empty() && std::from_chars(text.data(), end, number).ptr == end;
  if (numeric && type == Type::kDuration) return DurationText(number);
  if (numeric && type == Type::kSize) return SizeText(number);
  return Bytes::ToStringBinary(text);
}

void AddHash(std::string_view name, const Attributes& entries, std::vector<std::string>& parts) {
  if (entries.empty()) return;
  std::vector<std::string> pairs;
  for (const auto& [key, value] : entries) {
    pairs.push_back(
        fmt::format("'{}' => '{}'", Bytes::ToStringBinary(key), Bytes::ToStringBinary(value)));
  }
  parts.push_back(fmt::format("{} => {{{}}}", name, fmt::join(pairs, ", ")));
}

std::vector<std::string> DescribeAttributes(Attributes stated, std::span<const Attribute> known) {
  std::vector<std::string> parts;
  for (const Attribute& attribute : known) {
    if (!attribute.reserved) continue;
    const auto entry = stated.extract(std::string(attribute.key));
    const std::string_view text = entry ? entry.mapped() : attribute.shown_default;
    if (text.empty()) continue;
    parts.push_back(fmt::format("{} => '{}'", attribute.key, Shown(attribute.type, text)));
  }
  AddHash("METADATA", stated, parts);
  return parts;
}

// The keys of HBase's RegionSplitter.
std::vector<std::string> EvenSplits(std::string_view algorithm, std::uint64_t regions) {
  std::vector<std::string> keys;
  for (std::uint64_t i = 1; i < regions; ++i) {
    if (algorithm == "HexStringSplit") {
      keys.push_back(fmt::format("{:08x}", 0x1'0000'0000 / regions * i));
    } else if (algorithm == "DecimalStringSplit") {
      keys.push_back(fmt::format("{:08}", 100'000'000 / regions * i));
    } else if (algorithm == "UniformSplit") {
      const std::uint64_t step = (0 - regions) / regions + 1;  // 2^64 / regions.
      keys.push_back(Bytes::FromLong(static_cast<std::int64_t>(step * i)));
    } else {
      Unsupported("SPLITALGO must be HexStringSplit, DecimalStringSplit or UniformSplit, not {}",
                  Quoted(algorithm));
    }
  }
  return keys;
}

std::vector<std::string> ReadSplitsFile(const std::string& path) {
  std::ifstream file(path);
  std::vector<std::string> keys;
  std::string buffer(4 * kMaxRowBytes + 8, '\0');  // The longest key with every byte escaped.
  while (keys.size() < kMaxStatementValues && file.getline(buffer.data(), std::ssize(buffer))) {
    std::string_view line(buffer.data(), file.gcount() - (file.eof() ? 0 : 1));
    if (keys.empty() && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (!line.empty()) keys.push_back(Bytes::ToBytesBinary(line));
  }
  if (!file.eof()) {
    Invalid("Cannot read the SPLITS_FILE {} as under {} row keys, one on each line", Quoted(path),
            kMaxStatementValues);
  }
  return keys;
}

}  // namespace

void TakeFamilyOptions(OptionSet& options, FamilyDescriptor& family) {
  TakeAttributes(options, kFamilyAttributes, family);
  if (const auto configuration = options.Take("CONFIGURATION")) {
    for (const Argument& entry : configuration->Entries()) {
      family.configuration.erase(std::string(entry.name()));
      if (!Removes(entry)) family.configuration.emplace(entry.name(), entry.Text());
    }
  }
}

void TakeTableOptions(OptionSet& options, TableDescriptor& table) {
  TakeAttributes(options, kTableAttributes, table);
  SetEach(options.Take("CONFIGURATION"), table);
  if (options.Take("coprocessor", "COPROCESSOR")) {
    Unsupported("Coprocessors are not supported: hblite cannot load Java");
  }
}

void RemoveAttribute(TableDescriptor& table, const std::string& key) { Remove(table, key); }

std::vector<std::string> TakeSplitKeys(OptionSet& options) {
  const auto listed = options.Take("SPLITS");
  const auto file = options.Take("SPLITS_FILE");
  const auto regions = options.Take("NUMREGIONS");
  const auto algorithm = options.Take("SPLITALGO");
  if (regions.has_value() != algorithm.has_value()) Invalid("NUMREGIONS and SPLITALGO go together");
  if (listed.has_value() + file.has_value() + regions.has_value() > 1) {
    Invalid("Give only one of SPLITS, SPLITS_FILE and NUMREGIONS");
  }
  if (file) return ReadSplitsFile(file->Text());
  if (regions) return EvenSplits(algorithm->Text(), regions->Long(2, kMaxStatementValues));
  std::vector<std::string> keys;
  if (!listed) return keys;
  for (const Argument& key : listed->List()) keys.push_back(Bytes::ToBytesBinary(key.Text()));
  return keys;
}

std::string DescribeFamily(const FamilyDescriptor& family) {
  std::vector<std::string> parts = DescribeAttributes(family.ToAttributes(), kFamilyAttributes);
  AddHash("CONFIGURATION", family.configuration, parts);
  return fmt::format("{{NAME => '{}', {}}}", Bytes::ToStringBinary(family.name),
                     fmt::join(parts, ", "));
}

std::string DescribeTable(const TableDescriptor& table) {
  const auto parts = DescribeAttributes(table.ToAttributes(), kTableAttributes);
  if (parts.empty()) return table.name;
  return fmt::format("{}, {{TABLE_ATTRIBUTES => {{{}}}}}", table.name, fmt::join(parts, ", "));
}

}  // namespace hblite::shell
