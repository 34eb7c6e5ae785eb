#include "server/thrift/codec.h"

#include <fmt/core.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TVirtualTransport.h>

#include <algorithm>
#include <map>
#include <stdexcept>

namespace hblite::server::thrift {
namespace {

using protocol::TProtocolException;
using protocol::TType;

constexpr std::int32_t kMaxNameBytes = 255;

class Memory final : public apache::thrift::transport::TVirtualTransport<Memory> {
 public:
  std::string_view Take(std::size_t count) {
    if (count > input.size() - position) throw Truncated(position + count);
    position += count;
    return {input.data() + (position - count), count};
  }

  std::uint32_t readAll(std::uint8_t* to, std::uint32_t count) {
    std::copy_n(Take(count).data(), count, reinterpret_cast<char*>(to));
    return count;
  }

  void write(const std::uint8_t* from, std::uint32_t count) {
    output.Append({reinterpret_cast<const char*>(from), count});
  }

  static const std::uint8_t* borrow(std::uint8_t* /*to*/, std::uint32_t* /*count*/) {
    return nullptr;
  }

  std::string_view input;
  std::size_t position = 0;
  wire::Buffer output;
};

// Java's ByteBuffer compares signed bytes.
struct JavaLess {
  bool operator()(std::string_view a, std::string_view b) const {
    return std::ranges::lexicographical_compare(a, b, [](char x, char y) {
      return static_cast<signed char>(x) < static_cast<signed char>(y);
    });
  }
};

std::string ColumnOf(const Cell& cell) { return fmt::format("{}:{}", cell.family, cell.qualifier); }

bool AscendAsColumns(std::span<const Cell> cells) {
  return std::ranges::adjacent_find(cells, [](const Cell& a, const Cell& b) {
           return a.family == b.family ? !JavaLess()(a.qualifier, b.qualifier)
                                       : !JavaLess()(ColumnOf(a), ColumnOf(b));
         }) == cells.end();
}

using Binary = protocol::TBinaryProtocolT<Memory>;
using Compact = protocol::TCompactProtocolT<Memory>;

template <typename Base>
class CodecOn final : public Codec, Base {
 public:
  // The limit on strings reaches only a method's name, as all others come through ReadBytes.
  template <typename... More>
  explicit CodecOn(const std::shared_ptr<Memory>& memory, More... more)
      : Base(memory, kMaxNameBytes, kMaxElements, more...), memory_(*memory) {}

  protocol::TProtocol& protocol() override { return *this; }
  [[nodiscard]] std::size_t position() const override { return memory_.position; }
  wire::Buffer& output() override { return memory_.output; }

  void SetInput(std::string_view bytes, std::size_t position) override {
    memory_.input = bytes;
    memory_.position = position;
    if (position == 0) elements_ = 0;
  }

  std::string_view ReadBytes() override {
    std::int32_t size = 0;
    if constexpr (std::is_same_v<Base, Compact>) {
      this->readVarint32(size);
    } else {
      this->readI32(size);
    }
    if (size < 0) throw TProtocolException(TProtocolException::NEGATIVE_SIZE);
    return memory_.Take(static_cast<std::size_t>(size));
  }

  void WriteRow(const Row& row, bool sorted) override {
    this->writeStructBegin("TRowResult");
    this->writeFieldBegin("row", protocol::T_STRING, 1);
    WriteBytes(row.key());
    if (sorted) {
      WriteSortedColumns(row.cells());
    } else if (AscendAsColumns(row.cells())) {
      WriteColumns(row.cells());
    } else {
      // Clients show a map in the order that it came. A raw scan may repeat a column.
      std::map<std::string, Cell, JavaLess> by_column;
      for (const Cell& cell : row) by_column.insert_or_assign(ColumnOf(cell), cell);
      std::vector<Cell> cells;
      cells.reserve(by_column.size());
      for (const auto& entry : by_column) cells.push_back(entry.second);
      WriteColumns(cells);
    }
    EndStruct();
  }

 private:
  std::uint32_t readBinary_virt(std::string& text) override {
    text = ReadBytes();
    return static_cast<std::uint32_t>(text.size());
  }
  std::uint32_t readString_virt(std::string& text) override { return readBinary_virt(text); }
  std::uint32_t skip_virt(TType type) override { return protocol::skip(protocol(), type); }

  std::uint32_t readFieldBegin_virt(std::string& name, TType& type, std::int16_t& id) override {
    CheckTypes(1);
    return this->readFieldBegin(name, type, id);
  }
  std::uint32_t readListBegin_virt(TType& type, std::uint32_t& size) override {
    CheckTypes(1);
    const std::uint32_t bytes = this->readListBegin(type, size);
    Count(size);
    return bytes;
  }
  std::uint32_t readSetBegin_virt(TType& type, std::uint32_t& size) override {
    return readListBegin_virt(type, size);
  }
  std::uint32_t readMapBegin_virt(TType& key, TType& value, std::uint32_t& size) override {
    CheckTypes(2);
    const std::uint32_t bytes = this->readMapBegin(key, value, size);
    Count(size);
    return bytes;
  }

  // The binary protocol casts the next bytes to TType, which is undefined for most values.
  void CheckTypes(std::size_t count) const {
    if constexpr (std::is_same_v<Base, Binary>) {
      for (const char type : memory_.input.substr(memory_.position, count)) {
        if (static_cast<std::uint8_t>(type) <= protocol::T_LIST) continue;
        throw TProtocolException(TProtocolException::INVALID_DATA, "invalid TType");
      }
    }
  }

  void Count(std::uint32_t elements) {
    elements_ += elements;
    if (elements_ > kMaxElements) throw TProtocolException(TProtocolException::SIZE_LIMIT);
  }

  void WriteColumns(std::span<const Cell> cells) {
    this->writeFieldBegin("columns", protocol::T_MAP, 2);
    Base::writeMapBegin(protocol::T_STRING, protocol::T_STRUCT,
                        static_cast<std::uint32_t>(cells.size()));
    for (const Cell& cell : cells) {
      WriteColumnName(cell);
      WriteCell(cell);
    }
  }

  void WriteSortedColumns(std::span<const Cell> cells) {
    this->writeFieldBegin("sortedColumns", protocol::T_LIST, 3);
    this->writeListBegin(protocol::T_STRUCT, static_cast<std::uint32_t>(cells.size()));
    for (const Cell& cell : cells) {
      this->writeStructBegin("TColumn");
      this->writeFieldBegin("columnName", protocol::T_STRING, 1);
      WriteColumnName(cell);
      this->writeFieldBegin("cell", protocol::T_STRUCT, 2);
      WriteCell(cell);
      EndStruct();
    }
  }

  void WriteCell(const Cell& cell) {
    this->writeStructBegin("TCell");
    this->writeFieldBegin("value", protocol::T_STRING, 1);
    WriteBytes(cell.value);
    this->writeFieldBegin("timestamp", protocol::T_I64, 2);
    this->writeI64(cell.timestamp);
    EndStruct();
  }

  void WriteColumnName(const Cell& cell) {
    WriteBytes(cell.family, std::string_view(":"), cell.qualifier);
  }

  // One string, from its pieces.
  void WriteBytes(auto... pieces) {
    const std::size_t size = (pieces.size() + ...);
    if constexpr (std::is_same_v<Base, Compact>) {
      this->writeVarint32(static_cast<std::uint32_t>(size));
    } else {
      this->writeI32(static_cast<std::int32_t>(size));
    }
    char* to = memory_.output.Extend(size);
    ((to = wire::StoreBytes(to, pieces)), ...);
  }

  void EndStruct() {
    this->writeFieldStop();
    this->writeStructEnd();
  }

  Memory& memory_;  // Base owns it.
  std::int64_t elements_ = 0;
};

}  // namespace

// Binary starts 80 01, or in its old form with the length of the method's name. Compact starts 82.
// A frame has its length in front of those.
std::optional<Dialect> Dialect::Of(std::string_view start) {
  const auto first = static_cast<std::uint8_t>(start[0]);
  const auto fifth = static_cast<std::uint8_t>(start[4]);
  if (first == 0x80 || first == 0x82) return Dialect{.framed = false, .compact = first == 0x82};
  if (first >= 0x80) return std::nullopt;
  if (fifth == 0x80 || fifth == 0x82) return Dialect{.framed = true, .compact = fifth == 0x82};
  if (fifth == 0 && first < ' ') return Dialect{.framed = true};
  if (start.starts_with(std::string_view("\0\0\0", 3))) return Dialect{};
  return std::nullopt;
}

std::string Dialect::Name() const {
  return fmt::format("the {} transport and the {} protocol", framed ? "framed" : "buffered",
                     compact ? "compact" : "binary");
}

std::unique_ptr<Codec> Codec::For(Dialect dialect) {
  const auto memory = std::make_shared<Memory>();
  if (dialect.compact) return std::make_unique<CodecOn<Compact>>(memory);
  return std::make_unique<CodecOn<Binary>>(memory, /*strict_read=*/false, /*strict_write=*/true);
}

std::size_t Outline::Measure(std::string_view bytes) {
  codec_->SetInput(bytes, position_);
  try {
    while (position_ == 0 || !levels_.empty()) {
      Step();
      position_ = codec_->position();
    }
  } catch (const Truncated& truncated) {
    return truncated.needed_bytes;
  }
  return position_;
}

// Each step changes nothing until it has read all that it needs, so it can be tried again.
void Outline::Step() {
  protocol::TProtocol& in = codec_->protocol();
  if (position_ == 0) {
    protocol::TMessageType type{};
    std::int32_t sequence = 0;
    in.readMessageBegin(name_, type, sequence);
    return Enter(protocol::T_STRUCT);
  }
  const std::size_t depth = levels_.size() - 1;
  Level& level = levels_.back();
  if (level.values > 0) {
    Enter(level.types[level.values % 2]);
    --levels_[depth].values;
    return;
  }
  if (!level.is_struct) return levels_.pop_back();

  std::int16_t id = 0;
  TType type{};
  in.readFieldBegin(name_, type, id);
  if (type == protocol::T_STOP) {
    in.readStructEnd();
    return levels_.pop_back();
  }
  level = {.types = {type, type}, .values = 1};
  const auto index = static_cast<std::size_t>(id);
  if (depth == 0 && index < arguments_.size()) arguments_[index] = type;
}

void Outline::Enter(TType type) {
  protocol::TProtocol& in = codec_->protocol();
  Level level{.is_struct = type == protocol::T_STRUCT};
  switch (type) {
    case protocol::T_STRING:
      codec_->ReadBytes();
      return;
    case protocol::T_STRUCT:
      in.readStructBegin(name_);
      break;
    case protocol::T_MAP:
      in.readMapBegin(level.types[0], level.types[1], level.values);
      level.values *= 2;
      break;
    case protocol::T_LIST:
    case protocol::T_SET:
      in.readListBegin(level.types[0], level.values);
      level.types[1] = level.types[0];
      break;
    default:
      in.skip(type);  // Throws for a type that does not exist.
      return;
  }
  if (levels_.size() == kMaxNesting) throw TProtocolException(TProtocolException::DEPTH_LIMIT);
  levels_.push_back(level);
}

}  // namespace hblite::server::thrift
