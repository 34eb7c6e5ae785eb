// cli/transfer/files.h: the file that is imported, and the one that is exported.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cli/transfer/options.h"
#include "hblite/error.h"

namespace hblite::transfer {

// An open file, whose errors name it.
class File {
 public:
  // Takes over the result of a call such as `open`, and throws if that failed.
  File(int descriptor, std::string name, std::string_view action);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  // Fewer than `size` only at the end.
  std::size_t Read(char* bytes, std::size_t size, const Options& options) const;
  void Write(std::string_view bytes, const Options& options) const;

  // Throws for `errno` unless `ok`.
  void Check(bool ok, std::string_view action) const;

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  const int descriptor_;
  const std::string name_;
};

// Whole records, which can be parsed without those before them.
struct Chunk {
  std::string text;
  std::uint64_t first_line = 0;
  std::uint64_t last_line = 0;
};

// Cuts a file between records, leaving out a byte order mark and the lines to skip.
class Input {
 public:
  // If `quoted`, a line end between double quotes ends no record.
  Input(const Options& options, bool quoted);

  // The next record, which lasts until the next call. Empty at the end.
  std::string_view Peek();
  void Drop(std::string_view peeked);

  // False at the end. The chunk has about `bytes`, or more for a long record.
  bool Next(Chunk& chunk, std::size_t bytes);

  // `error`, with the file's name and `line` before its message.
  [[nodiscard]] Error At(std::uint64_t line, const Error& error) const;

  [[nodiscard]] char line_end() const { return line_end_; }
  [[nodiscard]] std::uint64_t line() const { return line_; }  // Of the next record.
  [[nodiscard]] std::uint64_t size() const { return size_; }  // 0 for a pipe.

 private:
  [[nodiscard]] std::string_view unread() const { return std::string_view(buffer_).substr(begin_); }
  void Fill(std::size_t bytes);
  std::string_view Peek(bool quoted);

  const Options& options_;
  const bool quoted_;
  const File file_;
  std::uint64_t size_ = 0;
  char line_end_ = '\n';
  std::string buffer_;
  std::size_t begin_ = 0;
  bool ended_ = false;
  std::uint64_t line_ = 1;
};

// A regular file is written beside its place, and takes that only when it is whole and synced.
class Output {
 public:
  explicit Output(const Options& options);
  ~Output();

  void Write(std::string_view bytes) const;
  void Commit();

  [[nodiscard]] bool is_terminal() const;

  // Nobody has seen what was written to a draft, so it can start over.
  [[nodiscard]] bool is_draft() const { return !draft_.empty(); }
  void StartOver() const;

 private:
  int Open();

  const Options& options_;
  std::string place_;
  std::string draft_;                     // Empty for a pipe or a device, and once committed.
  mutable std::size_t cached_bytes_ = 0;  // Written since the disk was last set to work.
  const File file_;
};

}  // namespace hblite::transfer
