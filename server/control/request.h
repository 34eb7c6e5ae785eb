// server/control/request.h: a client's call as the controls see it, whatever its protocol.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hblite::server::control {

enum class Method : std::uint8_t {
  kGet,
  kPut,
  kDelete,
  kIncrement,
  kAppend,
  kCheckAndMutate,
  kMulti,
  kScan,  // Opens a scanner.
  kNext,  // Reads on. Closing a scanner and renewing its lease are not requests.
  kEndpoint,
  kAdmin,
};

// A view of the call's own bytes.
struct Request {
  std::string_view protocol{};
  std::string_view call{};
  Method method = Method::kAdmin;
  std::string_view table{};  // As Table::name gives it. Empty for kAdmin.
  std::string_view row{};    // Or a scan's start. Unused for kMulti.
  std::string_view stop_row{};
  bool has_limit = false;
  std::vector<std::string_view> batch_rows{};  // For kMulti: the row of each action.
};

// Chooses requests. Those that a client makes to find its way are chosen only by name.
struct Selector {
  std::optional<std::string> table{};
  std::optional<Method> method{};

  [[nodiscard]] bool Matches(std::string_view its_table, Method its_method) const {
    return (table ? *table == its_table : its_table != "hbase:meta") &&
           (method ? *method == its_method : its_method != Method::kAdmin);
  }
};

}  // namespace hblite::server::control
