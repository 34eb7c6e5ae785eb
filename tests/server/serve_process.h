// tests/server/serve_process.h: `hblite serve` as a child under caps, and calls to make of it.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/schema.h"
#include "tests/engine/temp_folder.h"
#include "tests/server/client.h"

namespace hblite::test {

#ifdef HBLITE_SANITIZED
inline constexpr bool kMemoryIsMeasurable = false;  // A sanitizer maps terabytes, and hoards.
#else
inline constexpr bool kMemoryIsMeasurable = true;
#endif

struct Caps {
  rlim_t address_space = rlim_t{1} << 30;
  rlim_t cpu_seconds = 60;
  rlim_t descriptors = 4096;
};

// Serves a new folder on free ports of loopback, with Thrift's framed transport.
class ServeProcess {
 public:
  explicit ServeProcess(const Attributes& keys = {}, std::vector<std::string> flags = {},
                        Caps caps = {});
  ServeProcess(const ServeProcess&) = delete;
  ServeProcess& operator=(const ServeProcess&) = delete;
  ~ServeProcess();

  // Whether it had lived until now, and exits with status 0.
  bool Stop();

  [[nodiscard]] std::string Log() const;

  // From /proc. `field` is a size in its `status`, such as VmRSS.
  [[nodiscard]] std::int64_t Kibibytes(std::string_view field) const;
  [[nodiscard]] int Descriptors(std::string_view named = "") const;

  // Has the family "f". Returns the names of its regions, in key order.
  std::vector<std::string> CreateTable(  // NOLINT(modernize-use-nodiscard)
      const std::string& table, const std::vector<std::string>& split_keys = {}) const;
  [[nodiscard]] std::vector<std::string> Regions(const std::string& table) const;

  // It works in `home`, deep within `root`, and its store is `home`/data.
  const TempFolder temporary;
  const std::filesystem::path root = temporary.path();
  const std::filesystem::path home = root / "a" / "b" / "c";
  std::uint16_t zookeeper = 0;
  std::uint16_t rpc = 0;
  std::uint16_t thrift = 0;
  std::uint16_t http = 0;

 private:
  pid_t pid_ = 0;
  int stdin_ = -1;
};

// Calls in Thrift's binary protocol. Each field is its type, its number and its value.
std::string ThriftText(int number, std::string_view text);
std::string ThriftInt(int number, std::int32_t value);
std::string ThriftStruct(int number, std::string_view fields);
std::string ThriftCall(std::string_view method, std::string_view fields);

class ThriftClient : public Socket {
 public:
  explicit ThriftClient(const ServeProcess& server) : Socket(server.thrift) {}

  // The fields of the reply, or "hung up".
  [[nodiscard]] std::string Call(std::string_view method, std::string_view fields) const;

  // Throws the reply if it has no id.
  [[nodiscard]] std::int32_t OpenScanner(std::string_view table, std::string_view scan = {}) const;
  [[nodiscard]] std::string ReadScanner(std::int32_t id, std::int32_t rows) const;
};

// Returns false if `holds` has not come true within 30 seconds.
bool Eventually(const std::function<bool()>& holds);

}  // namespace hblite::test
