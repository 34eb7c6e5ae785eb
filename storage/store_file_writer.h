// storage/store_file_writer.h: streams sorted cells into the layout of store_file.h.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "hblite/schema.h"
#include "storage/block.h"
#include "storage/bloom.h"
#include "storage/store_file.h"

namespace hblite::storage {

// Holds one partition's index and bloom at a time. Destroyed unfinished, it removes its file.
class StoreFileWriter {
 public:
  StoreFileWriter(FilePool& pool, std::uint64_t file_number, const FamilyDescriptor& family,
                  std::int64_t now, bool is_major);
  ~StoreFileWriter();

  // `same_row` says that the cell's row is that of the one before.
  void Add(const Cell& cell, bool same_row);

  // Of the finished blocks, as stored.
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  // Makes the file and its name durable. Null, and no file, if no cell was added.
  std::shared_ptr<StoreFile> Finish();

 private:
  void FinishBlock(Shares next);
  void FinishPartition();

  FilePool& pool_;
  const Compression compression_;
  const std::size_t block_bytes_;
  FileInfo info_;
  std::optional<SstWriter> sst_;
  std::uint64_t bytes_ = 0;
  bool finished_ = false;
  BlockBuilder block_;
  BlockBuilder index_;
  BlockBuilder top_index_;
  BloomBuilder bloom_;
  std::uint64_t blocks_ = 0;  // In finished partitions.
};

}  // namespace hblite::storage
