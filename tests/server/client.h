// tests/server/client.h: a served store, and a client that will send it anything.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "hblite/connection.h"
#include "server/server.h"
#include "tests/engine/fakes.h"
#include "wire/data_codec.h"
#include "wire/proto/rpc.pb.h"

namespace hblite::test {

using Message = google::protobuf::MessageLite;

// Holds up each thread that reaches it while it is shut.
class Gate {
 public:
  void Shut();
  void Open();
  void Pass();
  void AwaitArrival();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool shut_ = false;
  int waiting_ = 0;
};

// The table "t", with the family "f" and two regions cut at "m", on loopback.
class Served {
 public:
  explicit Served(const Attributes& configuration = {});
  ~Served();

  [[nodiscard]] pb::RegionSpecifier Region(int index = 0) const;
  [[nodiscard]] std::string Log();

  [[nodiscard]] pb::GetRequest Get(std::string_view row) const;
  [[nodiscard]] pb::MutateRequest Put(std::string_view row, std::string_view value) const;
  [[nodiscard]] pb::MutateRequest Increment(std::string_view row, std::uint64_t nonce) const;
  [[nodiscard]] pb::ScanRequest OpenScan() const;  // Of the first region, a row at a time.

  Gate syncs;
  Gate file_reads;
  const std::shared_ptr<FakeClock> clock = std::make_shared<FakeClock>(1000);  // The server's.
  Connection store;
  Table table;
  std::optional<server::Server> server;

 private:
  [[nodiscard]] std::string RegionOf(std::string_view row) const;

  std::mutex log_mutex_;
  std::string log_;
};

// Its calls throw if the server keeps them waiting for a minute.
class Socket {
 public:
  explicit Socket(std::uint16_t port);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  // Says nothing if the server has hung up.
  void Send(std::string_view bytes) const;
  void EndSending() const;

  // A message without its length. Empty if the server has hung up.
  [[nodiscard]] std::optional<std::string> Receive() const;
  [[nodiscard]] std::optional<std::string> ReceiveBytes(std::size_t count) const;

 private:
  int descriptor_;
};

struct Answer {
  std::uint32_t id = 0;
  std::string failure{};  // "class: message", or empty.
  std::string message{};
  std::string cells{};

  template <typename Response>
  [[nodiscard]] Response As() const {
    Response response;
    if (!failure.empty() || !response.ParseFromString(message)) throw std::runtime_error(failure);
    return response;
  }
};

// These use the empty column of the family "f".
pb::RegionSpecifier RegionNamed(const std::string& name);
pb::GetRequest GetRequest(const std::string& region, std::string_view row);
pb::MutateRequest PutRequest(const std::string& region, std::string_view row,
                             std::string_view value);
pb::MutateRequest IncrementRequest(const std::string& region, std::string_view row,
                                   std::uint64_t nonce);
pb::ScanRequest ScanRequest(const std::string& region, std::uint32_t rows);

std::string Framed(std::string_view message);
std::string Handshake(std::string_view service, std::string_view codec = "KeyValueCodec",
                      const std::string& version = "");
std::string Request(std::uint32_t id, std::string_view method, const Message& request,
                    std::string_view cells = {});
Answer ReceiveAnswer(const Socket& socket);

class Client : public Socket {
 public:
  explicit Client(const Served& served, std::string_view service = "ClientService")
      : Client(served.server->rpc_port(), service) {}
  explicit Client(std::uint16_t port, std::string_view service = "ClientService",
                  std::string_view codec = "KeyValueCodec")
      : Socket(port) {
    Send(Handshake(service, codec));
  }

  Answer Call(std::string_view method, const Message& request, std::string_view cells = {}) const {
    Send(Request(0, method, request, cells));
    return ReceiveAnswer(*this);
  }
};

}  // namespace hblite::test
