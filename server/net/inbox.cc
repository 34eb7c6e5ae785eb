#include "server/net/inbox.h"

#include <algorithm>
#include <new>

namespace hblite::net {
namespace {

constexpr std::size_t kLengthBytes = 4;
constexpr std::size_t kChunkBytes = 32 << 10;
constexpr std::size_t kFirstStepBytes = 4 << 20;  // Clients' batches fit, and so are not copied.

// Enough of a refused message for its session to tell which call it was.
constexpr std::size_t kRefusedStartBytes = 64;

}  // namespace

std::optional<Message> Inbox::Next(const Framing& framing) {
  // A metered message may not fill its chunk, which an idle connection should not keep.
  if (framing.meter != nullptr && begin_ == end_ && capacity_ > kChunkBytes) {
    MoveToNewChunk(kChunkBytes, 0);
  }
  const std::string_view unread(chunk_.get() + begin_, end_ - begin_);
  const bool metered = framing.meter != nullptr;
  const std::size_t prefix = framing.fixed_bytes == 0 && !metered ? kLengthBytes : 0;
  if (unread.size() < prefix) return std::nullopt;
  const std::size_t size = metered       ? framing.meter->Measure(unread)
                           : prefix == 0 ? framing.fixed_bytes
                                         : wire::LoadBigEndian<std::uint32_t>(unread.data());
  const std::size_t total = prefix + size;

  std::optional<Refusal> refusal;
  if (framing.fixed_bytes == 0 && size > framing.max_bytes) {
    refusal = Refusal::kTooLarge;
  } else if (total > capacity_ - begin_) {
    // A meter's size may grow with each read, and doubling keeps the copying linear.
    if (MakeRoom(std::max(total, metered ? std::min(2 * unread.size(), framing.max_bytes) : 0))) {
      return std::nullopt;
    }
    refusal = Refusal::kServerBusy;
  }

  // A session that has yet to shake hands has no call to answer.
  const std::size_t kept =
      !refusal ? size : std::min(size, framing.concurrent || metered ? kRefusedStartBytes : 0);
  if (unread.size() < prefix + kept) return std::nullopt;
  Message message{unread.substr(prefix, kept), size, refusal, chunk_};
  const std::size_t here = std::min(total, unread.size());
  begin_ += here;
  to_drop_ = total - here;
  return message;
}

// A size costs nothing to announce, so room is given in step with the bytes that have come.
// While there is plenty the first step is longer.
bool Inbox::MakeRoom(std::size_t wanted) {
  if (wanted > kChunkBytes && end_ < capacity_) return true;
  const std::size_t come = end_ - begin_;
  const std::size_t on_trust = budget_.is_ample() ? std::min(128 * come, kFirstStepBytes) : 0;
  const std::size_t room = std::min(wanted, std::max(on_trust, 4 * come));
  if (room <= kChunkBytes) {
    MoveToNewChunk(kChunkBytes, 0);
    return true;
  }
  const std::size_t returned = capacity_ > kChunkBytes && begin_ == 0 ? capacity_ : 0;
  if (static_cast<std::int64_t>(room - returned) > budget_.left) return false;
  try {
    MoveToNewChunk(room, static_cast<std::int64_t>(room));
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

bool Inbox::holds_room() const { return capacity_ > kChunkBytes && begin_ < end_; }

std::span<char> Inbox::Room() {
  if (end_ == capacity_) MoveToNewChunk(kChunkBytes, 0);
  return {chunk_.get() + end_, capacity_ - end_};
}

void Inbox::Filled(std::size_t bytes) {
  const std::size_t dropped = std::min(bytes, to_drop_);
  to_drop_ -= dropped;
  begin_ += dropped;
  end_ += bytes;
}

void Inbox::MoveToNewChunk(std::size_t capacity, std::int64_t charge) {
  std::shared_ptr<char[]> chunk(new char[capacity], [charge, &budget = budget_](const char* bytes) {
    delete[] bytes;
    budget.left += charge;
  });
  budget_.left -= charge;
  end_ = static_cast<std::size_t>(
      std::copy(chunk_.get() + begin_, chunk_.get() + end_, chunk.get()) - chunk.get());
  begin_ = 0;
  capacity_ = capacity;
  chunk_ = std::move(chunk);
}

}  // namespace hblite::net
