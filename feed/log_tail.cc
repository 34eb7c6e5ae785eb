#include "feed/log_tail.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hblite::feed {

LogTail::LogTail(const io::Folder& folder, std::vector<LogSpan> spans, Missing missing)
    : folder_(folder), spans_(std::move(spans)), missing_(std::move(missing)) {}

std::optional<wal::Record> LogTail::Next() {
  while (file_ || OpenNext()) {
    if (at_.offset == end_) {
      file_.reset();
      continue;
    }
    const std::optional<std::uint32_t> length = wal::PayloadBytes(Peek(wal::kHeaderBytes), at_);
    const std::size_t bytes = wal::kHeaderBytes + length.value_or(0);
    const std::optional<wal::Record> record = wal::DecodeRecordAt(Peek(bytes), at_);
    if (!record) {
      throw Error(ErrorCode::kSnapshotNeeded,
                  fmt::format("The feed needs a new snapshot: {} is damaged at offset {}",
                              folder_.PathOf(io::LogName(at_.file_number)), at_.offset));
    }
    at_.offset += bytes;
    unread_.remove_prefix(bytes);
    if (!record->payload.empty()) return record;
    file_.reset();
  }
  return std::nullopt;
}

bool LogTail::OpenNext() {
  FileSystem& files = folder_.file_system();
  while (!file_ && next_span_ < spans_.size()) {
    const LogSpan& span = spans_[next_span_++];
    const std::string name = io::LogName(span.start.file_number);
    at_ = span.start;
    end_ = span.end;
    unread_ = {};
    try {
      file_ = files.Open(folder_.PathOf(name));
    } catch (const Error&) {
      if (std::ranges::binary_search(files.List(folder_.path()), name)) throw;
      missing_(span.start.file_number);
    }
  }
  return file_ != nullptr;
}

// At least `bytes` from `at_` on, unless the segment ends first.
std::string_view LogTail::Peek(std::size_t bytes) {
  constexpr std::size_t kChunkBytes = 256 << 10;
  if (unread_.size() >= bytes) return unread_;
  const std::uint64_t end = end_ ? *end_ : std::max(file_->Size(), at_.offset);
  buffer_.resize(std::min<std::uint64_t>(std::max(bytes, kChunkBytes), end - at_.offset));
  return unread_ = {buffer_.data(), file_->Read(at_.offset, buffer_)};
}

}  // namespace hblite::feed
