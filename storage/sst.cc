#include "storage/sst.h"

#include <fmt/core.h>
#include <rocksdb/env.h>
#include <rocksdb/file_system.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "hblite/bytes.h"
#include "io/read_ahead.h"
#include "model/coding.h"

namespace hblite::storage {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

// A global that holds a connection is destroyed after RocksDB's own globals. From then on no
// file is read or written, and the log keeps what it has.
std::atomic<bool> exiting = false;

void RefuseIfExiting() {
  if (!exiting.load(std::memory_order_relaxed)) return;
  throw Error(ErrorCode::kClosed,
              "The process is exiting, so store files can no longer be used. Logged writes are "
              "safe. To flush the others, close the connection before main returns");
}

// No exception may pass through RocksDB, so ours become statuses here and exceptions again in
// Check.
IOStatus Guarded(const auto& operation) {
  try {
    operation();
    return IOStatus::OK();
  } catch (const Error& error) {
    return error.code() == ErrorCode::kNoSpace ? IOStatus::NoSpace(error.what())
                                               : IOStatus::IOError(error.what());
  } catch (const std::exception& error) {
    return IOStatus::IOError(error.what());
  }
}

void Check(const rocksdb::Status& status, const std::string& path) {
  if (status.ok()) return;
  const ErrorCode code = status.IsNoSpace()   ? ErrorCode::kNoSpace
                         : status.IsIOError() ? ErrorCode::kIo
                                              : ErrorCode::kCorruption;
  throw Error(code, fmt::format("Store file {}: {}", path, status.ToString()));
}

// Each adapter shows RocksDB one SST of a file as if that were all of it.
class WritableAdapter final : public rocksdb::FSWritableFile {
 public:
  WritableAdapter(const io::Folder& folder, WritableFile& file) : folder_(folder), file_(file) {}

  using FSWritableFile::Append;
  IOStatus Append(const rocksdb::Slice& data, const IOOptions&, IODebugContext*) override {
    size_ += data.size();
    return Guarded([&] { file_.Append(data.ToStringView()); });
  }
  IOStatus Sync(const IOOptions&, IODebugContext*) override {
    return Guarded([&] { folder_.Sync(file_); });
  }
  IOStatus Flush(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
  IOStatus Close(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
  std::uint64_t GetFileSize(const IOOptions&, IODebugContext*) override { return size_; }

 private:
  const io::Folder& folder_;
  WritableFile& file_;
  std::uint64_t size_ = 0;
};

class ReadableAdapter final : public rocksdb::FSRandomAccessFile {
 public:
  ReadableAdapter(const ReadableFile& file, std::uint64_t start) : file_(file), start_(start) {}

  IOStatus Read(std::uint64_t offset, std::size_t size, const IOOptions&, rocksdb::Slice* result,
                char* scratch, IODebugContext*) const override {
    *result = {};
    return Guarded([&] { *result = {scratch, file_.Read(start_ + offset, {scratch, size})}; });
  }

  // The file reads ahead already. Declining would make RocksDB keep buffers of its own.
  IOStatus Prefetch(std::uint64_t, std::size_t, const IOOptions&, IODebugContext*) override {
    return IOStatus::OK();
  }

 private:
  const ReadableFile& file_;
  const std::uint64_t start_;
};

// SstFileWriter and SstFileReader make only these calls.
class OneFile final : public rocksdb::FileSystemWrapper {
 public:
  OneFile(const io::Folder& folder, const std::string& path)
      : FileSystemWrapper(Default()),
        folder_(&folder),
        writable_(folder.file_system().Create(path)) {}
  OneFile(std::unique_ptr<ReadableFile> file, std::uint64_t start, std::uint64_t end)
      : FileSystemWrapper(Default()), readable_(std::move(file)), start_(start), end_(end) {}

  [[nodiscard]] const char* Name() const override { return "hblite"; }

  IOStatus NewWritableFile(const std::string&, const rocksdb::FileOptions&,
                           std::unique_ptr<rocksdb::FSWritableFile>* file,
                           IODebugContext*) override {
    return Guarded([&] { *file = std::make_unique<WritableAdapter>(*folder_, *writable_); });
  }
  IOStatus NewRandomAccessFile(const std::string&, const rocksdb::FileOptions&,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                               IODebugContext*) override {
    return Guarded([&] { *file = std::make_unique<ReadableAdapter>(*readable_, start_); });
  }
  IOStatus GetFileSize(const std::string&, const IOOptions&, std::uint64_t* size,
                       IODebugContext*) override {
    *size = end_ - start_;
    return IOStatus::OK();
  }

  // Whoever made a file removes it if it fails.
  IOStatus DeleteFile(const std::string&, const IOOptions&, IODebugContext*) override {
    return IOStatus::OK();
  }

 private:
  const io::Folder* folder_ = nullptr;
  std::unique_ptr<WritableFile> writable_;
  std::unique_ptr<ReadableFile> readable_;
  std::uint64_t start_ = 0;
  std::uint64_t end_ = 0;
};

template <typename... Arguments>
std::unique_ptr<rocksdb::Env> EnvWith(Arguments&&... one_file) {
  RefuseIfExiting();
  return rocksdb::NewCompositeEnv(std::make_shared<OneFile>(std::forward<Arguments>(one_file)...));
}

rocksdb::CompressionType CodecFor(Compression compression) {
  switch (compression) {
    case Compression::kNone:
      break;
    case Compression::kSnappy:
      return rocksdb::kSnappyCompression;
    case Compression::kLz4:
    case Compression::kLzo:
      return rocksdb::kLZ4Compression;
    case Compression::kGz:
    case Compression::kBzip2:
      return rocksdb::kZlibCompression;
    case Compression::kZstd:
    case Compression::kBrotli:
      return rocksdb::kZSTD;
  }
  return rocksdb::kNoCompression;
}

std::string KeyOf(std::uint32_t entry) { return Bytes::FromInt(static_cast<std::int32_t>(entry)); }

}  // namespace

// Takes in the properties too: RocksDB parses those before it checks them, and may then abort.
std::uint64_t HashOfFooter(const ReadableFile& file, std::uint64_t end) {
  std::array<char, 4096> tail{};
  file.Read(end - std::min<std::uint64_t>(end, tail.size()), tail);
  return Hash({tail.data(), tail.size()});
}

struct SstOptions::State {
  rocksdb::Options shared;

  [[nodiscard]] rocksdb::Options On(rocksdb::Env& env) const {
    rocksdb::Options options = shared;
    options.env = &env;
    return options;
  }
};

SstOptions::SstOptions() : state_(new State) {
  rocksdb::BlockBasedTableOptions table;
  table.format_version = 5;  // Old and new releases of RocksDB all read this one.
  table.block_size = 1;      // Each entry is read, checked and decompressed alone.
  table.checksum = rocksdb::kXXH3;
  table.index_block_restart_interval = 16;
  table.no_block_cache = true;
  state_->shared.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  state_->shared.db_host_id.clear();  // The same writes give the same bytes on any machine.
  // RocksDB's globals exist by now, so this runs before they are destroyed.
  [[maybe_unused]] static const int kOnce = std::atexit([] { exiting = true; });
}

SstOptions::~SstOptions() = default;

struct SstWriter::State {
  const io::Folder folder;
  FileInfo& info;
  std::string path;
  std::unique_ptr<rocksdb::Env> env = EnvWith(folder, path);
  std::optional<rocksdb::SstFileWriter> writer{};
  std::uint32_t entries = 0;  // In this SST.
  std::uint32_t last_entry = 0;
};

SstWriter::SstWriter(const SstOptions& options, const io::Folder& folder, FileInfo& info,
                     Compression compression)
    : state_(new State{folder, info, folder.PathOf(io::StoreFileName(info.number))}) {
  rocksdb::Options own = options.state_->On(*state_->env);
  own.compression = CodecFor(compression);
  rocksdb::EnvOptions file_options;
  file_options.use_mmap_writes = false;
  file_options.writable_file_max_buffer_size = 256 << 10;
  state_->writer.emplace(file_options, own, nullptr, /*invalidate_page_cache=*/false);
}

SstWriter::~SstWriter() = default;

void SstWriter::Add(std::uint32_t entry, std::string_view bytes) {
  RefuseIfExiting();
  if (state_->entries == kMaxEntriesPerSst) {
    Finish();
    state_->info.earlier_ssts.push_back({state_->last_entry, state_->info.identity});
    state_->entries = 0;
  }
  if (state_->entries++ == 0) Check(state_->writer->Open(state_->path), state_->path);
  Check(state_->writer->Put(KeyOf(entry), bytes), state_->path);
  state_->last_entry = entry;
}

std::uint64_t SstWriter::bytes() const {
  return state_->info.identity.bytes + state_->writer->FileSize();
}

void SstWriter::Finish() {
  Check(state_->writer->Finish(), state_->path);
  RefuseIfExiting();
  const std::unique_ptr<ReadableFile> file = state_->folder.file_system().Open(state_->path);
  const std::uint64_t size = file->Size();
  state_->info.identity = {size, HashOfFooter(*file, size)};
}

// An iterator is slow to make, and slow to use on another core than last time. So a reader keeps
// one for each of a few threads, still on the entry that it last read.
struct SstReader::State {
  using Iterator = std::unique_ptr<rocksdb::Iterator>;
  static constexpr std::size_t kMaxSpareBytes = 13 << 10;
  static constexpr std::size_t kMaxSpares = 3;

  struct Spare {
    std::thread::id thread;
    Iterator entries;
  };

  Iterator TakeSpare() {
    const std::lock_guard lock(mutex);
    if (spares.empty()) return nullptr;
    const auto own = std::ranges::find(spares, std::this_thread::get_id(), &Spare::thread);
    if (own != spares.end()) std::swap(*own, spares.back());
    Iterator entries = std::move(spares.back().entries);
    spares.pop_back();
    return entries;
  }

  void KeepSpare(Iterator entries) {
    if (entries->value().size() > kMaxSpareBytes) return;
    const std::lock_guard lock(mutex);
    if (spares.size() < kMaxSpares)
      spares.push_back({std::this_thread::get_id(), std::move(entries)});
  }

  std::string path;
  std::unique_ptr<rocksdb::Env> env{};
  std::optional<rocksdb::SstFileReader> reader{};
  std::size_t memory_bytes = 0;
  std::mutex mutex{};
  std::vector<Spare> spares{};
};

SstReader::SstReader(const SstOptions& options, const io::Folder& folder, const FileInfo& info,
                     std::size_t sst)
    : state_(new State{folder.PathOf(io::StoreFileName(info.number))}) {
  const std::string& path = state_->path;
  const std::vector<EarlierSst>& earlier = info.earlier_ssts;
  const auto [end, footer_hash] = sst < earlier.size() ? earlier[sst].identity : info.identity;
  std::unique_ptr<ReadableFile> file = folder.file_system().Open(path);
  if (const std::uint64_t size = file->Size(); size != info.identity.bytes) {
    throw Error(ErrorCode::kCorruption,
                fmt::format("Store file {} should end at offset {}, but ends at {}", path,
                            info.identity.bytes, size));
  }
  if (HashOfFooter(*file, end) != footer_hash) {
    throw Error(ErrorCode::kCorruption,
                fmt::format("Store file {} has a damaged footer before offset {}", path, end));
  }
  state_->env = EnvWith(io::WithReadAhead(std::move(file)),
                        sst > 0 ? earlier[sst - 1].identity.bytes : 0, end);
  Check(state_->reader.emplace(options.state_->On(*state_->env)).Open(path), path);
  constexpr std::size_t kFixedBytes = (8 << 10) + io::kReadAheadBytes;
  const auto properties = state_->reader->GetTableProperties();
  state_->memory_bytes = kFixedBytes + State::kMaxSpares * State::kMaxSpareBytes +
                         (properties ? properties->index_size : 0);
}

SstReader::~SstReader() = default;

void SstReader::Read(std::uint32_t entry, const std::function<void(std::string_view)>& take) const {
  RefuseIfExiting();
  State::Iterator entries = state_->TakeSpare();
  const std::string key = KeyOf(entry);
  if (entries && entries->key() == KeyOf(entry - 1)) {
    entries->Next();
  } else {
    if (!entries) entries.reset(state_->reader->NewIterator({}));
    entries->Seek(key);
  }
  Check(entries->status(), state_->path);
  if (!entries->Valid() || entries->key() != key) {
    Check(rocksdb::Status::Corruption(fmt::format("entry {} is missing", entry)), state_->path);
  }
  take(entries->value().ToStringView());
  state_->KeepSpare(std::move(entries));
}

std::size_t SstReader::memory_bytes() const { return state_->memory_bytes; }

}  // namespace hblite::storage
