#include "bench/common/process.h"

#include <fcntl.h>
#include <gflags/gflags.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>
#include <stdexcept>

DEFINE_string(folder, "", "Where the stores go, if not in the temporary folder. Use a real disk");

namespace hblite::bench {
namespace {

double Seconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

[[noreturn]] void BeChild(const std::string& name, const std::function<std::string()>& work,
                          int output) {
  try {
    const std::string bytes = work();
    _exit(write(output, bytes.data(), bytes.size()) == std::ssize(bytes) ? 0 : 1);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", name.c_str(), error.what());
    _exit(1);
  }
}

}  // namespace

double WallSeconds() { return Seconds(CLOCK_MONOTONIC); }
double CpuSeconds() { return Seconds(CLOCK_PROCESS_CPUTIME_ID); }

double PeakResidentMib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

std::uint64_t BytesWritten() {
  std::ifstream counters("/proc/self/io");
  std::string name;
  for (std::uint64_t count = 0; counters >> name >> count;) {
    if (name == "wchar:") return count;
  }
  throw std::runtime_error("/proc/self/io has no count of written bytes");
}

void MoveToCore(std::uint64_t number) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  number %= static_cast<std::uint64_t>(CPU_COUNT(&allowed));
  cpu_set_t one;
  CPU_ZERO(&one);
  for (int core = 0; CPU_COUNT(&one) == 0; ++core) {
    if (CPU_ISSET(core, &allowed) && number-- == 0) CPU_SET(core, &one);
  }
  sched_setaffinity(0, sizeof one, &one);
  sched_setaffinity(0, sizeof allowed, &allowed);
}

std::uint64_t FolderBytes(const std::string& folder) {
  std::uint64_t total = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::error_code gone;
    const std::uint64_t bytes = entry.file_size(gone);
    if (!gone) total += bytes;
  }
  return total;
}

TemporaryFolder::TemporaryFolder()
    : path_(
          (FLAGS_folder.empty() ? std::filesystem::temp_directory_path().string() : FLAGS_folder) +
          "/hblite-bench-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), path_);
  }
}

TemporaryFolder::~TemporaryFolder() {
  const int folder = open(path_.c_str(), O_RDONLY);
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  fsync(folder);  // Or the next system's first sync pays for these deletions.
  close(folder);
}

std::string RunApart(const std::string& name, const std::function<std::string()>& work) {
  int ends[2];
  std::fflush(stdout);
  const pid_t child = pipe(ends) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), name);
  if (child == 0) BeChild(name, work, ends[1]);
  close(ends[1]);
  std::string bytes;
  char buffer[4096];
  for (ssize_t size = 0; (size = read(ends[0], buffer, sizeof buffer)) > 0;) {
    bytes.append(buffer, static_cast<std::size_t>(size));
  }
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) throw std::runtime_error(name + ": " + strsignal(WTERMSIG(status)));
  if (status != 0) throw std::runtime_error(name + " failed");
  return bytes;
}

}  // namespace hblite::bench
