#include "cli/store.h"

#include <filesystem>

namespace hblite::cli {

bool IsUrl(std::string_view folder_or_url) {
  const std::size_t scheme_end = folder_or_url.find("://");
  return scheme_end != std::string_view::npos && folder_or_url.find('/') > scheme_end;
}

Connection OpenStore(const std::string& folder_or_url, const Options& options, bool create) {
  if (IsUrl(folder_or_url)) throw Error(ErrorCode::kUnsupported, "URLs are not supported");
  // Opening would make an empty store, and a mistyped name would pass for one with nothing in it.
  if (!create &&
      (!std::filesystem::is_directory(folder_or_url) || std::filesystem::is_empty(folder_or_url))) {
    throw Error(ErrorCode::kNotAStore, "There is no store in " + folder_or_url);
  }
  return Connection::Open(folder_or_url, options);
}

}  // namespace hblite::cli
