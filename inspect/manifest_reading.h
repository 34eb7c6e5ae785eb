// inspect/manifest_reading.h: reads as much of a manifest as is left.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "inspect/file_window.h"
#include "inspect/record_walk.h"
#include "manifest/state.h"

namespace hblite::inspect {

struct ManifestStart {
  std::uint64_t format = 0;  // 0 if the first line is damaged.
  wal::Position records;     // Its file number is the generation.
};

// Throws kNewerFormat.
ManifestStart FindManifestStart(FileWindow& file);

struct ManifestPiece {
  RecordPiece piece;
  std::optional<manifest::Edit> edit{};  // For a record. One that does not decode is damage.
};

// As RecordWalk::Next. The checkpoint was synced before the file got its name, so it is never torn.
std::optional<ManifestPiece> NextOfManifest(RecordWalk& walk, const ManifestStart& start);

struct ManifestReading {
  manifest::State state{};
  std::vector<Finding> damage{};
  std::vector<Finding> notes{};
  bool is_ours = false;            // Something in it showed it to be a manifest.
  std::optional<Finding> doubt{};  // The first damage that may have cost a change.
};

// Past damage, it takes those tables, regions and snapshots that still decode, unchecked.
ManifestReading ReadManifest(FileWindow& file);

}  // namespace hblite::inspect
