#include "io/read_ahead.h"

#include <mutex>
#include <utility>

namespace hblite::io {
namespace {

class ReadAheadFile final : public ReadableFile {
 public:
  explicit ReadAheadFile(std::unique_ptr<ReadableFile> file) : file_(std::move(file)) {}

  std::size_t Read(std::uint64_t offset, std::span<char> buffer) const override {
    // A second reader goes past the buffer rather than wait for the first one's disk.
    if (std::unique_lock lock(mutex_, std::try_to_lock); lock) {
      run_ = std::exchange(run_end_, offset + buffer.size()) == offset ? run_ + 1 : 0;
      if (!Holds(offset, buffer.size()) && run_ >= kRunLength && buffer.size() < kReadAheadBytes) {
        if (!bytes_) bytes_ = std::make_unique_for_overwrite<char[]>(kReadAheadBytes);
        held_ = {};  // In case the read throws.
        held_ = {bytes_.get(), file_->Read(offset, {bytes_.get(), kReadAheadBytes})};
        held_offset_ = offset;
      }
      if (Holds(offset, buffer.size())) {
        return held_.copy(buffer.data(), buffer.size(), offset - held_offset_);
      }
    }
    return file_->Read(offset, buffer);
  }

  [[nodiscard]] std::uint64_t Size() const override { return file_->Size(); }

 private:
  static constexpr std::uint64_t kRunLength = 3;

  bool Holds(std::uint64_t offset, std::size_t size) const {
    return offset >= held_offset_ && offset + size <= held_offset_ + held_.size();
  }

  const std::unique_ptr<ReadableFile> file_;
  mutable std::mutex mutex_;
  mutable std::uint64_t run_ = 0;
  mutable std::uint64_t run_end_ = 0;
  mutable std::unique_ptr<char[]> bytes_;
  mutable std::string_view held_;
  mutable std::uint64_t held_offset_ = 0;
};

}  // namespace

std::unique_ptr<ReadableFile> WithReadAhead(std::unique_ptr<ReadableFile> file) {
  return std::make_unique<ReadAheadFile>(std::move(file));
}

}  // namespace hblite::io
