// cli/transfer/formats.h: the reader and the writer of each format.
#pragma once

#include <memory>

#include "cli/transfer/batch.h"
#include "hblite/connection.h"

namespace hblite::transfer {

// The arguments must outlive the reader. JSON Lines fills in a `target` that has no table.
std::unique_ptr<Reader> NewCsvReader(Input& input, const Options& options, const Target& target);
std::unique_ptr<Reader> NewJsonReader(Input& input, const Options& options, Target& target);

inline constexpr int kJsonVersion = 1;

// Writers gather about this much for each call of Output::Write.
inline constexpr std::size_t kWriteBytes = 256 << 10;

// Cells of a wide row that a scan holds at once.
inline constexpr int kScanBatchCells = 100;

Summary WriteCsv(const Connection& db, Scan scan, const Options& options, const Output& output);
Summary WriteJson(const Connection& db, Scan scan, const Options& options, const Output& output);

}  // namespace hblite::transfer
