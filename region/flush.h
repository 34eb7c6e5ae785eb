// region/flush.h: one flush of one region: memstores out, store files in.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "region/region.h"
#include "region/services.h"

namespace hblite::region {

// Which of a region's stores to act on, by index. Empty means all.
using StoreSet = std::vector<std::size_t>;

// Writes the memstores of `store`, the region's `index`th, as one file. Null if no cell is kept.
std::shared_ptr<storage::StoreFile> WriteMemstores(Services& services, const Region& region,
                                                   std::size_t index, storage::Store store,
                                                   storage::FilePool& pool, bool keep_all = false);

// Its steps are called in order, by a holder of the region's flush lock. If one fails, the
// memstores stay frozen and readable, and the next flush takes them along.
class Flush {
 public:
  // Freezes the memstores. Writers carry on into new ones.
  Flush(Services& services, std::shared_ptr<Region> flushed, const StoreSet& chosen);
  Flush(const Flush&) = delete;
  Flush& operator=(const Flush&) = delete;

  // Removes the files, unless Keep was called.
  ~Flush();

  [[nodiscard]] Region& region() const { return *region_; }
  [[nodiscard]] bool empty() const { return outputs_.empty(); }

  // The last write that it covers.
  [[nodiscard]] std::uint64_t sequence() const { return sequence_; }

  // The memory that it froze, and that of all the memstores which it writes.
  [[nodiscard]] std::size_t frozen_bytes() const { return frozen_bytes_; }
  [[nodiscard]] std::size_t memstore_bytes() const { return memstore_bytes_; }

  // With `keep_all` no cell is dropped, so the change feed need not hear of it.
  void WriteFiles(bool keep_all = false);
  [[nodiscard]] std::uint64_t file_bytes() const { return file_bytes_; }

  // Before the manifest hears of them: from then on only it can tell if they are needed.
  void Keep() { kept_ = true; }

  // Puts the files in the place of the memstores.
  void ApplyTo(Stores& stores) const;

 private:
  struct Output {
    std::size_t store;
    storage::Store input;
    std::shared_ptr<storage::StoreFile> file;
  };

  Services& services_;
  const std::shared_ptr<Region> region_;
  std::uint64_t sequence_ = 0;
  std::size_t frozen_bytes_ = 0;
  std::size_t memstore_bytes_ = 0;
  std::uint64_t file_bytes_ = 0;
  std::vector<Output> outputs_;
  bool kept_ = false;
};

}  // namespace hblite::region
