// The numbers of fields are those of wire/proto and of server/thrift/hbase.thrift. A test checks
// that every call here succeeds.
#include "tests/fuzz/session_seeds.h"

#include <functional>

#include "hblite/bytes.h"
#include "server/thrift/codec.h"
#include "tests/fuzz/fields.h"
#include "tests/fuzz/sample.h"
#include "wire/cell_block.h"
#include "wire/schema_codec.h"

namespace hblite::fuzz {
namespace {

using std::string;
using Strings = std::vector<string>;

constexpr auto S = Sized;    // NOLINT(readability-identifier-naming)
constexpr auto N = Integer;  // NOLINT(readability-identifier-naming)

string Connect(const string& service, const string& codec = "KeyValueCodecWithTags") {
  return S(kConnect, S(2, service) + S(5, S(1, "2.6.4")) +
                         (codec.empty() ? "" : S(3, "org.apache.hadoop.hbase.codec." + codec)));
}

string Call(const string& method, const string& request, const string& cells = "") {
  return S(kCall, S(kCallHeader, N(1, 7) + S(3, method) + N(4, 1)) + S(kCallRequest, request) +
                      (cells.empty() ? "" : S(kCallCells, cells)));
}

const RegionInfo& SampleRegion(int index) {
  static const std::vector<RegionInfo> kRegions =
      Connection::Open(kFolder, OptionsOver(ClosedSample())).admin().GetRegions("t");
  return kRegions.at(index);
}

string Region(const string& name) { return S(1, N(1, 1) + S(2, name)); }
string Region(int index = 0) { return Region(wire::RegionName(SampleRegion(index))); }

// A filter or a comparator.
string Class(const string& name, const string& message) {
  return S(1, "org.apache.hadoop.hbase.filter." + name) + S(2, message);
}

string Binary(const string& value) { return Class("BinaryComparator", S(1, S(1, value))); }

Strings Filters() {
  const auto compare = [](const string& comparator) { return S(1, N(1, 2) + S(2, comparator)); };
  const string number = S(1, S(1, Bytes::FromLong(7)));
  const string column = S(1, "f") + S(2, "q") + N(3, 2) + S(4, Binary("value"));
  const string prefix = Class("PrefixFilter", S(1, "d"));
  Strings filters = {
      Class("RowFilter", compare(Class("BinaryPrefixComparator", S(1, S(1, "b"))))),
      Class("FamilyFilter", compare(Class("SubstringComparator", S(1, "F")))),
      Class("QualifierFilter",
            compare(Class("RegexStringComparator", S(1, "[a-q]+") + N(2, 32) + S(3, "UTF-8")))),
      Class("ValueFilter", compare(Class("BitComparator", number + N(2, 1)))),
      Class("ValueFilter", compare(Class("BinaryComponentComparator", S(1, "a") + N(2, 1)))),
      Class("ValueFilter", compare(Class("NullComparator", ""))),
      Class("ColumnValueFilter",
            S(1, "g") + S(2, "n") + N(3, 0) + S(4, Class("BigDecimalComparator", number))),
      Class("SingleColumnValueFilter",
            S(1, "g") + S(2, "n") + N(3, 2) + S(4, Class("LongComparator", number)) + N(5, 1)),
      Class("SingleColumnValueExcludeFilter", S(1, column + N(6, 0))),
      Class("DependentColumnFilter", compare(Binary("value")) + S(2, "f") + S(3, "q") + N(4, 1)),
      Class("InclusiveStopFilter", S(1, "d")),
      Class("PageFilter", N(1, 2)),
      Class("RandomRowFilter", string("\x0D\0\0\x80\x3F", 5)),
      Class("MultiRowRangeFilter",
            S(1, S(1, "a") + N(2, 1) + S(3, "b") + N(4, 1)) + S(1, S(1, "d"))),
      Class("FuzzyRowFilter",
            S(1, S(1, "d") + S(2, "\xFF")) + S(1, S(1, "a?") + S(2, "\xFF\2")) + N(2, 1)),
      Class("ColumnPrefixFilter", S(1, "q")),
      Class("MultipleColumnPrefixFilter", S(1, "b") + S(1, "x")),
      Class("ColumnRangeFilter", S(1, "c") + N(2, 1) + S(3, "r")),
      Class("ColumnCountGetFilter", N(1, 3)),
      Class("ColumnPaginationFilter", N(1, 2) + N(2, 1) + S(3, "e")),
      Class("FirstKeyValueMatchingQualifiersFilter", S(1, "q")),
      Class("TimestampsFilter", N(1, 10) + N(1, 12) + N(2, 1)),
      Class("KeyOnlyFilter", N(1, 1)),
      Class("SkipFilter", S(1, Class("FirstKeyOnlyFilter", ""))),
      Class("WhileMatchFilter", S(1, prefix))};
  for (std::size_t i = 0, leaves = filters.size(); i < leaves; i += 3) {
    filters.push_back(Class("FilterList", N(1, 1 + i % 2) + S(2, filters[i]) +
                                              S(2, filters[(i + 13) % leaves]) + S(2, prefix)));
  }
  return filters;
}

Strings ReadCalls() {
  const string columns = S(1, "f") + S(2, "q") + S(2, "y");
  const string range = N(1, 1) + N(2, 2000);
  const string round = N(4, 2) + N(7, 1) + N(8, 1) + N(9, 1);
  const string meta = Region("hbase:meta,,1");
  Strings calls = {
      Call("Get", Region() + S(2, S(1, "d") + S(2, columns) + S(5, range) + N(6, 3) + N(8, 5) +
                                      N(9, 1) + S(13, S(1, "g") + S(2, range)))),
      Call("Get", Region(1) + S(2, S(1, "x") + N(10, 1) + S(3, S(1, "_isolationlevel_")))),
      Call("Scan", Region() + round + N(11, 9) +
                       S(2, S(2, S(1, "_raw_") + S(2, "\xFF")) + N(9, 4) + N(10, 100))) +
          Call("Scan", N(3, 0) + round + N(6, 0)) + Call("Scan", N(3, 0) + N(10, 1)) +
          Call("Scan", N(3, 0) + N(5, 1)),
      Call("Scan", Region(1) + round + S(2, S(3, "m") + S(4, "y") + N(22, 1) + N(24, 1))) +
          Call("Scan", N(3, 0) + round),
      Call("Scan", meta + round + S(2, S(1, S(1, "info")) + S(3, "t,c,9999999999999") + N(15, 1))),
      Call("Scan", meta + N(4, 9) + S(2, S(5, Class("PrefixFilter", S(1, "t,"))))),
      Call("Get", meta + S(2, S(1, "t")))};
  for (const string& filter : Filters()) {
    calls.push_back(
        Call("Scan", Region() + N(4, 20) + S(2, S(5, filter) + N(7, 3) + N(15, calls.size() % 2))));
  }
  return calls;
}

Strings WriteCalls() {
  const auto mutation = [](int type, const string& family, const string& cell) {
    return S(1, "a") + N(2, type) + S(3, S(1, family) + S(2, cell)) + N(6, 3);
  };
  const string put = mutation(2, "f", S(1, "q") + S(2, "v") + N(3, 30)) +
                     S(5, S(1, "_ttl") + S(2, Bytes::FromLong(9000)));
  const string increment = mutation(1, "g", S(1, "n") + S(2, Bytes::FromLong(1))) + N(9, 5);
  const string append = mutation(0, "f", S(1, "q") + S(2, "+")) + S(7, N(1, 0) + N(2, 5000));
  const string deletion = mutation(3, "f", S(1, "q") + N(4, 0));
  const string condition = S(1, "a") + S(2, "f") + S(3, "q") + N(4, 3) + S(5, Binary("v"));
  Row row;
  row.list().Add({.row = "a", .family = "f", .qualifier = "q", .value = "v", .ttl_ms = 9000});
  wire::Buffer block;
  wire::AppendCells(row, wire::CellCodec::kKeyValueWithTags, block);
  const string cells(block.view());
  const string in_block = N(2, 2) + N(8, 1);
  const string endpoint = S(1, "a") + S(2, "MultiRowMutationService") + S(3, "MutateRows") +
                          S(4, S(1, put) + S(1, deletion) + S(5, condition));
  const string get = Call("Get", Region() + S(2, S(1, "a") + N(6, 3)));
  return {Call("Mutate", Region() + S(2, put) + S(3, condition)) + get,
          Call("Mutate", Region() + S(2, in_block), cells) + get,
          Call("Mutate", Region() + S(2, increment)) + Call("Mutate", Region() + S(2, increment)),
          Call("Mutate", Region() + S(2, append)) + Call("Mutate", Region() + S(2, deletion)) + get,
          Call("ExecService", Region() + S(2, endpoint)),
          Call("Multi",
               S(1, Region() + S(3, S(2, in_block)) + S(3, N(1, 1) + S(2, increment)) +
                        S(3, S(3, S(1, "b"))) + S(3, S(4, endpoint))) +
                   S(1, Region() + N(2, 1) + S(3, S(2, append)) + S(3, S(2, deletion)) +
                            S(4, S(1, "a") + S(7, Filters()[15]))),
               cells)};
}

string Table(const string& name) { return S(1, S(1, "default") + S(2, name)); }

string Family(const string& name) {
  string family = S(1, name) + S(3, S(1, "hbase.hstore.compaction.min") + S(2, "4"));
  for (const auto& [key, value] : Attributes{{"VERSIONS", "2"},
                                             {"MIN_VERSIONS", "1"},
                                             {"TTL", "86400"},
                                             {"COMPRESSION", "SNAPPY"},
                                             {"BLOCKSIZE", "2048"},
                                             {"BLOOMFILTER", "ROW"},
                                             {"KEEP_DELETED_CELLS", "TRUE"}}) {
    family += S(2, S(1, key) + S(2, value));
  }
  return family;
}

Strings ChangeCalls() {
  const string t = Table("t");
  const auto schema = [](const string& name) {
    return Table(name) + S(3, Family("f")) + S(2, S(1, "REGION_REPLICATION") + S(2, "2")) +
           S(2, S(1, "MEMSTORE_FLUSHSIZE") + S(2, "2000000"));
  };
  const string region = S(1, N(1, SampleRegion(0).id) + S(2, Find(t, 1).bytes));
  const string space = S(1, S(1, "o") + S(2, S(1, "hbase.namespace.quota.maxtables") + S(2, "2")));
  const auto snapshot = [](const string& name, const string& table) {
    return S(1, S(1, name) + S(2, table) + N(8, 100));
  };
  const string disable = Call("DisableTable", t);
  return {
      Call("CreateTable", S(1, schema("u")) + S(2, "k") + N(4, 9)) + Call("GetClusterStatus", ""),
      Call("ModifyTable", t + S(2, schema("t"))) + Call("FlushTable", t + S(2, "f")),
      Call("AddColumn", t + S(2, Family("h"))) + Call("ModifyColumn", t + S(2, Family("g"))),
      Call("DeleteColumn", t + S(2, "g")) + Call("ModifyTableStoreFileTracker", t + S(2, "FILE")),
      disable + Call("truncateTable", t + N(2, 1)) + disable + Call("DeleteTable", t),
      disable + Call("RestoreSnapshot", snapshot("s", "t")) + Call("EnableTable", t),
      Call("Snapshot", snapshot("z", "t")) + Call("RestoreSnapshot", snapshot("z", "n:c")),
      Call("DeleteSnapshot", snapshot("s", "t")) + Call("SwitchSnapshotCleanup", N(1, 0)),
      Call("SplitRegion", region + S(2, "c")),
      Call("TruncateRegion", region),
      Call("MergeTableRegions", Region(0) + Region(1)),
      Call("CreateNamespace", space) + Call("ModifyNamespace", space) +
          Call("DeleteNamespace", S(1, "o")),
      Call("ExecProcedure",
           S(1, S(1, "flush-table-proc") + S(2, "t") + S(4, S(1, "family") + S(2, "f,g")))),
      Call("SetSplitOrMergeEnabled", N(1, 0) + N(3, 0) + N(3, 1))};
}

Strings ListingCalls() {
  const string t = Table("t");
  return {Call("GetTableDescriptors", t) + Call("GetTableDescriptors", S(2, "t.*") + N(3, 1)),
          Call("GetTableNames", S(1, "[a-z]+") + N(2, 1) + S(3, "default")),
          Call("ListTableNamesByState", N(1, 1)) + Call("ListTableDescriptorsByState", N(1, 0)),
          Call("ListTableNamesByNamespace", S(1, "n")) + Call("GetNamespaceDescriptor", S(1, "n")),
          Call("ListTableDescriptorsByNamespace", S(1, "hbase")) + Call("ListNamespaces", ""),
          Call("GetTableState", t) + Call("GetSchemaAlterStatus", t),
          Call("GetClusterStatus", N(1, 2) + N(1, 11)) + Call("getProcedureResult", N(1, 1)),
          Call("getLastMajorCompactionTimestamp", t) + Call("MoveRegion", Region()),
          Call("getLastMajorCompactionTimestampForRegion", Region()) + Call("Balance", ""),
          Call("GetCompletedSnapshots", "") + Call("IsSnapshotDone", S(1, S(1, "s")))};
}

namespace protocol = server::thrift::protocol;

struct Value {
  protocol::TType type;
  std::function<void(protocol::TProtocol&)> write;
};

Value Text(const string& text) {
  return {protocol::T_STRING, [=](auto& out) { out.writeBinary(text); }};
}
Value Int(std::int32_t value) {
  return {protocol::T_I32, [=](auto& out) { out.writeI32(value); }};
}
Value Long(std::int64_t value) {
  return {protocol::T_I64, [=](auto& out) { out.writeI64(value); }};
}
Value Bool(bool value) {
  return {protocol::T_BOOL, [=](auto& out) { out.writeBool(value); }};
}

Value List(const std::vector<Value>& items) {
  return {protocol::T_LIST, [=](protocol::TProtocol& out) {
            out.writeListBegin(items[0].type, items.size());
            for (const Value& item : items) item.write(out);
          }};
}

Value Attribute(const string& name, const string& value) {
  return {protocol::T_MAP, [=](protocol::TProtocol& out) {
            out.writeMapBegin(protocol::T_STRING, protocol::T_STRING, 1);
            out.writeBinary(name);
            out.writeBinary(value);
          }};
}

// Its fields are numbered from 1.
Value Struct(const std::vector<Value>& fields) {
  return {protocol::T_STRUCT, [=](protocol::TProtocol& out) {
            out.writeStructBegin("");
            std::int16_t id = 0;
            for (const Value& field : fields) {
              out.writeFieldBegin("", field.type, ++id);
              field.write(out);
            }
            out.writeFieldStop();
            out.writeStructEnd();
          }};
}

Strings ThriftCalls(bool compact) {
  const auto call = [&](const string& method, const std::vector<Value>& arguments) {
    const auto codec = server::thrift::Codec::For({.compact = compact});
    codec->protocol().writeMessageBegin(method, protocol::T_CALL, 1);
    Struct(arguments).write(codec->protocol());
    return S(kMessage, codec->output().view());
  };
  const Value t = Text("t");
  const Value row = Text("a");
  const Value column = Text("f:q");
  const Value columns = List({column, Text("g")});
  const Value put = Struct({Bool(false), column, Text("v"), Bool(true)});
  const Value mutations = List({put, Struct({Bool(true), Text("g")})});
  const Value scan = Struct({Text("z"), row, Long(2000), columns, Int(5), Text("KeyOnlyFilter()"),
                             Int(2), Bool(true), Bool(true)});
  const string read = call("scannerGetList", {Int(0), Int(3)}) + call("scannerClose", {Int(0)});
  return {call("getVerTs", {t, row, column, Long(2000), Int(2)}) + call("getRow", {t, Text("d")}),
          call("getRowsWithColumnsTs", {t, List({row, Text("x")}), columns, Long(2000)}),
          call("mutateRow", {t, row, mutations, Attribute("_ttl", Bytes::FromLong(9000))}),
          call("mutateRowsTs", {t, List({Struct({row, mutations})}), Long(50)}),
          call("deleteAllTs", {t, row, column, Long(50)}) + call("deleteAllRow", {t, row}),
          call("incrementRows", {List({Struct({t, row, Text("g:n"), Long(2)})})}),
          call("append", {Struct({t, row, List({column}), List({Text("+")})})}),
          call("checkAndPut", {t, row, column, Int(0), Text("again!"), put}),
          call("scannerOpenWithScan", {t, scan, Attribute("_isolationlevel_", "\1")}) + read,
          call("scannerOpenWithPrefix", {Text("hbase:meta"), t, List({Text("info")})}) + read,
          call("createTable", {Text("u"), List({Struct({Text("f:"), Int(2), Text("GZ")})})}),
          call("majorCompact", {t}) + call("disableTable", {t}) + call("deleteTable", {t}),
          call("getTableRegions", {t}) + call("getColumnDescriptors", {t}) +
              call("getRegionInfo", {Text("t,c,")}) + call("getTableNamesWithIsTableEnabled", {})};
}

}  // namespace

Strings RpcSeeds() {
  Strings seeds;
  for (const Strings& group : {ReadCalls(), WriteCalls()}) {
    for (const string& calls : group) seeds.push_back(Connect("ClientService") + calls);
  }
  seeds.push_back(Connect("ClientService", "") + ReadCalls()[0] + ReadCalls()[2]);
  for (const Strings& group : {ChangeCalls(), ListingCalls()}) {
    for (const string& calls : group) seeds.push_back(Connect("MasterService") + calls);
  }
  const string admin = Connect("AdminService");
  const string slow_log = S(1,
                            "org.apache.hadoop.hbase.shaded.protobuf.generated."
                            "AdminProtos$SlowLogResponseRequest") +
                          S(2, S(2, "t") + N(5, 3) + N(7, 1));
  seeds.insert(seeds.end(),
               {admin + Call("GetRegionInfo", Region(wire::EncodedRegionName(SampleRegion(1)))) +
                    Call("GetRegionLoad", Table("t")) + Call("GetStoreFile", Region() + S(2, "f")),
                admin + Call("FlushRegion", Region()) + Call("CompactRegion", Region() + N(2, 1)),
                Connect("ClientService") + Call("Get", Region() + S(2, S(1, "d"))) + admin +
                    Call("GetLogEntries", slow_log) + Call("GetOnlineRegion", ""),
                Connect("ClientMetaService") + Call("GetMetaRegionLocations", "") +
                    Call("GetMasters", "") + Call("GetBootstrapNodes", "")});
  return seeds;
}

Strings ZooKeeperSeeds() {
  const string connect = S(kMessage, string(12, '\0') + Bytes::FromInt(30'000) + string(28, '\0'));
  Strings seeds;
  for (const string path : {"/", "/hbase", "/hbase/hbaseid", "/hbase/master", "/hbase/table",
                            "/hbase/table/t", "/hbase/meta-region-server"}) {
    string& seed = seeds.emplace_back(connect);
    for (const int operation : {3, 4, 8, 9, 11, 12}) {
      seed += S(kMessage, Bytes::FromInt(1) + Bytes::FromInt(operation) +
                              Bytes::FromInt(static_cast<int>(path.size())) + path + '\0');
    }
  }
  return seeds;
}

Strings ThriftSeeds() {
  Strings seeds;
  for (const int dialect : {0, 1, 2, 3}) {
    for (const string& calls : ThriftCalls(dialect >= 2)) {
      seeds.push_back(N(kDialect, dialect) + calls);
    }
  }
  return seeds;
}

}  // namespace hblite::fuzz
