// feed/log_tail.h: reads the log of a store that is in use, through old logs and live ones.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/folder.h"
#include "wal/record.h"

namespace hblite::feed {

struct LogSpan {
  wal::Position start;
  std::optional<std::uint64_t> end{};  // Empty for a segment that ends in a seal.
};

// Unlike recovery it knows where each segment ends, so any bad byte before that is damage.
class LogTail {
 public:
  // Asked about a segment that is no longer there. It throws, unless the reader can do without.
  using Missing = std::function<void(std::uint64_t number)>;

  LogTail(const io::Folder& folder, std::vector<LogSpan> spans, Missing missing);

  // Empty at the end. The payload lasts until the next call. Damage throws kSnapshotNeeded.
  std::optional<wal::Record> Next();

 private:
  bool OpenNext();
  std::string_view Peek(std::size_t bytes);

  const io::Folder& folder_;
  const std::vector<LogSpan> spans_;
  const Missing missing_;
  std::size_t next_span_ = 0;
  std::unique_ptr<ReadableFile> file_;
  wal::Position at_;
  std::optional<std::uint64_t> end_;
  std::string buffer_;
  std::string_view unread_;  // The part of `buffer_` from `at_` on.
};

}  // namespace hblite::feed
