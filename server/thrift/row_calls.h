// server/thrift/row_calls.h: the Thrift methods that read and write rows by key.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "hblite/table.h"
#include "server/thrift/call.h"
#include "server/thrift/gateway.h"
#include "server/thrift/settings.h"

namespace hblite::idl {
class Hbase_checkAndPut_args;
}  // namespace hblite::idl

namespace hblite::server::thrift {

class RowCalls {
 public:
  RowCalls(const Cluster& cluster, const GatewaySettings& settings, Methods& methods);

 private:
  // What a list of Thrift's mutations does to one row. Either may be without cells.
  struct RowChange {
    Put put;
    Delete deletion;
  };

  void AddReads(Methods& methods) const;
  void AddWrites(Methods& methods) const;
  void AddReadingWrites(Methods& methods) const;

  [[nodiscard]] Row Read(const std::string& table, const Get& get) const;
  [[nodiscard]] RowList ReadAll(const std::string& table, Get get,
                                std::span<const std::string> rows, Codec& codec) const;

  [[nodiscard]] RowChange Decode(const std::string& row, std::int64_t timestamp,
                                 const idl::Attributes& attributes,
                                 std::span<const idl::Mutation> mutations,
                                 bool skip_bare_families) const;
  void MutateRows(const std::string& table, std::span<const idl::BatchMutation> rows,
                  std::int64_t timestamp, const idl::Attributes& attributes) const;
  [[nodiscard]] Row Append(const idl::TAppend& given) const;
  [[nodiscard]] bool CheckAndPut(const idl::Hbase_checkAndPut_args& given) const;
  void CheckSize(const Mutation& put) const;
  [[nodiscard]] Durability DurabilityOf(const idl::Mutation& mutation) const;

  // Logs it as the settings say, unless it is to skip the log.
  Row Write(const std::string& table, Mutation&& mutation) const;
  void WriteAll(const std::string& table, std::span<const Action> mutations) const;
  [[nodiscard]] Table TableToWrite(const std::string& table) const;

  const Cluster& cluster_;
  const GatewaySettings& settings_;
};

}  // namespace hblite::server::thrift
