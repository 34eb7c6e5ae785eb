// server/http/route.h: one path of the HTTP port, the keys that it takes, and its answer.
//
// The JSON library is slow to compile, so few files should include this.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "hblite/bytes.h"
#include "hblite/error.h"
#include "server/http/listener.h"

namespace hblite::server::http {

using Json = nlohmann::json;
using Names = std::span<const std::string_view>;

std::string_view NameIn(Names names, auto value) { return names[static_cast<std::size_t>(value)]; }

[[noreturn]] inline void Refuse(const std::string& why) {
  throw Error(ErrorCode::kIllegalArgument, why);
}

inline std::string Quoted(std::string_view text) {
  constexpr std::size_t kMaxQuotedBytes = 100;
  return fmt::format("'{}'", Bytes::ToStringBinary(text.substr(0, kMaxQuotedBytes)));
}

// A request's keys: those of its body, or for a GET those of its query.
class Arguments {
 public:
  Arguments(const Request& request, Names known) {
    if (!request.query) Refuse("The query is not of the form key=value&key=value");
    if (request.method == "GET") {
      for (const auto& [key, value] : *request.query) object_[std::string(key)] = value;
    } else if (!request.query->empty()) {
      Refuse("Only a GET takes a query. Send the keys as a JSON object in the body");
    } else if (!request.body.empty()) {
      object_ = Parse(request.body);
    }
    for (const auto& entry : object_.items()) {
      if (std::ranges::find(known, entry.key()) != known.end()) continue;
      Refuse(fmt::format("Unknown key {}. This call takes {}", Quoted(entry.key()),
                         known.empty() ? "none" : fmt::format("{}", fmt::join(known, ", "))));
    }
  }

  [[nodiscard]] bool Has(const char* key) const { return object_.contains(key); }

  [[nodiscard]] std::string Text(const char* key) const {
    return At(key, &Json::is_string, "a string").get<std::string>();
  }

  [[nodiscard]] bool Boolean(const char* key) const {
    return At(key, &Json::is_boolean, "true or false").get<bool>();
  }

  [[nodiscard]] std::int64_t Integer(const char* key, std::int64_t min, std::int64_t max) const {
    const std::string expected = fmt::format("a whole number from {} to {}", min, max);
    const Json& value = At(key, &Json::is_number_integer, expected);
    const auto number = value.get<std::int64_t>();
    if (number < min || number > max || (number < 0 && value.is_number_unsigned())) {
      Refuse(fmt::format("'{}' must be {}", key, expected));
    }
    return number;
  }

  template <typename Enum>
  [[nodiscard]] Enum Choice(const char* key, Names names) const {
    const std::string name = Text(key);
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      Refuse(
          fmt::format("Unknown {} {}. There are: {}", key, Quoted(name), fmt::join(names, ", ")));
    }
    return static_cast<Enum>(found - names.begin());
  }

  // As Bytes::ToStringBinary writes them. Empty if the key is missing.
  [[nodiscard]] std::string Binary(const char* key) const {
    return Has(key) ? Bytes::ToBytesBinary(Text(key)) : std::string();
  }

  [[nodiscard]] std::set<std::string, std::less<>> Rows(const char* key) const {
    constexpr std::string_view kExpected = "a list of one or more strings";
    const Json& list = At(key, &Json::is_array, kExpected);
    if (list.empty() || !std::ranges::all_of(list, &Json::is_string)) {
      Refuse(fmt::format("'{}' must be {}", key, kExpected));
    }
    std::set<std::string, std::less<>> rows;
    for (const Json& row : list) rows.insert(Bytes::ToBytesBinary(row.get<std::string>()));
    return rows;
  }

 private:
  static constexpr int kMaxDepth = 4;

  static Json Parse(std::string_view body) {
    const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
      if (depth > kMaxDepth) Refuse(fmt::format("The JSON is nested over {} deep", kMaxDepth));
      return true;
    };
    try {
      Json object = Json::parse(body, limit_depth);
      if (!object.is_object()) Refuse("The body must be a JSON object");
      return object;
    } catch (const Json::exception& error) {
      constexpr std::size_t kMaxCauseBytes = 300;  // It quotes the input.
      Refuse(fmt::format("The body is not JSON: {}",
                         std::string_view(error.what()).substr(0, kMaxCauseBytes)));
    }
  }

  [[nodiscard]] const Json& At(const char* key, bool (Json::*has_type)() const,
                               std::string_view expected) const {
    const auto value = object_.find(key);
    if (value == object_.end()) Refuse(fmt::format("'{}' is missing; it is {}", key, expected));
    if (!((*value).*has_type)()) Refuse(fmt::format("'{}' must be {}", key, expected));
    return *value;
  }

  Json object_ = Json::object();
};

inline Response Answer(int status, const Json& object) {
  return {status, object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'};
}

struct Route {
  std::string_view method;
  std::string path;
  std::vector<std::string_view> keys;
  std::function<Response(const Arguments&)> answer;
};

}  // namespace hblite::server::http
