// server/thrift/request.h: a method's arguments as the faults and the request log see them.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "server/control/request.h"

namespace hblite::server::thrift {

// The actions of a method of control::Method::kMulti.
auto& BatchOf(auto& arguments) requires requires { arguments.rows; }
{ return arguments.rows; }
auto& BatchOf(auto& arguments) requires requires { arguments.rowBatches; }
{ return arguments.rowBatches; }
auto& BatchOf(auto& arguments) requires requires { arguments.increments; }
{ return arguments.increments; }

// Thrift 1 gives a thing one name wherever it occurs, so this looks for each.
template <typename Given>
void Describe(const Given& given, control::Request& request) {
  if constexpr (std::is_same_v<Given, std::string>) request.row = given;
  if constexpr (requires { given.tableName; }) request.table = given.tableName;
  if constexpr (requires { given.table; }) request.table = given.table;
  if constexpr (requires { given.row; }) request.row = given.row;
  if constexpr (requires { given.startRow; }) request.row = given.startRow;
  if constexpr (requires { given.startAndPrefix; }) request.row = given.startAndPrefix;
  if constexpr (requires { given.stopRow; }) request.stop_row = given.stopRow;
  if constexpr (requires { given.scan; }) Describe(given.scan, request);
  if constexpr (requires { given.increment; }) Describe(given.increment, request);
  if constexpr (requires { given.append.row; }) Describe(given.append, request);
  if constexpr (requires { given.tableName, given.mutations; }) {
    const auto deletes = [](const auto& mutation) { return mutation.isDelete; };
    if (!given.mutations.empty() && std::ranges::all_of(given.mutations, deletes)) {
      request.method = control::Method::kDelete;
    }
  }
  if constexpr (requires { BatchOf(given); }) {
    for (const auto& action : BatchOf(given)) {
      Describe(action, request);
      request.batch_rows.push_back(request.row);
    }
  }
}

// Takes out of a batch the actions that a fault is to fail.
void RemoveFailing(auto& arguments, const std::vector<bool>& fails) {
  if constexpr (requires { BatchOf(arguments); }) {
    auto all = std::exchange(BatchOf(arguments), {});
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!fails[i]) BatchOf(arguments).push_back(std::move(all[i]));
    }
  }
}

}  // namespace hblite::server::thrift
