// server/thrift/call.h: one call, and the table of methods that serve calls.
//
// A handler reports a failure by throwing, as HBase's does. An Error of kIllegalArgument stands for
// Java's unchecked exceptions, and becomes a TApplicationException. Any other becomes an IOError.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "hblite/error.h"
#include "server/control/traffic.h"
#include "server/thrift/codec.h"
#include "server/thrift/hbase_types.h"
#include "server/thrift/request.h"
#include "wire/java_exception.h"

namespace hblite::server::thrift {

inline constexpr wire::JavaClass kIoException{"java.io.IOException", false};

// A handler's answer of type list<TRowResult>, encoded as the rows are read.
class RowList {
 public:
  explicit RowList(Codec& codec, bool sort_columns = false)
      : codec_(codec), sort_columns_(sort_columns) {}

  // Leaves out an empty row.
  void Add(const Row& row) {
    if (row.empty()) return;
    codec_.WriteRow(row, sort_columns_);
    ++size_;
  }

  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return codec_.output().size(); }

 private:
  Codec& codec_;
  bool sort_columns_;
  std::uint32_t size_ = 0;
};

// A call whose header has been read.
struct Call {
  // Shows the call to the controls, if they are on. Throws for a fault that stops it being served.
  void Admit(control::Request request);

  // Throws if the fault is to fail part of a batch. The rest has been served.
  void FailRemoved() const;

  // Each writes the whole reply.
  void Succeed(const auto& result) {
    BeginReply(protocol::T_REPLY);
    result.write(&codec.protocol());
  }
  void Succeed(const RowList& list);

  // Discards what was written before.
  void BeginReply(protocol::TMessageType type);

  Codec& codec;
  control::Traffic* traffic = nullptr;
  std::string method{};
  std::int32_t sequence = 0;
  control::Admission admission{};
  wire::Buffer rows{};  // The end of the reply, if it is a RowList. The rest is the codec's output.
};

// How Java's client reports a batch in which some actions failed.
wire::JavaException BatchFailure(std::size_t actions, const wire::JavaException& first);

template <typename Arguments, typename Result>
struct Signature {
  const char* name;
};

#define HBLITE_SIGNATURE(name) \
  Signature<idl::Hbase_##name##_args, idl::Hbase_##name##_result> { #name }

class Methods {
 public:
  struct Method {
    std::function<void(Call&)> serve;
    bool has_io_error = false;
  };

  // Serves each method with `handler(arguments)`, or `handler(arguments, call)` for a RowList.
  // Thrift 1 has families of methods that differ by an argument, so one handler may serve several.
  // A handler of kNext admits the call itself, as only it knows the table.
  void Add(control::Method kind, const auto& handler, auto... signatures) {
    (AddOne(kind, handler, signatures), ...);
  }

  // Null if we lack it.
  [[nodiscard]] const Method* Find(std::string_view name) const {
    const auto found = methods_.find(name);
    return found == methods_.end() ? nullptr : &found->second;
  }

 private:
  template <typename Arguments, typename Result>
  void AddOne(control::Method kind, const auto& handler, Signature<Arguments, Result> signature) {
    Method& method = methods_[signature.name];
    method.has_io_error = requires(Result result) { result.io; };
    method.serve = [kind, handler](Call& call) {
      Arguments arguments;
      arguments.read(&call.codec.protocol());
      if (call.traffic != nullptr && kind != control::Method::kNext) Admit(kind, arguments, call);
      if constexpr (requires { handler(arguments, call); }) {
        call.Succeed(handler(arguments, call));
      } else {
        Result result;
        if constexpr (requires { result.success; }) {
          result.success = handler(arguments);
          result.__isset.success = true;
        } else {
          handler(arguments);
        }
        call.Succeed(result);
      }
      call.FailRemoved();
    };
  }

  static void Admit(control::Method kind, auto& arguments, Call& call) {
    control::Request request{.protocol = {}, .call = {}, .method = kind};
    if (kind != control::Method::kAdmin) Describe(arguments, request);
    call.Admit(std::move(request));
    if (!call.admission.fails.empty()) RemoveFailing(arguments, call.admission.fails);
  }

  std::map<std::string, Method, std::less<>> methods_;
};

// Runs `step` where HBase catches IllegalArgumentException, and throws IllegalArgument for it.
auto DeclaringIllegalArgument(const auto& step) {
  try {
    return step();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kIllegalArgument) throw;
    idl::IllegalArgument failure;
    failure.message = std::string("java.lang.IllegalArgumentException: ") + error.what();
    throw std::move(failure);
  }
}

}  // namespace hblite::server::thrift
