// hblite/buffered_mutator.h: writes that are gathered, and sent in batches while the app goes on.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>

#include "hblite/table.h"

namespace hblite {

struct BufferOptions {
  // A batch is sent when it holds this much. One more can be gathered meanwhile; then Mutate waits.
  std::size_t buffer_bytes = std::size_t{2} << 20;

  // A batch is also sent once its first write is this old. 0 for never.
  std::chrono::milliseconds flush_interval{1000};

  // Gets each write that failed, on the mutator's thread, and must not call the mutator. Without
  // it, the next Mutate or Flush throws the first failure, with a count of the others.
  std::function<void(const Mutation&, const Error&)> on_failure{};
};

// Thread-safe. Batches go one at a time, in order, each as Table::Batch would send it: so writes to
// one row that share a batch can share a timestamp.
class BufferedMutator {
 public:
  explicit BufferedMutator(Table table, BufferOptions options = {});
  BufferedMutator(const BufferedMutator&) = delete;
  BufferedMutator& operator=(const BufferedMutator&) = delete;

  // Flushes, reporting a failure through Options::warn.
  ~BufferedMutator();

  // If it throws, for an earlier write, `mutation` was not taken.
  void Mutate(Mutation mutation);

  // Returns when all that was given before it has been written, or has failed.
  void Flush();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace hblite
