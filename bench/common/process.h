// bench/common/process.h: runs work in a process and a folder of its own, and reads what it cost.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

namespace hblite::bench {

double WallSeconds();

// These three are of this process, all threads together.
double CpuSeconds();
double PeakResidentMib();
std::uint64_t BytesWritten();

// Moves this thread to one of the cores that it may use, and leaves it free to move again. The
// kernel can take longer than a line lasts to part two threads that start on one core.
void MoveToCore(std::uint64_t number);

// Adds up the files that are there now, while others may come and go.
std::uint64_t FolderBytes(const std::string& folder);

// A new folder under --folder, removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// Runs `work` in a child, so that no system inherits another's heap or threads, and returns its
// bytes. The child ends without closing what is still open. Throws if it fails.
std::string RunApart(const std::string& name, const std::function<std::string()>& work);

// The same for work that returns a vector of plain values.
template <typename Work>
auto Apart(const std::string& name, const Work& work) {
  using Value = typename std::invoke_result_t<Work>::value_type;
  static_assert(std::is_trivially_copyable_v<Value>);
  const std::string bytes = RunApart(name, [&] {
    const std::vector<Value> values = work();
    return std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value));
  });
  std::vector<Value> values(bytes.size() / sizeof(Value));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

}  // namespace hblite::bench
