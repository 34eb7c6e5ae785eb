// storage/read_observer.h: what a read tells `explain` as it goes. Other reads have no observer.
#pragma once

#include <cstddef>
#include <cstdint>

#include "hblite/schema.h"
#include "storage/visibility.h"

namespace hblite::storage {

struct RowBounds;
struct Store;
class StoreFile;

enum class Skip : std::uint8_t { kTimes, kRows, kBloom, kNothingThere };

class ReadObserver {
 public:
  virtual ~ReadObserver() = default;

  virtual void Entering(const RegionInfo& region) = 0;
  virtual void Opening(const Store& store, const RowBounds& bounds, const VisibilityRules& rules,
                       std::uint64_t read_point) = 0;

  // `source` is a Memstore or FilePart of the store being opened. Its first reason counts.
  virtual void Skipped(const void* source, Skip why) = 0;
  virtual void Loaded(const StoreFile& file, std::uint32_t entry, std::size_t bytes,
                      bool cached) = 0;
  virtual void Judged(const Cell& cell, Reason reason) = 0;
};

}  // namespace hblite::storage
