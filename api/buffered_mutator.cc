#include "hblite/buffered_mutator.h"

#include <fmt/core.h>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "api/backend.h"
#include "hblite/bytes.h"

namespace hblite {
namespace {

std::size_t BytesHeldBy(const Mutation& mutation) {
  std::size_t bytes = sizeof(Action) + mutation.row().size();
  for (const Cell& cell : mutation.cells()) bytes += sizeof(Cell) + cell.serialized_bytes();
  return bytes;
}

}  // namespace

class BufferedMutator::State {
 public:
  State(Table table, BufferOptions options)
      : table_(std::move(table)), options_(std::move(options)), sender_([this] { Run(); }) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {  // NOLINT(bugprone-exception-escape): only for want of memory.
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    work_.notify_one();
    sender_.join();
    if (failure_) table_.backend_->Warn(TakeFailure().what());
  }

  void Mutate(Mutation mutation) {
    const std::size_t bytes = BytesHeldBy(mutation);
    std::unique_lock lock(mutex_);
    progress_.wait(lock, [&] { return !full(); });
    if (failure_) throw TakeFailure();
    gathered_.emplace_back(std::move(mutation));
    gathered_bytes_ += bytes;
    ++given_;
    if (gathered_.size() == 1) due_ = std::chrono::steady_clock::now() + options_.flush_interval;
    if (gathered_.size() == 1 || full()) work_.notify_one();
  }

  void Flush() {
    std::unique_lock lock(mutex_);
    const std::uint64_t target = wanted_ = given_;
    work_.notify_one();
    progress_.wait(lock, [&] { return finished_ >= target; });
    if (failure_) throw TakeFailure();
  }

 private:
  [[nodiscard]] bool full() const {
    return !gathered_.empty() && gathered_bytes_ >= options_.buffer_bytes;
  }

  void Run() {
    std::vector<Action> batch;
    std::unique_lock lock(mutex_);
    for (;;) {
      work_.wait(lock, [&] { return stopping_ || !gathered_.empty(); });
      if (gathered_.empty()) return;
      const auto pressing = [&] { return stopping_ || full() || wanted_ > finished_; };
      if (options_.flush_interval.count() > 0) {
        work_.wait_until(lock, due_, pressing);
      } else {
        work_.wait(lock, pressing);
      }
      batch.swap(gathered_);
      gathered_bytes_ = 0;
      const std::uint64_t last = given_;
      progress_.notify_all();
      lock.unlock();
      Send(batch);
      batch.clear();
      lock.lock();
      finished_ = last;
      progress_.notify_all();
    }
  }

  void Send(const std::vector<Action>& batch) {
    const auto fail_all = [&](const Error& error) {
      for (const Action& action : batch) Report(std::get<Mutation>(action), error);
    };
    try {
      const std::vector<Outcome> outcomes = table_.Batch(batch);
      for (std::size_t i = 0; i < batch.size(); ++i) {
        if (const auto& error = outcomes[i].error) Report(std::get<Mutation>(batch[i]), *error);
      }
    } catch (const Error& error) {
      fail_all(error);
    } catch (const std::exception& error) {
      fail_all(Error(ErrorCode::kIo, error.what()));
    }
  }

  void Report(const Mutation& mutation, const Error& error) {
    try {
      if (options_.on_failure) return options_.on_failure(mutation, error);
    } catch (const std::exception& thrown) {
      table_.backend_->Warn(fmt::format("BufferOptions::on_failure threw: {}", thrown.what()));
    }
    const std::lock_guard lock(mutex_);
    if (failures_++ > 0) return;
    failure_.emplace(error.code(), fmt::format("row {}: {}", Bytes::ToStringBinary(mutation.row()),
                                               error.what()));
  }

  Error TakeFailure() {
    const Error first = std::exchange(failure_, std::nullopt).value();
    return {first.code(), fmt::format("{} of the buffered writes to {} failed. The first, of {}",
                                      std::exchange(failures_, 0), table_.name(), first.what())};
  }

  const Table table_;
  const BufferOptions options_;

  std::mutex mutex_;                  // Guards all below.
  std::condition_variable work_;      // For the sender.
  std::condition_variable progress_;  // For callers.
  std::vector<Action> gathered_;
  std::size_t gathered_bytes_ = 0;
  std::chrono::steady_clock::time_point due_;
  std::uint64_t given_ = 0;  // These three count mutations from the first.
  std::uint64_t wanted_ = 0;
  std::uint64_t finished_ = 0;
  std::optional<Error> failure_;
  std::uint64_t failures_ = 0;
  bool stopping_ = false;
  std::thread sender_;  // Last, as it uses the rest.
};

BufferedMutator::BufferedMutator(Table table, BufferOptions options)
    : state_(std::make_unique<State>(std::move(table), std::move(options))) {}

BufferedMutator::~BufferedMutator() = default;

void BufferedMutator::Mutate(Mutation mutation) { state_->Mutate(std::move(mutation)); }

void BufferedMutator::Flush() { state_->Flush(); }

}  // namespace hblite
