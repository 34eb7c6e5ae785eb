#include "tests/server/serve_process.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>
#include <thread>

#include "hblite/bytes.h"
#include "wire/proto/master.pb.h"
#include "wire/schema_codec.h"

namespace hblite::test {
namespace {

std::string Contents(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::int64_t NumberAfter(const std::string& text, const std::string& label) {
  const std::size_t at = text.find(label);
  if (at == std::string::npos) throw std::runtime_error("No " + label + " in: " + text);
  return std::stoll(text.substr(at + label.size()));
}

void Cap(decltype(RLIMIT_AS) resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(most, limit.rlim_max);
  setrlimit(resource, &limit);
}

std::string ThriftField(char type, int number, std::string_view value) {
  return (type + Bytes::FromShort(static_cast<std::int16_t>(number))).append(value);
}

}  // namespace

ServeProcess::ServeProcess(const Attributes& keys, std::vector<std::string> flags, Caps caps) {
  std::filesystem::create_directories(home);
  flags.insert(flags.begin(), {HBLITE_COMMAND, "serve", "data", "--zk-port=0", "--rpc-port=0",
                               "--exit-with-stdin"});
  Attributes all = keys;
  all.emplace("hbase.regionserver.thrift.framed", "true");
  for (const auto& [key, value] : all) {
    flags.insert(flags.end(), {"-D", std::string(key).append("=").append(value)});
  }
  std::vector<char*> arguments(flags.size() + 1);
  std::ranges::transform(flags, arguments.begin(), [](std::string& flag) { return flag.data(); });

  std::array<int, 2> in{};
  std::array<int, 2> out{};
  const int log = open((root / "log").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (pipe2(in.data(), O_CLOEXEC) != 0 || pipe2(out.data(), O_CLOEXEC) != 0 ||
      (pid_ = fork()) < 0) {
    throw std::runtime_error("Cannot start a process");
  }
  if (pid_ == 0) {
    dup2(in[0], STDIN_FILENO);
    dup2(out[1], STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    if (kMemoryIsMeasurable) Cap(RLIMIT_AS, caps.address_space);
    Cap(RLIMIT_STACK, 1 << 20);  // Or the stacks of idle threads would use up the address space.
    Cap(RLIMIT_CPU, caps.cpu_seconds);
    Cap(RLIMIT_NOFILE, caps.descriptors);
    if (chdir(home.c_str()) == 0) execv(arguments[0], arguments.data());
    _exit(127);
  }
  for (const int descriptor : {in[0], out[1], log}) close(descriptor);
  stdin_ = in[1];
  std::string ports(256, '\0');
  ports.resize(std::max<ssize_t>(0, read(out[0], ports.data(), ports.size())));
  close(out[0]);
  if (ports.empty()) throw std::runtime_error("The server did not start: " + Log());
  zookeeper = NumberAfter(ports, "\"zookeeper\":");
  rpc = NumberAfter(ports, "\"rpc\":");
  thrift = NumberAfter(ports, "\"thrift\":");
  http = NumberAfter(ports, "\"http\":");
}

ServeProcess::~ServeProcess() { Stop(); }

bool ServeProcess::Stop() {
  if (pid_ == 0) return false;
  close(stdin_);
  int status = -1;
  waitpid(std::exchange(pid_, 0), &status, 0);
  return status == 0;
}

std::string ServeProcess::Log() const { return Contents(root / "log"); }

std::int64_t ServeProcess::Kibibytes(std::string_view field) const {
  return NumberAfter(Contents("/proc/" + std::to_string(pid_) + "/status"),
                     std::string(field) + ':');
}

int ServeProcess::Descriptors(std::string_view named) const {
  int count = 0;
  for (const auto& link :
       std::filesystem::directory_iterator("/proc/" + std::to_string(pid_) + "/fd")) {
    std::error_code closed;
    const std::string target = std::filesystem::read_symlink(link, closed);
    if (!closed && target.find(named) != std::string::npos) ++count;
  }
  return count;
}

std::vector<std::string> ServeProcess::CreateTable(
    const std::string& table, const std::vector<std::string>& split_keys) const {
  pb::CreateTableRequest request;
  *request.mutable_table_schema() = wire::EncodeTable({.name = table, .families = {{.name = "f"}}});
  for (const std::string& key : split_keys) request.add_split_keys(key);
  std::ignore = Client(rpc, "MasterService").Call("CreateTable", request).As<pb::EmptyMsg>();
  return Regions(table);
}

std::vector<std::string> ServeProcess::Regions(const std::string& table) const {
  const auto online = Client(rpc, "AdminService")
                          .Call("GetOnlineRegion", pb::EmptyMsg())
                          .As<pb::GetOnlineRegionResponse>();
  std::vector<std::string> names;
  for (const pb::RegionInfo& region : online.region_info()) {
    if (wire::DecodeTableName(region.table_name()) != table) continue;
    names.push_back(wire::RegionName({region.region_id(), table, region.start_key()}));
  }
  return names;
}

std::string ThriftText(int number, std::string_view text) {
  return ThriftField(11, number, Framed(text));
}

std::string ThriftInt(int number, std::int32_t value) {
  return ThriftField(8, number, Bytes::FromInt(value));
}

std::string ThriftStruct(int number, std::string_view fields) {
  return ThriftField(12, number, fields) + '\0';
}

std::string ThriftCall(std::string_view method, std::string_view fields) {
  return (std::string("\x80\1\0\1", 4) + Framed(method) + Bytes::FromInt(0)).append(fields) + '\0';
}

std::string ThriftClient::Call(std::string_view method, std::string_view fields) const {
  Send(Framed(ThriftCall(method, fields)));
  const std::optional<std::string> reply = Receive();
  return reply ? reply->substr(4 + 4 + method.size() + 4) : "hung up";
}

std::int32_t ThriftClient::OpenScanner(std::string_view table, std::string_view scan) const {
  const std::string reply =
      Call("scannerOpenWithScan", ThriftText(1, table) + ThriftStruct(2, scan));
  if (!reply.starts_with(ThriftField(8, 0, "")))
    throw std::runtime_error(Bytes::ToStringBinary(reply));
  return Bytes::ToInt(reply.substr(3, 4));
}

std::string ThriftClient::ReadScanner(std::int32_t id, std::int32_t rows) const {
  return Call("scannerGetList", ThriftInt(1, id) + ThriftInt(2, rows));
}

bool Eventually(const std::function<bool()>& holds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

}  // namespace hblite::test
