#include "wal/log_reader.h"

#include <fmt/core.h>

#include <utility>

namespace hblite::wal {

LogReader::LogReader(std::string path, std::string_view file, Position start)
    : path_(std::move(path)), file_(file), position_(start) {}

std::optional<Record> LogReader::Next() {
  while ((record_offset_ = position_.offset) < file_.size()) {
    const std::optional<Record> record = DecodeRecordAt(file_.substr(position_.offset), position_);
    if (!record) {
      if (LaterRecordCallsThisSynced()) throw Corruption("a record that was synced is damaged");
      break;
    }
    sealed_ = record->payload.empty();
    position_.offset += kHeaderBytes + record->payload.size();
    if (!sealed_) return record;
  }
  return std::nullopt;
}

bool LogReader::LaterRecordCallsThisSynced() const {
  for (Position at = position_; at.offset < file_.size();) {
    const std::optional<Record> record = DecodeRecordAt(file_.substr(at.offset), at);
    if (record && record->synced_offset > position_.offset) return true;
    at.offset += record ? kHeaderBytes + record->payload.size() : 1;
  }
  return false;
}

Error LogReader::Corruption(std::string_view problem) const {
  return {ErrorCode::kCorruption,
          fmt::format("{} at offset {}: {}", path_, record_offset_, problem)};
}

}  // namespace hblite::wal
