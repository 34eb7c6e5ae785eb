// tests/fuzz/fields.h: inputs of several parts, and mutations that keep them in one piece.
//
// Such an input is in protobuf's wire format, with no schema. A harness takes its messages, records
// or blocks from the fields, and adds the lengths and checksums that a mutation would have broken.
// RPC's messages and the manifest's edits are in that format too, so they get mutated at any depth.
#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tests/fuzz/target.h"

namespace hblite::fuzz {

struct Field {
  std::uint64_t number = 0;  // 0 for the rest of an input, from where it stops being fields.
  bool is_integer = false;
  std::uint64_t integer = 0;
  std::string bytes{};
};

std::vector<Field> FieldsOf(std::string_view input);

// The first field of that number; an empty one if there is none.
Field Find(std::string_view input, std::uint64_t number);

std::string Varint(std::uint64_t value);
std::string Sized(std::uint64_t number, std::string_view bytes);
std::string Integer(std::uint64_t number, std::uint64_t value);

class Mutator {
 public:
  using MutateBytes = std::function<void(std::string&)>;

  Mutator(const Target& target, std::uint32_t seed, MutateBytes mutate_bytes)
      : takes_fields_(target.takes_fields), random_(seed), mutate_bytes_(std::move(mutate_bytes)) {}

  void Mutate(std::string& input);

  // A start of one, and an end of the other.
  std::string Cross(std::string_view first, std::string_view second);

 private:
  void MutateField(std::vector<Field>& fields);
  std::uint64_t NearOrExtreme(std::uint64_t value);
  std::size_t Below(std::size_t bound) { return random_() % bound; }

  bool takes_fields_;
  std::minstd_rand random_;
  MutateBytes mutate_bytes_;
};

}  // namespace hblite::fuzz
