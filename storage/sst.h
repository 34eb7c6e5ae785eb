// storage/sst.h: all that RocksDB does for us. It keeps numbered entries in a file, compresses
// them, checksums them and finds them again. It sees our FileSystem and never the real one.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "hblite/file_system.h"
#include "hblite/schema.h"
#include "storage/file_info.h"
#include "storage/shared_bytes.h"

namespace hblite::storage {

class SstEnvironment {
 public:
  explicit SstEnvironment(FileSystem& file_system);
  ~SstEnvironment();

 private:
  friend class SstWriter;
  friend class SstReader;
  struct State;
  std::unique_ptr<State> state_;
};

class SstWriter {
 public:
  SstWriter(const SstEnvironment& environment, const std::string& path, Compression compression);
  ~SstWriter();

  // Entry numbers must ascend.
  void Add(std::uint32_t entry, std::string_view bytes);

  // Syncs the file, which must have an entry.
  SstIdentity Finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Thread-safe. Damage throws kCorruption naming the file.
class SstReader {
 public:
  SstReader(const SstEnvironment& environment, const std::string& path, SstIdentity identity);
  ~SstReader();

  [[nodiscard]] SharedBytes Read(std::uint32_t entry) const;

  // An estimate, most of which is RocksDB's index of the entries.
  [[nodiscard]] std::size_t memory_bytes() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hblite::storage
