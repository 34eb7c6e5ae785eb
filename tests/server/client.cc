#include "tests/server/client.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <stdexcept>

#include "hblite/bytes.h"
#include "wire/schema_codec.h"

namespace hblite::test {
namespace {

class GatedFiles : public FileSystem {
 public:
  explicit GatedFiles(Served& served) : served_(served) {}

  void CreateFolder(const std::string& path) override { files_->CreateFolder(path); }
  std::unique_ptr<FolderLock> LockFolder(const std::string& path) override {
    return files_->LockFolder(path);
  }
  std::vector<std::string> List(const std::string& path) override { return files_->List(path); }
  void SyncFolder(const std::string& path) override { files_->SyncFolder(path); }
  void Rename(const std::string& from, const std::string& to) override { files_->Rename(from, to); }
  void Remove(const std::string& path) override { files_->Remove(path); }
  std::unique_ptr<WritableFile> Create(const std::string& path) override {
    return std::make_unique<Writable>(files_->Create(path), served_.syncs);
  }
  std::unique_ptr<ReadableFile> Open(const std::string& path) override {
    return std::make_unique<Readable>(files_->Open(path), served_.file_reads);
  }

 private:
  struct Writable : WritableFile {
    Writable(std::unique_ptr<WritableFile> real, Gate& own) : file(std::move(real)), gate(own) {}
    void Append(std::string_view bytes) override { file->Append(bytes); }
    void Sync() override {
      gate.Pass();
      file->Sync();
    }
    std::unique_ptr<WritableFile> file;
    Gate& gate;
  };

  struct Readable : ReadableFile {
    Readable(std::unique_ptr<ReadableFile> real, Gate& own) : file(std::move(real)), gate(own) {}
    [[nodiscard]] std::uint64_t Size() const override { return file->Size(); }
    std::size_t Read(std::uint64_t offset, std::span<char> buffer) const override {
      gate.Pass();
      return file->Read(offset, buffer);
    }
    std::unique_ptr<ReadableFile> file;
    Gate& gate;
  };

  Served& served_;
  std::shared_ptr<FileSystem> files_ = NewMemoryFileSystem(std::uint64_t{1} << 30);
};

Connection OpenStore(Served& served) {
  Options options = ManualOptions(server::NewServingClock());
  options.file_system = std::make_shared<GatedFiles>(served);
  return Connection::Open("/store", options);
}

std::string Delimited(const Message& message) {
  std::string bytes;
  std::size_t size = message.ByteSizeLong();
  for (; size >= 0x80; size >>= 7) bytes += static_cast<char>(size | 0x80);
  return bytes + static_cast<char>(size) + message.SerializeAsString();
}

}  // namespace

void Gate::Shut() {
  const std::lock_guard lock(mutex_);
  shut_ = true;
}

void Gate::Open() {
  const std::lock_guard lock(mutex_);
  shut_ = false;
  changed_.notify_all();
}

void Gate::Pass() {
  std::unique_lock lock(mutex_);
  ++waiting_;
  changed_.notify_all();
  changed_.wait(lock, [&] { return !shut_; });
  --waiting_;
}

void Gate::AwaitArrival() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return waiting_ > 0; });
}

Served::Served(const Attributes& configuration) : store(OpenStore(*this)), table(store.table("t")) {
  store.admin().CreateTable({.name = "t", .families = {{.name = "f"}}}, {"m"});
  const auto log = [this](std::string_view line) {
    const std::lock_guard lock(log_mutex_);
    log_.append(line) += '\n';
  };
  server.emplace(store,
                 server::ServerOptions{.configuration = configuration, .clock = clock, .log = log});
}

Served::~Served() {
  syncs.Open();
  file_reads.Open();
  server.reset();
}

std::string Served::Log() {
  const std::lock_guard lock(log_mutex_);
  return log_;
}

pb::RegionSpecifier Served::Region(int index) const {
  return RegionNamed(wire::RegionName(store.admin().GetRegions("t").at(index)));
}

std::string Served::RegionOf(std::string_view row) const {
  return Region(row < "m" ? 0 : 1).value();
}

pb::GetRequest Served::Get(std::string_view row) const { return GetRequest(RegionOf(row), row); }

pb::MutateRequest Served::Put(std::string_view row, std::string_view value) const {
  return PutRequest(RegionOf(row), row, value);
}

pb::MutateRequest Served::Increment(std::string_view row, std::uint64_t nonce) const {
  return IncrementRequest(RegionOf(row), row, nonce);
}

pb::ScanRequest Served::OpenScan() const {
  pb::ScanRequest request;
  *request.mutable_region() = Region();
  request.mutable_scan();
  return request;
}

Socket::Socket(std::uint16_t port) : descriptor_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval patience{.tv_sec = 60, .tv_usec = 0};
  const int on = 1;
  setsockopt(descriptor_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(descriptor_, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  if (connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    close(descriptor_);
    throw std::runtime_error("Cannot connect");
  }
}

Socket::~Socket() { close(descriptor_); }

void Socket::Send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno == EAGAIN) throw std::runtime_error("The server does not read");
    if (sent < 0) return;
    bytes.remove_prefix(sent);
  }
}

void Socket::EndSending() const { shutdown(descriptor_, SHUT_WR); }

std::optional<std::string> Socket::ReceiveBytes(std::size_t count) const {
  std::string bytes(count, '\0');
  for (std::size_t filled = 0; filled < bytes.size();) {
    const ssize_t read = recv(descriptor_, bytes.data() + filled, bytes.size() - filled, 0);
    if (read < 0 && errno == EAGAIN) throw std::runtime_error("The server does not answer");
    if (read <= 0) return std::nullopt;
    filled += read;
  }
  return bytes;
}

std::optional<std::string> Socket::Receive() const {
  std::optional<std::string> length = ReceiveBytes(4);
  if (!length || Bytes::ToInt(*length) < 0) return length;  // Or the call to go on without SASL.
  return ReceiveBytes(Bytes::ToInt(*length));
}

pb::RegionSpecifier RegionNamed(const std::string& name) {
  pb::RegionSpecifier region;
  region.set_type(pb::RegionSpecifier::REGION_NAME);
  region.set_value(name);
  return region;
}

pb::GetRequest GetRequest(const std::string& region, std::string_view row) {
  pb::GetRequest request;
  *request.mutable_region() = RegionNamed(region);
  request.mutable_get()->set_row(std::string(row));
  return request;
}

pb::MutateRequest PutRequest(const std::string& region, std::string_view row,
                             std::string_view value) {
  pb::MutateRequest request;
  *request.mutable_region() = RegionNamed(region);
  pb::MutationProto& mutation = *request.mutable_mutation();
  mutation.set_row(std::string(row));
  mutation.set_mutate_type(pb::MutationProto::PUT);
  pb::MutationProto::ColumnValue& column = *mutation.add_column_value();
  column.set_family("f");
  column.add_qualifier_value()->set_value(std::string(value));
  return request;
}

pb::MutateRequest IncrementRequest(const std::string& region, std::string_view row,
                                   std::uint64_t nonce) {
  pb::MutateRequest request = PutRequest(region, row, Bytes::FromLong(1));
  request.mutable_mutation()->set_mutate_type(pb::MutationProto::INCREMENT);
  request.mutable_mutation()->set_nonce(nonce);
  return request;
}

pb::ScanRequest ScanRequest(const std::string& region, std::uint32_t rows) {
  pb::ScanRequest request;
  *request.mutable_region() = RegionNamed(region);
  request.mutable_scan();
  request.set_number_of_rows(rows);
  return request;
}

std::string Framed(std::string_view message) {
  return Bytes::FromInt(static_cast<int>(message.size())).append(message);
}

std::string Handshake(std::string_view service, std::string_view codec,
                      const std::string& version) {
  pb::ConnectionHeader header;
  if (!version.empty()) header.mutable_version_info()->set_version(version);
  header.set_service_name(std::string(service));
  if (!codec.empty()) {
    header.set_cell_block_codec_class("org.apache.hadoop.hbase.codec." + std::string(codec));
  }
  return std::string("HBas\0P", 6) + Framed(header.SerializeAsString());
}

std::string Request(std::uint32_t id, std::string_view method, const Message& request,
                    std::string_view cells) {
  pb::RequestHeader header;
  header.set_call_id(id);
  header.set_method_name(std::string(method));
  header.set_request_param(true);
  header.mutable_cell_block_meta()->set_length(static_cast<std::uint32_t>(cells.size()));
  return Framed(Delimited(header) + Delimited(request).append(cells));
}

Answer ReceiveAnswer(const Socket& socket) {
  const std::optional<std::string> frame = socket.Receive();
  if (!frame) return {.failure = "hung up"};
  wire::FieldReader fields(*frame, "The reply");
  pb::ResponseHeader header;
  if (!header.ParseFromString(std::string(fields.Delimited()))) {
    throw std::runtime_error("The reply has no header");
  }
  Answer answer{.id = header.call_id(), .failure = header.exception().stack_trace()};
  if (!header.has_exception()) answer.message = fields.Delimited();
  answer.cells = fields.Bytes(header.cell_block_meta().length());
  if (!fields.rest().empty()) throw std::runtime_error("The reply has bytes left over");
  return answer;
}

}  // namespace hblite::test
