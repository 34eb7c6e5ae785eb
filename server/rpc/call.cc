#include "server/rpc/call.h"

#include <fmt/core.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <limits>

#include "wire/proto/rpc.pb.h"

namespace hblite::server::rpc {
namespace {

namespace pb = hbase::pb;
using google::protobuf::MessageLite;
using google::protobuf::io::CodedOutputStream;

// Java reads a reply's length as an int.
constexpr std::size_t kMaxReplyBytes = std::numeric_limits<std::int32_t>::max();

// Two bytes of a message can become a hundred in memory.
constexpr std::uint64_t kMaxParsedBytes = std::uint64_t{256} << 20;
constexpr int kSliceBytes = 256 << 10;

// Gives out a message in slices, and stops once what has been made of them is too large.
class MeteredInput final : public google::protobuf::io::ZeroCopyInputStream {
 public:
  MeteredInput(std::string_view bytes, const google::protobuf::Arena& arena)
      : slices_(bytes.data(), static_cast<int>(bytes.size()), kSliceBytes), arena_(arena) {}

  [[nodiscard]] bool is_over_limit() const { return arena_.SpaceAllocated() > kMaxParsedBytes; }

  bool Next(const void** data, int* size) override {
    return !is_over_limit() && slices_.Next(data, size);
  }
  void BackUp(int count) override { slices_.BackUp(count); }
  bool Skip(int count) override { return slices_.Skip(count); }
  [[nodiscard]] std::int64_t ByteCount() const override { return slices_.ByteCount(); }

 private:
  google::protobuf::io::ArrayInputStream slices_;
  const google::protobuf::Arena& arena_;
};

bool ParsePartial(std::string_view bytes, MessageLite& message) {
  if (bytes.size() <= kSliceBytes || message.GetArena() == nullptr) {
    return message.ParsePartialFromArray(bytes.data(), static_cast<int>(bytes.size()));
  }
  MeteredInput input(bytes, *message.GetArena());
  const bool parsed = message.ParsePartialFromZeroCopyStream(&input);
  if (input.is_over_limit()) {
    throw wire::JavaException(wire::kRequestTooBig,
                              fmt::format("The {} has so many parts that they take over {} MiB",
                                          message.GetTypeName(), kMaxParsedBytes >> 20));
  }
  return parsed;
}

std::size_t DelimitedSize(const MessageLite* message) {
  if (message == nullptr) return 0;
  const std::size_t size = message->ByteSizeLong();
  return CodedOutputStream::VarintSize64(size) + size;
}

net::Reply Frame(const pb::ResponseHeader& header, const MessageLite* response,
                 wire::Buffer cells) {
  const std::size_t head_bytes = DelimitedSize(&header) + DelimitedSize(response);
  const std::size_t total_bytes = head_bytes + cells.size();
  if (total_bytes > kMaxReplyBytes) {
    throw Error(ErrorCode::kDoNotRetry,
                fmt::format("A reply of {} bytes is more than RPC can carry", total_bytes));
  }
  net::Reply reply{.body = std::move(cells)};
  auto* to = reinterpret_cast<std::uint8_t*>(wire::StoreBigEndian(
      reply.head.Extend(4 + head_bytes), static_cast<std::uint32_t>(total_bytes)));
  for (const MessageLite* message : {static_cast<const MessageLite*>(&header), response}) {
    if (message == nullptr) continue;
    to = CodedOutputStream::WriteVarint32ToArray(message->GetCachedSize(), to);
    to = message->SerializeWithCachedSizesToArray(to);
  }
  return reply;
}

}  // namespace

void Parse(std::string_view bytes, MessageLite& message) {
  if (!ParsePartial(bytes, message) || !message.IsInitialized()) {
    throw Error(ErrorCode::kDoNotRetry,
                fmt::format("The {} is damaged or lacks a required field", message.GetTypeName()));
  }
}

net::Reply Success(std::uint32_t call_id, const MessageLite& response, wire::Buffer cells) {
  pb::ResponseHeader header;
  header.set_call_id(call_id);
  if (!cells.empty()) {
    header.mutable_cell_block_meta()->set_length(static_cast<std::uint32_t>(cells.size()));
  }
  return Frame(header, &response, std::move(cells));
}

net::Reply Failure(std::uint32_t call_id, const wire::JavaException& exception) {
  pb::ResponseHeader header;
  header.set_call_id(call_id);
  pb::ExceptionResponse& message = *header.mutable_exception();
  message.set_exception_class_name(std::string(exception.java_class().name));
  message.set_stack_trace(exception.Trace());
  message.set_do_not_retry(exception.java_class().do_not_retry);
  return Frame(header, nullptr, {});
}

const Service::Method* Service::Find(std::string_view name) const {
  const auto found = methods_.find(name);
  return found == methods_.end() ? nullptr : &found->second;
}

}  // namespace hblite::server::rpc
