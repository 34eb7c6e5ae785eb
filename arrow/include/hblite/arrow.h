// hblite/arrow.h: rows as Apache Arrow record batches, with no Arrow library. See docs/arrow.md.
//
//   ArrowBuilder builder({.columns = {{"id", ":key", "BIGINT"}, {"heat", "m:heat", "DOUBLE"}}});
//   while (const std::optional<ArrowBatch> batch = builder.Read(stream)) {
//     ArrowSchema schema;
//     ArrowArray array;
//     batch->Export(&schema, &array);  // Then, say, arrow::ImportRecordBatch(&array, &schema).
//   }
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/feed.h"

// Arrow's C data interface fixes these names, and this guard, so that every library may declare it.
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

extern "C" {

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

}  // extern "C"

#endif  // ARROW_C_DATA_INTERFACE

namespace hblite {

namespace columnar {
struct Finished;
class RowDecoder;
}  // namespace columnar

enum class ValueEncoding : std::uint8_t {
  kBinary,  // As `Bytes.toBytes` and Flink write it.
  kText,
};

struct ArrowColumn {
  std::string name{};

  // "family:qualifier"  the newest value of that column; JSON, if the type is nested
  // "family"            a ROW whose fields are qualifiers, or a MAP of those that no column takes
  // ":key"              the row key
  // ":part"             the next part of the row key; the parts must use it up
  // ":deleted"          a BOOLEAN: the row is gone, and all but its key columns are null
  std::string source{};

  std::string type = "STRING";  // As in SQL: "DECIMAL(10,2)", "ROW<a INT, b ARRAY<STRING>>".
  ValueEncoding encoding = ValueEncoding::kBinary;

  // The length in bytes of a key or a part, where its type or a delimiter does not tell.
  std::size_t width = 0;

  bool operator==(const ArrowColumn&) const = default;
};

struct ArrowMapping {
  std::vector<ArrowColumn> columns{};
  std::string key_delimiter{};                      // Between the parts of a key.
  std::optional<std::string> null_string = "null";  // A STRING cell that means NULL, as in Flink.

  // If not, qualifiers and names match whatever their ASCII case, and a row with two cells that
  // differ only so is an error.
  bool case_sensitive = true;

  // If set, a qualifier that no column takes becomes a new column of this type, or a new field if
  // its family is a ROW. If not, its cells are left out.
  std::optional<std::string> discover{};
  ValueEncoding discover_encoding = ValueEncoding::kBinary;  // A field has that of its ROW.
  std::string discovered_name = "{family}_{qualifier}";
  std::size_t max_columns = 1000;  // The fields of a family's ROW count.
};

// A batch ends with the row that takes it to either.
struct ArrowLimits {
  std::size_t rows = 65'536;
  std::size_t bytes = std::size_t{32} << 20;  // At most 1 GiB.
};

// Immutable, and cheap to copy.
class ArrowBatch {
 public:
  [[nodiscard]] std::size_t rows() const;

  // Those of the mapping, then those discovered so far. A mapping with these has the same schema.
  [[nodiscard]] const std::vector<ArrowColumn>& columns() const { return *columns_; }

  // Fills each that is not null with a struct of the columns, sharing the buffers. The caller must
  // call their `release`, on any thread and at any time.
  void Export(ArrowSchema* schema, ArrowArray* array) const;

 private:
  friend class ArrowBuilder;
  ArrowBatch() = default;

  std::shared_ptr<const columnar::Finished> data_;
  std::shared_ptr<const std::vector<ArrowColumn>> columns_;
};

// For one thread at a time. Once a row or a stream has failed, each later call throws the same.
class ArrowBuilder {
 public:
  // Throws kIllegalArgument for a mapping that makes no sense.
  explicit ArrowBuilder(ArrowMapping mapping);
  ArrowBuilder(ArrowBuilder&& other) noexcept;
  ArrowBuilder& operator=(ArrowBuilder&& other) noexcept;
  ~ArrowBuilder();

  // Adds the stream's changes up to the limits, and finishes a batch. Empty once it has no rows.
  std::optional<ArrowBatch> Read(ChangeStream& stream, ArrowLimits limits = {});

  // Passes over a change of schema. Throws kIllegalArgument for one of FeedView::kEveryChange.
  void Add(const Change& change);

  // Adds a whole row, from a feed or a scan. Throws kIllegalArgument, naming row, column, type and
  // bytes, for a value that does not decode. A row with no cells is deleted; if its key does not
  // decode, it has been in no batch, and is left out.
  void Add(std::string_view key, std::span<const Cell> cells);

  // Of the rows since the last batch.
  [[nodiscard]] std::size_t rows() const;
  [[nodiscard]] std::size_t bytes() const;

  // With no rows it still has a schema.
  ArrowBatch Finish();

 private:
  std::unique_ptr<columnar::RowDecoder> decoder_;
};

}  // namespace hblite
