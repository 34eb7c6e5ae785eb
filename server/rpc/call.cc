#include "server/rpc/call.h"

#include <fmt/core.h>
#include <google/protobuf/io/coded_stream.h>

#include <limits>

#include "wire/proto/rpc.pb.h"

namespace hblite::server::rpc {
namespace {

namespace pb = hbase::pb;
using google::protobuf::MessageLite;
using google::protobuf::io::CodedOutputStream;

// Java reads a reply's length as an int.
constexpr std::size_t kMaxReplyBytes = std::numeric_limits<std::int32_t>::max();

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
  if (!message.ParsePartialFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      !message.IsInitialized()) {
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
