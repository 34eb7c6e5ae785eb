#include "tests/engine/generator.h"

#include <algorithm>
#include <set>

namespace hblite::test {
namespace {

class EvenValueFilter : public Filter {
 public:
  [[nodiscard]] std::unique_ptr<Filter> Clone() const override {
    return std::make_unique<EvenValueFilter>();
  }
  Code FilterCell(const Cell& cell) override {
    return cell.value.empty() || cell.value.back() % 2 == 0 ? Code::kInclude : Code::kSkip;
  }
};

}  // namespace

Generator::Generator(Random& random, const Shape& shape, const std::int64_t& now)
    : random_(random),
      shape_(shape),
      now_(now),
      families_({"f", "ff", "g"}),
      rows_(NewKeys(shape.rows, 1)),
      qualifiers_(NewKeys(shape.qualifiers, 0)) {
  families_.resize(random_.Between(1, 3));
}

// A small alphabet makes keys that are prefixes of each other, and that trip signed comparisons.
std::vector<std::string> Generator::NewKeys(int count, std::size_t min_bytes) {
  const std::string prefix = random_.Noise(shape_.key_bytes);
  std::set<std::string> keys;
  while (std::ssize(keys) < count) {
    std::string key =
        prefix.substr(0, random_.OneIn(4) ? random_.Below(prefix.size() + 1) : prefix.size());
    for (std::size_t n = random_.Below(count < 100 ? 4 : 10); n > 0; --n) {
      key += random_.Pick({'\0', 'a', 'b', '\x80', '\xFF'});
    }
    if (key.size() >= min_bytes) keys.insert(key);
  }
  return {keys.begin(), keys.end()};
}

TableDescriptor Generator::NewSchema() {
  TableDescriptor table{.name = "t"};
  for (const std::string& name : families_) {
    FamilyDescriptor family{.name = name, .max_versions = random_.Pick({1, 1, 2, 3, 100})};
    if (random_.OneIn(shape_.rows < 100 ? 2 : 6)) family.ttl_seconds = random_.Pick({1, 2, 10});
    if (random_.OneIn(3))
      family.min_versions = std::min(random_.Between(1, 2), family.max_versions);
    if (random_.OneIn(3)) family.Set("KEEP_DELETED_CELLS", random_.Pick({"TRUE", "TTL"}));
    family.compression = static_cast<Compression>(random_.Below(8));
    family.bloom = static_cast<BloomType>(random_.Below(4));
    family.Set("RowPrefixBloomFilter.prefix_length", random_.Pick({"1", "2", "10"}));
    family.Set("BLOCKSIZE", random_.Pick({"1024", "65536", "65536"}));
    table.families.push_back(family);
  }
  return table;
}

std::vector<std::string> Generator::NewSplits() {
  std::set<std::string> splits;
  for (int n = random_.Pick({0, 0, 1, 3}); n > 0; --n) splits.insert(NewBound());
  return {splits.begin(), splits.end()};
}

std::string Generator::NewBound() {
  std::string bound = AnyRow();
  if (random_.OneIn(4)) bound += random_.Pick({'\0', '\xFF'});
  if (random_.OneIn(4) && bound.size() > 1) bound.pop_back();
  return bound;
}

std::string Generator::NewValue() {
  if (random_.OneIn(20)) return "";
  if (random_.OneIn(2)) return Bytes::FromLong(random_.Between(-3, 3));
  const std::size_t size = 1 + random_.Below(shape_.value_bytes);
  return random_.OneIn(2) ? random_.Noise(size) : std::string(size, random_.Pick({'x', 'y'}));
}

std::int64_t Generator::NewTimestamp() {
  if (random_.OneIn(20)) return random_.Between(0, 2);
  return (now_ / kStepMillis + random_.Between(-6, 1)) * kStepMillis + (random_.OneIn(8) ? 1 : 0);
}

std::int64_t Generator::NewTimestampOrLatest() {
  return random_.OneIn(3) ? kLatestTimestamp : NewTimestamp();
}

TimeRange Generator::NewRange() {
  const std::int64_t a = random_.OneIn(3) ? 0 : NewTimestamp();
  const std::int64_t b = NewTimestampOrLatest();
  return {std::min(a, b), std::max(a, b)};
}

Put Generator::NewPut(const std::string& row) {
  Put put(row, NewTimestampOrLatest());
  for (int n = random_.Between(1, shape_.cells_per_put); n > 0; --n) {
    const std::int64_t timestamp = random_.OneIn(3) ? NewTimestamp() : put.timestamp();
    put.Add(AnyFamily(), AnyQualifier(), timestamp, NewValue());
  }
  if (random_.OneIn(8)) put.WithTtl(random_.Between(0, 8) * kStepMillis);
  return put;
}

Delete Generator::NewDelete(const std::string& row) {
  Delete deletion(row, NewTimestampOrLatest());
  for (int n = random_.Pick({0, 1, 1, 1, 1, 1, 2, 3}); n > 0; --n) {
    const int kind = random_.Between(0, 9);
    if (kind < 5) {
      deletion.AddColumn(AnyFamily(), AnyQualifier(), NewTimestampOrLatest());
    } else if (kind < 8) {
      deletion.AddColumns(AnyFamily(), AnyQualifier(), NewTimestampOrLatest());
    } else if (kind < 9) {
      deletion.AddFamilyVersion(AnyFamily(), NewTimestamp());
    } else {
      deletion.AddFamily(AnyFamily(), NewTimestampOrLatest());
    }
  }
  return deletion;
}

Mutation Generator::NewMutation(const std::string& row) {
  const int kind = random_.Between(0, 9);
  if (kind < 6) return NewPut(row);
  if (kind < 8) return NewDelete(row);
  Mutation delta(kind == 8 ? Mutation::Kind::kIncrement : Mutation::Kind::kAppend, row);
  for (int n = random_.Pick({1, 1, 2}); n > 0; --n) {
    const std::string value = kind == 8 ? random_.Noise(8) : random_.Noise(random_.Below(3));
    delta.AddCell({.family = AnyFamily(),
                   .qualifier = AnyQualifier(),
                   .value = value,
                   .timestamp = random_.OneIn(5) ? NewTimestamp() : kLatestTimestamp});
  }
  if (random_.OneIn(5)) delta.time_range = NewRange();
  if (random_.OneIn(8)) delta.ttl_ms = random_.Between(0, 8) * kStepMillis;
  return delta;
}

std::vector<Mutation> Generator::NewGroup(const std::string& row) {
  std::vector<Mutation> group;
  for (int n = random_.Between(1, 3); n > 0; --n) group.push_back(NewMutation(row));
  return group;
}

Condition Generator::NewCondition(const std::string& row) {
  Condition condition =
      Condition::IfEquals(row, AnyFamily(), AnyQualifier(), random_.OneIn(3) ? "" : NewValue());
  condition.op = static_cast<CompareOp>(random_.Below(6));
  if (random_.OneIn(5)) condition = Condition::IfMatches(row, EvenValueFilter());
  if (random_.OneIn(5)) condition.time_range = NewRange();
  return condition;
}

void Generator::FillQuery(Query& query, bool may_name_columns) {
  for (int n = random_.Pick({0, 0, 0, 1, 2, 4}); n > 0; --n) {
    if (may_name_columns && !random_.OneIn(4)) {
      query.columns.AddColumn(AnyFamily(), AnyQualifier());
    } else {
      query.columns.AddFamily(AnyFamily());
    }
  }
  query.max_versions = random_.Pick({1, 1, 2, kAllVersions});
  if (random_.OneIn(4)) query.time_range = NewRange();
  if (random_.OneIn(8)) query.family_time_ranges.emplace_back(AnyFamily(), NewRange());
  if (random_.OneIn(6)) query.filter = std::make_shared<EvenValueFilter>();
  if (random_.OneIn(8)) query.store_offset = random_.Between(1, 3);
  if (random_.OneIn(8)) query.store_limit = random_.Between(1, 3);
  query.cache_blocks = !random_.OneIn(8);
  query.load_families_on_demand = random_.OneIn(2);
  query.read_uncommitted = random_.OneIn(8);
}

Get Generator::NewGet() {
  Get get(random_.OneIn(8) ? NewBound() : AnyRow());
  FillQuery(get, true);
  return get;
}

Scan Generator::NewScan() {
  Scan scan;
  scan.Raw(random_.OneIn(5)).Reversed(random_.OneIn(3));
  FillQuery(scan, !scan.raw);
  if (random_.OneIn(2)) scan.WithStartRow(NewBound(), random_.OneIn(2));
  if (random_.OneIn(2)) scan.WithStopRow(NewBound(), random_.OneIn(2));
  if (random_.OneIn(10)) scan.WithPrefix(NewBound());
  if (random_.OneIn(4) || shape_.rows >= 100) scan.WithLimit(random_.Pick({1, 2, 5, 30}));
  if (random_.OneIn(5)) scan.WithBatch(random_.Between(1, 4));
  return scan;
}

}  // namespace hblite::test
