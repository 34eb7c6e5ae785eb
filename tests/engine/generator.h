// tests/engine/generator.h: random schemas, writes and reads for the model test.
#pragma once

#include <string>
#include <vector>

#include "hblite/hblite.h"
#include "tests/engine/random.h"

namespace hblite::test {

// How much there is to choose from. The less, the more collides.
struct Shape {
  int rows;
  int qualifiers;
  std::size_t key_bytes;  // Keys share a prefix of up to this length.
  int cells_per_put;      // At most.
  std::size_t value_bytes;
};

class Generator {
 public:
  // Timestamps cluster on this grid around `now`, as do the ends of TTLs.
  static constexpr std::int64_t kStepMillis = 250;

  Generator(Random& random, const Shape& shape, const std::int64_t& now);

  // Always the same family names.
  TableDescriptor NewSchema();
  std::vector<std::string> NewSplits();

  const std::string& AnyRow() { return random_.Pick(rows_); }
  std::string NewBound();
  Put NewPut(const std::string& row);
  Delete NewDelete(const std::string& row);
  Mutation NewMutation(const std::string& row);
  std::vector<Mutation> NewGroup(const std::string& row);
  Condition NewCondition(const std::string& row);
  Get NewGet();
  Scan NewScan();

 private:
  std::vector<std::string> NewKeys(int count, std::size_t min_bytes);
  const std::string& AnyFamily() { return random_.Pick(families_); }
  const std::string& AnyQualifier() { return random_.Pick(qualifiers_); }
  std::string NewValue();
  std::int64_t NewTimestamp();
  std::int64_t NewTimestampOrLatest();
  TimeRange NewRange();
  void FillQuery(Query& query, bool may_name_columns);

  Random& random_;
  Shape shape_;
  const std::int64_t& now_;
  std::vector<std::string> families_;
  std::vector<std::string> rows_;
  std::vector<std::string> qualifiers_;
};

}  // namespace hblite::test
