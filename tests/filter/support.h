// tests/filter/support.h: what the tests of filters share.
#pragma once

#include <random>
#include <string>
#include <string_view>

#include "hblite/error.h"

namespace hblite::test {

// The message of the Error that `call` throws with `code`, or else what happened instead.
template <typename Call>
std::string MessageOf(ErrorCode code, const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.code() == code ? error.what() : "(another code)";
  }
  return "(no error)";
}

// `text` after a few random cuts, copies and changed bytes.
inline std::string Mutate(std::string text, std::mt19937& random) {
  for (auto edits = 1 + random() % 3; edits > 0 && !text.empty(); --edits) {
    const std::size_t at = random() % text.size();
    const std::size_t size = 1 + random() % 6;
    switch (random() % 3) {
      case 0:
        text.erase(at, size);
        break;
      case 1:
        text.insert(at, text.substr(random() % text.size(), size));
        break;
      default:
        text[at] = static_cast<char>(random());
    }
  }
  return text;
}

}  // namespace hblite::test
