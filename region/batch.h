// region/batch.h: each kind of call on a table, in terms of Writer and ReadOneRow.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "hblite/mutation.h"
#include "region/database.h"

namespace hblite::region {

Row GetRow(Database& database, std::string_view table, const Get& get);

// One atomic write, if the conditions hold. With `one_row` all must be on the same row; without, in
// the same region.
Outcome MutateAtomically(Database& database, std::string_view table,
                         std::span<const Mutation> mutations, std::span<const Condition> conditions,
                         bool one_row);

// Puts and Deletes on any rows. All are checked before any is written.
void MutateEach(Database& database, std::string_view table,
                std::span<const Mutation* const> mutations);

std::vector<Outcome> RunBatch(Database& database, std::string_view table,
                              std::span<const Action> actions);

}  // namespace hblite::region
