// libFuzzer's entry points. HBLITE_FUZZ_TARGET names the target. If HBLITE_FUZZ_SEEDS names a
// folder, the target's seeds and saved corpus are written there first.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "tests/fuzz/corpus.h"
#include "tests/fuzz/fields.h"

// NOLINTBEGIN(readability-identifier-naming, concurrency-mt-unsafe)
extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t max_size);

namespace {

using namespace hblite::fuzz;

const Target* target = nullptr;

void MutateBytes(std::string& bytes) {
  const std::size_t size = bytes.size();
  bytes.resize(size + 16 + size / 4);
  bytes.resize(LLVMFuzzerMutate(bytes.data(), size, bytes.size()));
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("HBLITE_FUZZ_TARGET");
  const auto* found = std::ranges::find(kTargets, name != nullptr ? name : "", &Target::name);
  if (found == kTargets.end()) {
    std::fputs("HBLITE_FUZZ_TARGET must name a target of tests/fuzz/target.h\n", stderr);
    std::exit(2);
  }
  target = *found;
  if (const char* folder = std::getenv("HBLITE_FUZZ_SEEDS")) {
    int count = 0;
    for (const auto& inputs : {target->seeds(), SavedInputs(*target)}) {
      for (const std::string& input : inputs) {
        std::ofstream(std::string(folder) + "/seed-" + std::to_string(++count)) << input;
      }
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  target->run({data, size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  std::string input(data, size);
  Mutator(*target, seed, MutateBytes).Mutate(input);
  return input.copy(data, max_size);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const char* first, std::size_t first_size,
                                                 const char* second, std::size_t second_size,
                                                 char* out, std::size_t max_size, unsigned seed) {
  return Mutator(*target, seed, MutateBytes)
      .Cross({first, first_size}, {second, second_size})
      .copy(out, max_size);
}
// NOLINTEND(readability-identifier-naming, concurrency-mt-unsafe)
