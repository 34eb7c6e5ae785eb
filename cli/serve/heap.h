// cli/serve/heap.h: keeps a server's resident memory near to what it uses.
#pragma once

#include <thread>

namespace hblite::cli {

// For as long as the thread lives. Call it before any other starts. It does nothing without glibc.
std::jthread KeepHeapSmall();

}  // namespace hblite::cli
