// api/embedded/batch.h: each kind of call on a table, in terms of Writer and ReadOneRow.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "hblite/mutation.h"
#include "master/database.h"

namespace hblite::api {

Row GetRow(master::Database& database, std::string_view table, const Get& get);

// One atomic write, if the conditions hold. With `one_row` all must be on the same row; without, in
// the same region.
Outcome MutateAtomically(master::Database& database, std::string_view table,
                         std::span<const Mutation> mutations, std::span<const Condition> conditions,
                         bool one_row);

// Puts and Deletes on any rows. All are checked before any is written.
void MutateEach(master::Database& database, std::string_view table,
                std::span<const Mutation* const> mutations);

std::vector<Outcome> RunBatch(master::Database& database, std::string_view table,
                              std::span<const Action> actions);

}  // namespace hblite::api
