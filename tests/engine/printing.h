// tests/engine/printing.h: cells and errors as text, for comparing and for failure messages.
#pragma once

#include <functional>
#include <optional>
#include <ostream>
#include <span>
#include <string>

#include "hblite/hblite.h"

namespace hblite {

// The code's name without its k. GoogleTest finds this too.
std::ostream& operator<<(std::ostream& out, ErrorCode code);

namespace test {

// A line for each cell: `row family:qualifier ts=N value`. If `raw`, the type precedes the value.
std::string Print(std::span<const Cell> cells, bool raw = false);

// All that a scan finds.
std::string Print(const Table& table, const Scan& scan = {});

// What `call` throws, if anything.
std::optional<ErrorCode> CodeOf(const std::function<void()>& call);

// The same as `Code: message`, or "no error".
std::string ErrorOf(const std::function<void()>& call);

}  // namespace test
}  // namespace hblite
