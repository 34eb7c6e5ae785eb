// io/read_ahead.h: turns a run of small consecutive reads into few large ones.
#pragma once

#include <cstddef>
#include <memory>

#include "hblite/file_system.h"

namespace hblite::io {

inline constexpr std::size_t kReadAheadBytes = 64 << 10;

// For a file that no longer changes. It takes its one buffer when a run is first seen.
std::unique_ptr<ReadableFile> WithReadAhead(std::unique_ptr<ReadableFile> file);

}  // namespace hblite::io
