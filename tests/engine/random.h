// tests/engine/random.h: seeded choices.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

namespace hblite::test {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::size_t Below(std::size_t bound) { return engine_() % bound; }
  int Between(int low, int high) { return low + static_cast<int>(Below(high - low + 1)); }
  bool OneIn(std::size_t odds) { return Below(odds) == 0; }

  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }
  template <typename T>
  const T& Pick(const std::vector<T>& choices) {
    return choices[Below(choices.size())];
  }

  // No codec shrinks these.
  std::string Noise(std::size_t size) {
    std::string bytes(size, '\0');
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < size; ++i, bits >>= 8) {
      if (i % 8 == 0) bits = engine_();
      bytes[i] = static_cast<char>(bits);
    }
    return bytes;
  }

 private:
  std::mt19937_64 engine_;
};

// The `index`th seed of this run. Each value of HBLITE_SEED gives a run other seeds.
inline std::uint64_t Seed(std::uint64_t index) {
  const char* run = std::getenv("HBLITE_SEED");
  return (run == nullptr ? 0 : std::stoull(run)) * 1'000'000 + index;
}

}  // namespace hblite::test
