// An explanation as the shell prints it.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "hblite/bytes.h"
#include "hblite/explain.h"
#include "inspect/words.h"

namespace hblite {
namespace {

using inspect::Counted;
using inspect::Quoted;

std::string BlocksText(const ExplainedSource& source) {
  const std::uint64_t count = source.blocks_cached + source.blocks_from_disk;
  if (count == 0) return "";
  std::vector<std::string> blocks;
  blocks.reserve(source.blocks.size() + 1);
  for (const ExplainedSource::Block& block : source.blocks) {
    blocks.push_back(fmt::format("{}.{} {}", block.partition, block.place,
                                 block.cached ? "cached" : "from disk"));
  }
  if (count > blocks.size()) {
    blocks.push_back(fmt::format("... in all {} cached and {} from disk", source.blocks_cached,
                                 source.blocks_from_disk));
  }
  return fmt::format("; {}: {}", Counted(count, "block"), fmt::join(blocks, ", "));
}

void AddSources(const ExplainedRegion& region, std::string& text) {
  const std::string* family = nullptr;
  for (const ExplainedSource& source : region.sources) {
    if (family == nullptr || *family != source.family) {
      text += fmt::format("  family {}\n", Bytes::ToStringBinary(source.family));
    }
    family = &source.family;
    text += fmt::format("    {:<9} {}{}\n", source.name, source.why, BlocksText(source));
  }
}

void AddCells(const ExplainedRegion& region, std::string& text) {
  constexpr std::size_t kWidest = 32;  // A longer field moves the rest of its own line only.
  std::vector<std::array<std::string, 4>> fields;
  fields.reserve(region.cells.size());
  std::array<std::size_t, 4> widths{};
  for (const ExplainedCell& cell : region.cells) {
    fields.push_back(
        {inspect::ColumnText(cell.family, cell.qualifier), std::to_string(cell.timestamp),
         cell.type == CellType::kPut ? Quoted(cell.value, cell.value.size(), cell.value_bytes)
                                     : std::string(NameOf(cell.type)),
         region.sources[cell.source].name});
    for (std::size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(fields.back()[i].size(), kWidest));
    }
  }
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const ExplainedCell& cell = region.cells[i];
    if (i == 0 || cell.row != region.cells[i - 1].row) {
      text += fmt::format("  row {}\n", Quoted(cell.row, cell.row.size()));
    }
    const auto& [column, timestamp, content, source] = fields[i];
    text +=
        fmt::format("    {} {:<{}}  {:>{}}  {:<{}}  {:<{}}  {}",
                    cell.reason == ExplainedCell::Reason::kReturned ? '+' : '-', column, widths[0],
                    timestamp, widths[1], content, widths[2], source, widths[3], cell.why);
    if (cell.path != ExplainedCell::Path::kJudged) text += fmt::format(" ({})", NameOf(cell.path));
    text += '\n';
  }
}

}  // namespace

std::string_view NameOf(ExplainedCell::Path path) {
  constexpr std::array<std::string_view, 4> kNames = {"judged", "shortcut", "passed over",
                                                      "not read"};
  return kNames.at(static_cast<std::size_t>(path));
}

std::string ToText(const Explanation& explanation) {
  std::string text;
  for (const ExplainedRegion& region : explanation.regions) {
    text += fmt::format("region of {} with {}\n", Bytes::ToStringBinary(region.info.table),
                        inspect::RowsText(region.info.start_key, region.info.end_key));
    AddSources(region, text);
    AddCells(region, text);
    if (region.ended_by_filter) text += "  the filter ended the read of this region\n";
  }
  if (explanation.truncated) text += "... and more, which is not listed: ask for fewer rows\n";
  if (explanation.ended_by_limit) text += "the scan ended at its limit\n";
  return text +
         fmt::format(
             "{} in {} returned from {}; {} judged; {} read, {} from the cache\n",
             Counted(explanation.cells_returned, "cell"), Counted(explanation.rows_returned, "row"),
             Counted(explanation.regions_read, "region"), Counted(explanation.cells_judged, "cell"),
             Counted(explanation.blocks_cached + explanation.blocks_from_disk, "block"),
             explanation.blocks_cached);
}

}  // namespace hblite
