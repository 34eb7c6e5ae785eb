// server/http/page_files.h: the files of server/http/page/, which the build puts in the command.
#pragma once

#include <span>
#include <string_view>

namespace hblite::server::http {

struct PageFile {
  std::string_view name;
  std::string_view text;
};

std::span<const PageFile> PageFiles();

}  // namespace hblite::server::http
