// client/item.h: one read or write of a row, whether it travels alone or in a batch.
#pragma once

#include <algorithm>
#include <span>

#include "client/cluster.h"
#include "wire/data_codec.h"

namespace hblite::client {

// A Get, a mutation, or an atomic group.
struct Item {
  const Get* get = nullptr;
  std::span<const Mutation> mutations{};
  std::span<const Condition> conditions{};
  bool atomic = false;
  std::uint64_t nonce = 0;
  Outcome* outcome = nullptr;
  bool done = false;

  [[nodiscard]] std::string_view row() const {
    return get != nullptr ? get->row : mutations.front().row();
  }

  // A second try would find its own write in the condition, or delete one more version.
  [[nodiscard]] bool repeatable() const {
    const auto deletes_newest = [](const Cell& cell) {
      return cell.type == CellType::kDelete && cell.timestamp == kLatestTimestamp;
    };
    return conditions.empty() && std::ranges::none_of(mutations, [&](const Mutation& mutation) {
             return std::ranges::any_of(mutation.cells(), deletes_newest);
           });
  }

  void Fail(const Error& error) {
    *outcome = {.row = {}, .processed = false, .error = error};
    done = true;
  }
};

// Checks the item, and gives it a nonce if it needs one.
void Admit(Cluster& cluster, Item& item, bool one_row = true);

// One of the item's mutations.
void Encode(const Item& item, const Mutation& mutation, wire::Buffer& cells,
            pb::MutationProto& message);

// Gives each its outcome. As the engine does, it throws only if the table is missing or disabled
// from the start.
void RunItems(Cluster& cluster, const std::string& table, std::span<Item> all);

}  // namespace hblite::client
