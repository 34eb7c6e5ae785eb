// The fuzz targets with no fuzzer: on their seeds, on what fuzzing has found, and on mutations.
#include <gtest/gtest.h>

#include "tests/fuzz/corpus.h"
#include "tests/fuzz/fields.h"

namespace hblite::fuzz {
namespace {

class FuzzTest : public testing::TestWithParam<const Target*> {
 protected:
  static bool Accepts(const std::string& input) {
    try {
      return GetParam()->run(input);
    } catch (const std::exception& failure) {
      ADD_FAILURE() << failure.what() << '\n' << Bytes::ToStringBinary(input);
      return false;
    }
  }
};

TEST_P(FuzzTest, AcceptsItsSeeds) {
  for (const std::string& seed : GetParam()->seeds()) {
    EXPECT_TRUE(Accepts(seed)) << Bytes::ToStringBinary(seed);
  }
}

TEST_P(FuzzTest, SurvivesItsCorpus) {
  const std::vector<std::string> inputs = SavedInputs(*GetParam());
  ASSERT_FALSE(inputs.empty());
  for (const std::string& input : inputs) Accepts(input);
}

TEST_P(FuzzTest, SurvivesMutations) {
  constexpr int kInputs = 1000;
  std::mt19937 random(1);
  Mutator mutator(*GetParam(), 1, [&](std::string& bytes) {
    const std::size_t at = random() % (bytes.size() + 1);
    const std::size_t cut = random() % 4 == 0 ? random() % 3 : 1;
    bytes.replace(at, cut, 1, static_cast<char>(random() >> random() % 32));
  });
  const std::vector<std::string> seeds = GetParam()->seeds();
  int accepted = 0;
  for (int i = 0; i < kInputs; ++i) {
    std::string input = seeds[i % seeds.size()];
    if (i % 8 == 0) input = mutator.Cross(input, seeds[random() % seeds.size()]);
    for (int changes = 0; changes <= i % 3; ++changes) mutator.Mutate(input);
    accepted += Accepts(input) ? 1 : 0;
  }
  // Either extreme would mean that the mutations do not reach the parser.
  EXPECT_GT(accepted, kInputs / 50);
  EXPECT_LT(accepted, kInputs - kInputs / 50);
}

INSTANTIATE_TEST_SUITE_P(, FuzzTest, testing::ValuesIn(kTargets),
                         [](const auto& test) { return std::string(test.param->name); });

}  // namespace
}  // namespace hblite::fuzz
