// server/thrift/codec.h: Thrift's binary and compact protocols, on a request and a reply in memory.
#pragma once

#include <thrift/protocol/TProtocol.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/row.h"
#include "wire/buffer.h"

namespace hblite::server::thrift {

namespace protocol = apache::thrift::protocol;

// In all the lists and maps of one request. Parsed, each may take a hundred times its one byte.
inline constexpr std::int32_t kMaxElements = 2'000'000;
inline constexpr std::size_t kMaxNesting = 64;

struct Dialect {
  static constexpr std::size_t kTellingBytes = 5;

  // From the first kTellingBytes of a message. Empty if they are not Thrift.
  static std::optional<Dialect> Of(std::string_view start);

  [[nodiscard]] std::string Name() const;
  bool operator==(const Dialect&) const = default;

  bool framed = false;
  bool compact = false;
};

// Thrown by a read past the end of the input.
struct Truncated : std::exception {
  explicit Truncated(std::size_t bytes) : needed_bytes(bytes) {}
  [[nodiscard]] const char* what() const noexcept override { return "It ends too soon"; }

  std::size_t needed_bytes;  // From the start of the input.
};

// Reads nothing into memory before it has checked that the input holds it. Not thread-safe.
class Codec {
 public:
  static std::unique_ptr<Codec> For(Dialect dialect);
  virtual ~Codec() = default;

  virtual protocol::TProtocol& protocol() = 0;

  // A position of 0 starts a new request.
  virtual void SetInput(std::string_view bytes, std::size_t position = 0) = 0;
  [[nodiscard]] virtual std::size_t position() const = 0;

  // A string, left where it is in the input.
  virtual std::string_view ReadBytes() = 0;

  // A TRowResult, with `sortedColumns` or else `columns`.
  virtual void WriteRow(const Row& row, bool sorted) = 0;

  // What has been written, for the caller to take.
  virtual wire::Buffer& output() = 0;
};

// Finds the end of a message, which on the buffered transport only a walk through it can do. The
// walk carries on where it stopped, so a message costs the same however it is cut up.
class Outline {
 public:
  explicit Outline(Codec& codec) : codec_(&codec) {}

  // Takes all of the message that has come. Returns its size, or the least that it could be, which
  // is more than `bytes` has. Throws if it is malformed or past a limit.
  std::size_t Measure(std::string_view bytes);

  // T_STOP if the call has no such argument.
  [[nodiscard]] protocol::TType TypeOfArgument(std::size_t id) const { return arguments_.at(id); }

 private:
  // A struct or container that the walk is in.
  struct Level {
    bool is_struct = true;
    std::array<protocol::TType, 2> types{};  // Of the values to come, in turn.
    std::uint32_t values = 0;                // For a struct, 1 after a field's header.
  };

  void Step();
  void Enter(protocol::TType type);

  Codec* codec_;
  std::size_t position_ = 0;
  std::vector<Level> levels_;
  std::array<protocol::TType, 8> arguments_{};
  std::string name_;
};

}  // namespace hblite::server::thrift
