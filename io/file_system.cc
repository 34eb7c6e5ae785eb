#include "hblite/file_system.h"

namespace hblite {

std::string FileSystem::ReadAll(const std::string& path) {
  const std::unique_ptr<ReadableFile> file = Open(path);
  std::string bytes(file->Size(), '\0');
  bytes.resize(file->Read(0, bytes));
  return bytes;
}

}  // namespace hblite
