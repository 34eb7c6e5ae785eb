#include "cli/transfer/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <random>
#include <utility>

namespace hblite::transfer {
namespace {

constexpr std::size_t kFirstReadBytes = 64 << 10;
constexpr std::size_t kMostCachedBytes = 4 << 20;

// For a byte that is seldom there, `find` is several times as quick as std::count.
std::size_t Count(std::string_view text, char c) {
  std::size_t count = 0;
  for (std::size_t at = text.find(c); at != text.npos; at = text.find(c, at + 1)) ++count;
  return count;
}

}  // namespace

File::File(int descriptor, std::string name, std::string_view action)
    : descriptor_(descriptor), name_(std::move(name)) {
  Check(descriptor >= 0, action);
}

File::~File() { close(descriptor_); }

void File::Check(bool ok, std::string_view action) const {
  if (ok) return;
  throw Error(errno == ENOSPC ? ErrorCode::kNoSpace : ErrorCode::kIo,
              fmt::format("Cannot {} {}: {}", action, name_, std::strerror(errno)));
}

std::size_t File::Read(char* bytes, std::size_t size, const Options& options) const {
  std::size_t done = 0;
  while (done < size) {
    options.CheckInterrupt();
    pollfd wait = {.fd = descriptor_, .events = POLLIN, .revents = 0};
    if (poll(&wait, 1, 100) <= 0) continue;  // A signal may have gone to another thread.
    const ssize_t got = read(descriptor_, bytes + done, size - done);
    if (got == 0) break;
    Check(got > 0 || errno == EINTR, "read");
    done += std::max<ssize_t>(got, 0);
  }
  return done;
}

void File::Write(std::string_view bytes, const Options& options) const {
  while (!bytes.empty()) {
    options.CheckInterrupt();
    const ssize_t put = write(descriptor_, bytes.data(), bytes.size());
    Check(put >= 0 || errno == EINTR, "write");
    bytes.remove_prefix(std::max<ssize_t>(put, 0));
  }
}

Input::Input(const Options& options, bool quoted)
    : options_(options),
      quoted_(quoted),
      file_(options.file == "-" ? dup(STDIN_FILENO)
                                : open(options.file.c_str(), O_RDONLY | O_CLOEXEC),
            options.file == "-" ? "stdin" : options.file, "read") {
  struct stat status = {};
  if (fstat(file_.descriptor(), &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
  Fill(kFirstReadBytes);
  if (buffer_.starts_with("\xEF\xBB\xBF")) begin_ = 3;
  if (Count(buffer_, '\n') == 0 && buffer_.find('\r') < buffer_.size() - 1) line_end_ = '\r';
  while (line_ <= options.skip && !Peek(/*quoted=*/false).empty()) Drop(Peek(/*quoted=*/false));
}

Error Input::At(std::uint64_t line, const Error& error) const {
  return {error.code(), fmt::format("{}:{}: {}", file_.name(), line, error.what())};
}

// Reads until there are that many unread bytes, or no more.
void Input::Fill(std::size_t bytes) {
  const std::size_t held = unread().size();
  if (ended_ || held >= bytes) return;
  buffer_.erase(0, std::exchange(begin_, 0)).resize(bytes);
  buffer_.resize(held + file_.Read(buffer_.data() + held, bytes - held, options_));
  ended_ = buffer_.size() < bytes;
}

std::string_view Input::Peek() { return Peek(quoted_); }

std::string_view Input::Peek(bool quoted) {
  bool inside = false;
  for (std::size_t size = 0;;) {
    if (size == kMaxRecordBytes) {
      throw At(line_, {ErrorCode::kIllegalArgument,
                       fmt::format("A record may be at most {} MiB long{}", kMaxRecordBytes >> 20,
                                   inside ? "; this one has a quote that is never closed" : "")});
    }
    if (begin_ + size == buffer_.size()) Fill(std::max(2 * size, kFirstReadBytes));
    if (begin_ + size == buffer_.size()) return unread();
    std::string_view line = unread().substr(size, kMaxRecordBytes - size);
    line = line.substr(0, std::min(line.find(line_end_), line.size()) + 1);
    inside ^= quoted && Count(line, '"') % 2 != 0;
    size += line.size();
    if (line.back() == line_end_ && !inside) return unread().substr(0, size);
  }
}

void Input::Drop(std::string_view peeked) {
  begin_ += peeked.size();
  line_ += Count(peeked, line_end_) + (peeked.ends_with(line_end_) ? 0 : 1);
}

bool Input::Next(Chunk& chunk, std::size_t bytes) {
  Fill(bytes);
  std::string_view text = unread().substr(0, bytes);
  // Quotes come in pairs, so their count tells whether a line ends inside a field.
  for (bool inside = quoted_ && Count(text, '"') % 2 != 0; !text.empty(); text.remove_suffix(1)) {
    if (text.back() == line_end_ && !inside) break;
    inside ^= quoted_ && text.back() == '"';
  }
  if (text.empty()) text = Peek();
  if (text.empty()) return false;
  chunk.text = text;
  chunk.first_line = line_;
  Drop(text);
  chunk.last_line = line_ - 1;
  return true;
}

Output::Output(const Options& options)
    : options_(options), file_(Open(), options.file == "-" ? "stdout" : options.file, "write") {}

Output::~Output() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

int Output::Open() {
  if (options_.file == "-" || options_.file == "/dev/stdout") return dup(STDOUT_FILENO);
  const char* path = options_.file.c_str();
  struct stat old = {};
  const bool exists = stat(path, &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) return open(path, O_WRONLY | O_CLOEXEC);
  if (exists && access(path, W_OK) != 0) return -1;
  // A link stays a link, and the file keeps who may read it.
  place_ = exists ? std::filesystem::canonical(path) : std::filesystem::absolute(path);
  const std::string draft = fmt::format("{}.{:08x}.part", place_, std::random_device()());
  const mode_t mode = exists ? old.st_mode & 0777 : 0666;
  const int descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0) return descriptor;
  draft_ = draft;
  if (exists) fchmod(descriptor, mode);
  return descriptor;
}

// The disk works beside the export, or the sync at its end would have all of the file to write.
void Output::Write(std::string_view bytes) const {
  file_.Write(bytes, options_);
  if (!is_draft() || (cached_bytes_ += bytes.size()) < kMostCachedBytes) return;
  cached_bytes_ = 0;
#ifdef __linux__
  sync_file_range(file_.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
#endif
}

void Output::StartOver() const {
  file_.Check(ftruncate(file_.descriptor(), 0) == 0 && lseek(file_.descriptor(), 0, SEEK_SET) == 0,
              "write");
}

bool Output::is_terminal() const { return isatty(file_.descriptor()) != 0; }

void Output::Commit() {
  if (draft_.empty()) return;
  file_.Check(fsync(file_.descriptor()) == 0, "sync");
  file_.Check(rename(draft_.c_str(), place_.c_str()) == 0, "replace");
  draft_.clear();
  const std::string parent = std::filesystem::path(place_).parent_path();
  const File folder(open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), parent, "sync");
  folder.Check(fsync(folder.descriptor()) == 0, "sync");
}

}  // namespace hblite::transfer
