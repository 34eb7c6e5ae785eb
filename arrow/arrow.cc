#include "hblite/arrow.h"

#include <utility>

#include "arrow/row_decoder.h"

namespace hblite {

std::size_t ArrowBatch::rows() const { return data_->length; }

void ArrowBatch::Export(ArrowSchema* schema, ArrowArray* array) const {
  if (schema != nullptr) columnar::Export(*data_, *schema);
  try {
    if (array != nullptr) columnar::Export(data_, *array);
  } catch (...) {
    if (schema != nullptr) schema->release(schema);
    throw;
  }
}

ArrowBuilder::ArrowBuilder(ArrowMapping mapping)
    : decoder_(std::make_unique<columnar::RowDecoder>(std::move(mapping))) {}
ArrowBuilder::ArrowBuilder(ArrowBuilder&& other) noexcept = default;
ArrowBuilder& ArrowBuilder::operator=(ArrowBuilder&& other) noexcept = default;
ArrowBuilder::~ArrowBuilder() = default;

std::optional<ArrowBatch> ArrowBuilder::Read(ChangeStream& stream, ArrowLimits limits) {
  constexpr std::size_t kMaxBytes = std::size_t{1} << 30;  // Half of what an offset can reach.
  if (limits.rows == 0 || limits.bytes == 0 || limits.bytes > kMaxBytes) {
    columnar::Refuse("A batch's limits are at least 1 row, and from 1 byte to 1 GiB");
  }
  decoder_->Guarded([&] {
    while (rows() < limits.rows && bytes() < limits.bytes) {
      const Change* change = stream.Next();
      if (change == nullptr) break;
      Add(*change);
    }
  });
  if (rows() == 0) return std::nullopt;
  return Finish();
}

void ArrowBuilder::Add(const Change& change) {
  if (change.kind == Change::Kind::kRow) return decoder_->Add(change.row, change.cells.cells());
  if (change.kind == Change::Kind::kWrite || change.kind == Change::Kind::kExpiry) {
    columnar::Refuse("Batches hold whole rows, and a stream of every change has none");
  }
}

void ArrowBuilder::Add(std::string_view key, std::span<const Cell> cells) {
  decoder_->Add(key, cells);
}

std::size_t ArrowBuilder::rows() const { return decoder_->rows(); }
std::size_t ArrowBuilder::bytes() const { return decoder_->bytes(); }

ArrowBatch ArrowBuilder::Finish() {
  ArrowBatch batch;
  batch.data_ = decoder_->Finish();
  batch.columns_ = std::make_shared<const std::vector<ArrowColumn>>(decoder_->columns());
  return batch;
}

}  // namespace hblite
