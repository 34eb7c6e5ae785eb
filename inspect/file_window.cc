#include "inspect/file_window.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "hblite/error.h"

namespace hblite::inspect {
namespace {

constexpr std::uint64_t kWindowBytes = 256 << 10;
constexpr std::uint64_t kSectorBytes = 512;

}  // namespace

FileWindow::FileWindow(const io::Folder& folder, std::string name)
    : name_(std::move(name)),
      file_(folder.file_system().Open(folder.PathOf(name_))),
      size_(file_->Size()) {}

std::string_view FileWindow::At(std::uint64_t offset, std::uint64_t bytes) {
  if (offset >= size_) return {};
  bytes = std::min(bytes, size_ - offset);
  if (offset < held_offset_ || offset + bytes > held_offset_ + held_.size()) {
    held_offset_ = offset - offset % kSectorBytes;
    held_.resize(std::min(offset + bytes + kWindowBytes, size_) - held_offset_);
    try {
      const std::size_t count = file_->Read(held_offset_, held_);
      std::ranges::fill(std::span(held_).subspan(count), '\0');
    } catch (const Error&) {
      ReadBySectors();
    }
  }
  return std::string_view(held_).substr(offset - held_offset_, bytes);
}

void FileWindow::ReadBySectors() {
  std::ranges::fill(held_, '\0');
  for (std::size_t at = 0; at < held_.size(); at += kSectorBytes) {
    const std::uint64_t offset = held_offset_ + at;
    const auto holds = [&](const BadSector& bad) {
      return bad.offset <= offset && offset < bad.end;
    };
    if (std::ranges::any_of(bad_, holds)) continue;  // A failing disk takes long over each try.
    const std::span sector(&held_[at], std::min<std::size_t>(kSectorBytes, held_.size() - at));
    try {
      file_->Read(offset, sector);
    } catch (const Error& error) {
      std::ranges::fill(sector, '\0');
      if (bad_.empty() || bad_.back().end != offset) bad_.push_back({offset, 0, error.what()});
      bad_.back().end = offset + kSectorBytes;
    }
  }
}

std::vector<Finding> FileWindow::Unreadable() const {
  std::vector<Finding> findings;
  findings.reserve(bad_.size());
  for (const BadSector& bad : bad_) {
    findings.push_back({name_, bad.offset,
                        fmt::format("{} bytes cannot be read ({})",
                                    std::min(bad.end, size_) - bad.offset, bad.error)});
  }
  return findings;
}

}  // namespace hblite::inspect
