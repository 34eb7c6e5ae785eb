#include "storage/sst.h"

#include <fmt/core.h>
#include <rocksdb/env.h>
#include <rocksdb/file_system.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>

#include <array>
#include <mutex>

#include "hblite/bytes.h"
#include "io/read_ahead.h"

namespace hblite::storage {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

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

class WritableAdapter final : public rocksdb::FSWritableFile {
 public:
  explicit WritableAdapter(std::unique_ptr<WritableFile> file) : file_(std::move(file)) {}

  using FSWritableFile::Append;
  IOStatus Append(const rocksdb::Slice& data, const IOOptions&, IODebugContext*) override {
    size_ += data.size();
    return Guarded([&] { file_->Append(data.ToStringView()); });
  }
  IOStatus Sync(const IOOptions&, IODebugContext*) override {
    return Guarded([&] { file_->Sync(); });
  }
  IOStatus Flush(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
  IOStatus Close(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
  std::uint64_t GetFileSize(const IOOptions&, IODebugContext*) override { return size_; }

 private:
  std::unique_ptr<WritableFile> file_;
  std::uint64_t size_ = 0;
};

class ReadableAdapter final : public rocksdb::FSRandomAccessFile {
 public:
  explicit ReadableAdapter(std::unique_ptr<ReadableFile> file) : file_(std::move(file)) {}

  IOStatus Read(std::uint64_t offset, std::size_t size, const IOOptions&, rocksdb::Slice* result,
                char* scratch, IODebugContext*) const override {
    *result = {};
    return Guarded([&] { *result = {scratch, file_->Read(offset, {scratch, size})}; });
  }

  // The file reads ahead already. Declining would make RocksDB keep buffers of its own.
  IOStatus Prefetch(std::uint64_t, std::size_t, const IOOptions&, IODebugContext*) override {
    return IOStatus::OK();
  }

 private:
  std::unique_ptr<ReadableFile> file_;
};

// SstFileWriter and SstFileReader make only these calls.
class FileSystemAdapter final : public rocksdb::FileSystemWrapper {
 public:
  explicit FileSystemAdapter(hblite::FileSystem& files)
      : FileSystemWrapper(Default()), files_(files) {}

  [[nodiscard]] const char* Name() const override { return "hblite"; }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions&,
                           std::unique_ptr<rocksdb::FSWritableFile>* file,
                           IODebugContext*) override {
    return Guarded([&] { *file = std::make_unique<WritableAdapter>(files_.Create(path)); });
  }
  IOStatus NewRandomAccessFile(const std::string& path, const rocksdb::FileOptions&,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                               IODebugContext*) override {
    return Guarded(
        [&] { *file = std::make_unique<ReadableAdapter>(io::WithReadAhead(files_.Open(path))); });
  }
  IOStatus GetFileSize(const std::string& path, const IOOptions&, std::uint64_t* size,
                       IODebugContext*) override {
    return Guarded([&] { *size = files_.Open(path)->Size(); });
  }
  IOStatus DeleteFile(const std::string& path, const IOOptions&, IODebugContext*) override {
    return Guarded([&] { files_.Remove(path); });
  }

 private:
  hblite::FileSystem& files_;
};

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

SstIdentity Identify(FileSystem& files, const std::string& path) {
  const std::unique_ptr<ReadableFile> file = files.Open(path);
  const std::uint64_t size = file->Size();
  // Takes in the properties too: RocksDB parses those before it checks them, and may then abort.
  std::array<char, 4096> tail{};
  file->Read(size - std::min<std::uint64_t>(size, tail.size()), tail);
  return {size, Hash({tail.data(), tail.size()})};
}

}  // namespace

struct SstEnvironment::State {
  FileSystem& files;
  std::unique_ptr<rocksdb::Env> env;
  rocksdb::Options options{};
};

SstEnvironment::SstEnvironment(FileSystem& file_system)
    : state_(new State{file_system, rocksdb::NewCompositeEnv(
                                        std::make_shared<FileSystemAdapter>(file_system))}) {
  rocksdb::BlockBasedTableOptions table;
  table.format_version = 5;  // Old and new releases of RocksDB all read this one.
  table.block_size = 1;      // Each entry is read, checked and decompressed alone.
  table.checksum = rocksdb::kXXH3;
  table.index_block_restart_interval = 8;
  table.no_block_cache = true;
  state_->options.env = state_->env.get();
  state_->options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  state_->options.db_host_id.clear();  // The same writes give the same bytes on any machine.
}

SstEnvironment::~SstEnvironment() = default;

struct SstWriter::State {
  FileSystem& files;
  std::string path;
  rocksdb::SstFileWriter writer;
};

SstWriter::SstWriter(const SstEnvironment& environment, const std::string& path,
                     Compression compression) {
  rocksdb::Options options = environment.state_->options;
  options.compression = CodecFor(compression);
  rocksdb::EnvOptions file_options;
  file_options.use_mmap_writes = false;
  file_options.writable_file_max_buffer_size = 256 << 10;
  state_.reset(new State{environment.state_->files,
                         path,
                         {file_options, options, nullptr, /*invalidate_page_cache=*/false}});
  Check(state_->writer.Open(path), path);
}

SstWriter::~SstWriter() = default;

void SstWriter::Add(std::uint32_t entry, std::string_view bytes) {
  Check(state_->writer.Put(KeyOf(entry), bytes), state_->path);
}

SstIdentity SstWriter::Finish() {
  Check(state_->writer.Finish(), state_->path);
  return Identify(state_->files, state_->path);
}

struct SstReader::State {
  std::string path;
  rocksdb::SstFileReader reader;
  std::size_t memory_bytes = 0;
  std::mutex mutex{};
  std::unique_ptr<rocksdb::Iterator> spare{};  // Still on the entry last read.
};

SstReader::SstReader(const SstEnvironment& environment, const std::string& path,
                     SstIdentity identity)
    : state_(new State{path, {environment.state_->options}}) {
  if (const SstIdentity found = Identify(environment.state_->files, path); found != identity) {
    throw Error(
        ErrorCode::kCorruption,
        fmt::format("Store file {} should end at offset {}, but ends at {}{}", path, identity.bytes,
                    found.bytes, found.bytes == identity.bytes ? " with a damaged footer" : ""));
  }
  Check(state_->reader.Open(path), path);
  constexpr std::size_t kFixedBytes = (24 << 10) + io::kReadAheadBytes;
  const auto properties = state_->reader.GetTableProperties();
  state_->memory_bytes = kFixedBytes + (properties ? properties->index_size : 0);
}

SstReader::~SstReader() = default;

SharedBytes SstReader::Read(std::uint32_t entry) const {
  std::unique_lock lock(state_->mutex);
  std::unique_ptr<rocksdb::Iterator> entries = std::move(state_->spare);
  lock.unlock();
  const std::string key = KeyOf(entry);
  if (entries && entries->key() == KeyOf(entry - 1)) {
    entries->Next();
  } else {
    if (!entries) entries.reset(state_->reader.NewIterator({}));
    entries->Seek(key);
  }
  Check(entries->status(), state_->path);
  if (!entries->Valid() || entries->key() != key) {
    Check(rocksdb::Status::Corruption(fmt::format("entry {} is missing", entry)), state_->path);
  }
  SharedBytes bytes(entries->value().ToStringView());
  constexpr std::size_t kMaxSpareBytes = 16 << 10;
  if (bytes.view().size() <= kMaxSpareBytes) {
    lock.lock();
    state_->spare.swap(entries);
  }
  return bytes;
}

std::size_t SstReader::memory_bytes() const { return state_->memory_bytes; }

}  // namespace hblite::storage
