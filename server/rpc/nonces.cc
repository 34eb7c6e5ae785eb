#include "server/rpc/nonces.h"

#include <utility>

namespace hblite::server::rpc {
namespace {

constexpr std::size_t kEntryBytes = 144;  // A node, a completion and the allocator's overhead.

}  // namespace

Nonces::Claim::Claim(Claim&& other) noexcept { *this = std::move(other); }

Nonces::Claim& Nonces::Claim::operator=(Claim&& other) noexcept {
  std::swap(owner_, other.owner_);
  std::swap(nonce_, other.nonce_);
  std::swap(earlier_, other.earlier_);
  return *this;
}

Nonces::Claim::~Claim() {
  if (owner_ == nullptr) return;
  const std::lock_guard lock(owner_->mutex_);
  owner_->answers_.erase(nonce_);
}

void Nonces::Claim::Complete(std::string answer) {
  if (owner_ == nullptr) return;
  Nonces& nonces = *std::exchange(owner_, nullptr);
  const std::lock_guard lock(nonces.mutex_);
  nonces.bytes_ += kEntryBytes + answer.size();
  nonces.answers_[nonce_] = std::move(answer);
  nonces.completions_.push_back({nonce_, nonces.cluster_.clock->Monotonic()});
  while (nonces.bytes_ > nonces.cluster_.settings.max_nonce_bytes) nonces.DropOldest();
}

Nonces::Claim Nonces::Take(Nonce nonce) {
  Claim claim;
  if (nonce.value == 0) return claim;
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = answers_.try_emplace(nonce);
  if (is_new) {
    claim.owner_ = this;
    claim.nonce_ = nonce;
  } else if (entry->second) {
    claim.earlier_ = entry->second;
  } else {
    throw Error(ErrorCode::kRegionTooBusy, "An earlier attempt at this call is still running");
  }
  return claim;
}

void Nonces::Expire() {
  const auto oldest_kept = cluster_.clock->Monotonic() - cluster_.settings.nonce_period;
  const std::lock_guard lock(mutex_);
  while (!completions_.empty() && completions_.front().time < oldest_kept) DropOldest();
}

void Nonces::DropOldest() {
  bytes_ -= kEntryBytes + answers_.extract(completions_.front().nonce).mapped()->size();
  completions_.pop_front();
}

}  // namespace hblite::server::rpc
