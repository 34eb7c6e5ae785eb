// server/rpc/nonces.h: keeps a call that a client sends again from taking effect twice.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>

#include "server/cluster.h"

namespace hblite::server::rpc {

struct Nonce {
  std::uint64_t group = 0;
  std::uint64_t value = 0;  // 0 for none.

  bool operator<(const Nonce& other) const {
    return std::tie(group, value) < std::tie(other.group, other.value);
  }
};

// Thread-safe. It forgets a call after Settings::nonce_period, or sooner to stay within its bytes.
class Nonces {
 public:
  // The right to perform a call. Unless it is completed, a later attempt may have it.
  class Claim {
   public:
    Claim() = default;
    Claim(Claim&& other) noexcept;
    Claim& operator=(Claim&& other) noexcept;
    ~Claim();

    // Set if an earlier attempt succeeded, and then there is nothing to perform.
    [[nodiscard]] const std::optional<std::string>& earlier_answer() const { return earlier_; }

    // Whether Complete has any use for an answer.
    [[nodiscard]] bool is_held() const { return owner_ != nullptr; }

    void Complete(std::string answer);

   private:
    friend class Nonces;
    Nonces* owner_ = nullptr;
    Nonce nonce_;
    std::optional<std::string> earlier_;
  };

  explicit Nonces(const Cluster& cluster) : cluster_(cluster) {}

  // Throws kRegionTooBusy while an earlier attempt runs. Clients retry that; waiting for it here
  // could deadlock two batches.
  Claim Take(Nonce nonce);

  void Expire();

 private:
  struct Completion {
    Nonce nonce;
    std::chrono::nanoseconds time;
  };

  void DropOldest();

  const Cluster& cluster_;

  std::mutex mutex_;                                     // Guards all below.
  std::map<Nonce, std::optional<std::string>> answers_;  // Empty while its call runs.
  std::deque<Completion> completions_;                   // Oldest first.
  std::size_t bytes_ = 0;
};

}  // namespace hblite::server::rpc
