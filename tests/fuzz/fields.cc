#include "tests/fuzz/fields.h"

#include <algorithm>
#include <optional>
#include <span>

#include "model/coding.h"

namespace hblite::fuzz {
namespace {

constexpr std::uint64_t kSizedType = 2;

// Throws nothing, unlike our decoders: most inputs end in bad bytes, and exceptions are slow.
std::optional<std::uint64_t> TakeVarint(std::string_view& rest) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(rest.front());
    rest.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

std::optional<Field> TakeField(std::string_view& rest) {
  const std::uint64_t tag = TakeVarint(rest).value_or(0);
  const std::optional<std::uint64_t> value = TakeVarint(rest);
  if (tag < 8 || !value) return std::nullopt;
  if (tag % 8 == 0) return Field{.number = tag / 8, .is_integer = true, .integer = *value};
  if (tag % 8 != kSizedType || *value > rest.size()) return std::nullopt;
  Field field{.number = tag / 8, .bytes = std::string(rest.substr(0, *value))};
  rest.remove_prefix(*value);
  return field;
}

std::string Join(std::span<const Field> fields) {
  std::string input;
  for (const Field& field : fields) {
    input += field.number == 0  ? field.bytes
             : field.is_integer ? Integer(field.number, field.integer)
                                : Sized(field.number, field.bytes);
  }
  return input;
}

}  // namespace

std::vector<Field> FieldsOf(std::string_view input) {
  std::vector<Field> fields;
  while (!input.empty()) {
    const std::string_view rest = input;
    std::optional<Field> field = TakeField(input);
    if (!field) input = {};
    fields.push_back(field ? *std::move(field) : Field{.bytes = std::string(rest)});
  }
  return fields;
}

Field Find(std::string_view input, std::uint64_t number) {
  while (std::optional<Field> field = TakeField(input)) {
    if (field->number == number) return *std::move(field);
  }
  return {};
}

std::string Varint(std::uint64_t value) {
  std::array<char, kMaxVarintBytes> bytes{};
  return {bytes.data(), WriteVarint(bytes.data(), value)};
}

std::string Sized(std::uint64_t number, std::string_view bytes) {
  return (Varint(number * 8 + kSizedType) + Varint(bytes.size())).append(bytes);
}

std::string Integer(std::uint64_t number, std::uint64_t value) {
  return Varint(number * 8) + Varint(value);
}

void Mutator::Mutate(std::string& input) {
  std::vector<Field> fields = takes_fields_ ? FieldsOf(input) : std::vector<Field>();
  if (fields.empty() || fields.back().number == 0 || Below(32) == 0) return mutate_bytes_(input);
  MutateField(fields);
  input = Join(fields);
}

void Mutator::MutateField(std::vector<Field>& fields) {
  const auto chosen = fields.begin() + static_cast<std::ptrdiff_t>(Below(fields.size()));
  switch (Below(24)) {
    case 0:
      fields.erase(chosen);
      break;
    case 1:
      fields.push_back(Field(*chosen));
      break;
    case 2:
      std::swap(*chosen, fields[Below(fields.size())]);
      break;
    case 3:
      fields.push_back({.number = 1 + Below(25), .is_integer = true, .integer = NearOrExtreme(0)});
      break;
    default:
      if (chosen->is_integer) {
        chosen->integer = NearOrExtreme(chosen->integer);
      } else {
        Mutate(chosen->bytes);
      }
  }
}

std::uint64_t Mutator::NearOrExtreme(std::uint64_t value) {
  const std::array<std::uint64_t, 6> bases = {value,      2,          1ULL << 31,
                                              1ULL << 32, 1ULL << 63, 1ULL << Below(64)};
  return bases[Below(bases.size())] + Below(7) - 3;
}

std::string Mutator::Cross(std::string_view first, std::string_view second) {
  if (!takes_fields_) {
    std::string start(first.substr(0, Below(first.size() + 1)));
    return start.append(second.substr(Below(second.size() + 1)));
  }
  const std::vector<Field> start = FieldsOf(first);
  const std::vector<Field> end = FieldsOf(second);
  const std::string joined = Join(std::span(start).first(Below(start.size() + 1)));
  return joined + Join(std::span(end).subspan(Below(end.size() + 1)));
}

}  // namespace hblite::fuzz
