// server/thrift/admin_calls.h: the Thrift methods on tables, regions and the cluster.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "hblite/schema.h"
#include "server/thrift/call.h"
#include "server/thrift/gateway.h"

namespace hblite::server::thrift {

class AdminCalls {
 public:
  AdminCalls(const Cluster& cluster, rpc::Regions& regions, Methods& methods);

 private:
  void AddChanges(Methods& methods);
  void Change(const std::string& name, const std::function<void(const std::string&)>& change);
  void Create(const std::string& table, const std::vector<idl::ColumnDescriptor>& families) const;
  void Compact(const std::string& table_or_region) const;

  // The user's tables, and whether each is enabled.
  [[nodiscard]] std::map<std::string, bool> ListTables() const;
  [[nodiscard]] std::map<std::string, idl::ColumnDescriptor> Describe(
      const std::string& table) const;
  [[nodiscard]] std::vector<idl::TRegionInfo> RegionsOf(const std::string& table) const;
  [[nodiscard]] idl::TRegionInfo RegionAt(const std::string& meta_row) const;
  [[nodiscard]] idl::TRegionInfo Encode(const RegionInfo& region) const;

  const Cluster& cluster_;
  rpc::Regions& regions_;
};

}  // namespace hblite::server::thrift
