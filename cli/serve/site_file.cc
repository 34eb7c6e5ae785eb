#include "cli/serve/site_file.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "cli/transfer/files.h"

namespace hblite::cli {
namespace {

std::string AsXml(std::string_view text) {
  std::string xml;
  for (const char c : text) {
    xml += c == '&' || c == '<' || c == '>' ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return xml;
}

}  // namespace

void WriteSiteFile(const std::string& folder, const Attributes& keys) {
  const std::string start = "<!-- Written by `hblite serve`, which may replace it. -->";
  const transfer::Options place{.file = std::filesystem::path(folder) / "hbase-site.xml"};
  std::filesystem::create_directories(folder);
  std::string first_line;
  std::getline(std::ifstream(place.file), first_line);
  if (std::filesystem::exists(place.file) && !first_line.starts_with(start)) {
    throw Error(ErrorCode::kIllegalArgument,
                fmt::format("{} was not written by hblite, and is left as it is. Give --write-conf "
                            "another folder",
                            place.file));
  }
  std::string text = start + "\n<configuration>\n";
  for (const auto& [key, value] : keys) {
    text += fmt::format("  <property>\n    <name>{}</name>\n    <value>{}</value>\n  </property>\n",
                        AsXml(key), AsXml(value));
  }
  transfer::Output output(place);
  output.Write(text + "</configuration>\n");
  output.Commit();
}

}  // namespace hblite::cli
