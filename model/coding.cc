#include "model/coding.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "hblite/error.h"

namespace hblite {

void ThrowMalformed() {
  throw Error(ErrorCode::kCorruption, "Stored bytes pass their checksum but do not decode");
}

std::uint64_t Hash(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace hblite
