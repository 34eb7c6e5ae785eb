// bench/scale/parts.h: each part prints Markdown tables, and throws if an answer is wrong.
#pragma once

#include <cstddef>

namespace hblite::bench {

// Gigabytes of rows in a small memory budget, beside RocksDB.
void RunVolume(std::size_t memory_bytes);

// A very wide row, a cell with very many versions, and a long run of deleted rows.
void RunExtremes(std::size_t memory_bytes);

// Thousands of tables and regions, with few file descriptors.
void RunTables(std::size_t memory_bytes);

// Filters, conditional writes, large requests and administration, on a small and a large table.
void RunFeatures(std::size_t memory_bytes);

}  // namespace hblite::bench
