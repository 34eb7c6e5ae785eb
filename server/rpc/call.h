// server/rpc/call.h: one call, and the table of methods that serve calls.
#pragma once

#include <google/protobuf/arena.h>
#include <google/protobuf/message_lite.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "server/net/session.h"
#include "wire/cell_block.h"
#include "wire/java_exception.h"

namespace hblite::server::rpc {

// What a client said of itself when it connected.
struct ClientTraits {
  wire::CellCodec codec = wire::CellCodec::kNone;
  bool reads_get_blocks = false;     // Takes a Get's cells in a cell block.
  bool retries_large_multi = false;  // Understands MultiActionResultTooLarge.
  bool may_be_async = false;         // Has Java's AsyncTable.
};

struct Call {
  std::uint32_t id = 0;
  std::string_view method{};
  ClientTraits client{};
  std::chrono::milliseconds timeout{};
  std::string_view request{};
  wire::CellBlockReader request_cells{};
  wire::Buffer reply_cells{};

  // Set by the controls.
  std::uint64_t request_id = 0;
  bool drops_connection = false;
};

// Throws kDoNotRetry if the bytes are damaged or lack a required field. A message that has
// repeated fields belongs on an arena, which limits how large it may grow.
void Parse(std::string_view bytes, google::protobuf::MessageLite& message);

net::Reply Success(std::uint32_t call_id, const google::protobuf::MessageLite& response,
                   wire::Buffer cells = {});
net::Reply Failure(std::uint32_t call_id, const wire::JavaException& exception);

// The methods of one service, by name.
class Service {
 public:
  using Method = std::function<net::Reply(Call&)>;

  // Serves a method with `(owner->*handler)(request, response)`, or with the Call as a third.
  template <typename Owner, typename Request, typename Response, typename... MaybeCall>
  void Add(std::string name, Owner* owner,
           void (Owner::*handler)(const Request&, Response&, MaybeCall&...)) {
    methods_[std::move(name)] = [owner, handler](Call& call) {
      alignas(std::max_align_t) std::array<char, kArenaBytes> first_block;
      google::protobuf::Arena arena(first_block.data(), first_block.size());
      auto& request = *google::protobuf::Arena::CreateMessage<Request>(&arena);
      auto& response = *google::protobuf::Arena::CreateMessage<Response>(&arena);
      Parse(call.request, request);
      (owner->*handler)(request, response, static_cast<MaybeCall&>(call)...);
      return Success(call.id, response, std::move(call.reply_cells));
    };
  }

  // Replaces each method with `wrap(name, method)`.
  void Wrap(const auto& wrap) {
    for (auto& [name, method] : methods_) method = wrap(name, std::move(method));
  }

  // Null if we lack it.
  [[nodiscard]] const Method* Find(std::string_view name) const;

 private:
  static constexpr std::size_t kArenaBytes = 4096;

  std::map<std::string, Method, std::less<>> methods_;
};

using ServiceTable = std::map<std::string, Service, std::less<>>;

}  // namespace hblite::server::rpc
