// The module hblite._native: everything that is done once for each cell. hblite/_native.pyi has the
// signatures. Columns, timestamps and batches mean what they mean to HBase's Thrift gateway.
#include "bindings/python/native/module.h"
// Python.h has to come first.
#include <pthread.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hblite/bytes.h"
#include "hblite/client.h"
#include "hblite/configuration.h"
#include "hblite/filter_language.h"

namespace hblite::python {
namespace {

// A scan hands over at most about this much at a time, which stays in the processor's cache.
constexpr std::size_t kFetchBytes = std::size_t{128} << 10;

// Makes the dicts of rows. Rows tend to have the same columns, so each name is made and hashed
// once.
class RowMaker {
 public:
  Object Make(std::span<const Cell> cells, bool with_timestamps) {
    Object row = Own(PyDict_New());
    for (std::size_t i = 0; i < cells.size(); ++i) {
      // Making a tuple can run a finalizer, and so another call on this object. The name comes
      // last.
      const Object value = Value(cells[i], with_timestamps);
      SetItem(row, Name(cells[i], i % kNames), value);
    }
    return NewTuple(NewBytes(cells.front().row), row);
  }

  static Object Value(const Cell& cell, bool with_timestamp) {
    Object value = NewBytes(cell.value);
    return with_timestamp ? NewTuple(value, NewInt(cell.timestamp)) : std::move(value);
  }

 private:
  static constexpr std::size_t kNames = 256;

  struct Known {
    std::string text;
    Object bytes;
  };

  PyObject* Name(const Cell& cell, std::size_t place) {
    if (place == names_.size()) names_.emplace_back();
    Known& known = names_[place];
    const std::string_view text = known.text;
    if (!known.bytes || text.size() != cell.family.size() + 1 + cell.qualifier.size() ||
        text[cell.family.size()] != ':' || !text.ends_with(cell.qualifier) ||
        !text.starts_with(cell.family)) {
      known.bytes = nullptr;
      known.text.assign(cell.family).append(":").append(cell.qualifier);
      known.bytes = NewBytes(known.text);
    }
    return known.bytes.get();
  }

  std::vector<Known> names_;
};

struct Store {
  static constexpr const char* kName = "hblite.Store";
  Connection connection;
  RowMaker rows{};
};

struct Cursor {
  static constexpr const char* kName = "hblite.Cursor";
  Scanner scanner;
  bool ended = false;
  CellList cells{};
  RowMaker rows{};
};

Table TableOf(PyObject* store, PyObject* name) {
  return Unwrap<Store>(store).connection.table(View(name));
}

// "family" is a whole family, and "family:" is its column with the empty qualifier.
struct Column {
  explicit Column(PyObject* name) : family(View(name)) {
    if (const std::size_t colon = family.find(':'); colon != std::string_view::npos) {
      qualifier = family.substr(colon + 1);
      family = family.substr(0, colon);
    }
  }

  void AddTo(Columns& columns) const {
    qualifier ? columns.AddColumn(family, *qualifier) : columns.AddFamily(family);
  }

  std::string_view family;
  std::optional<std::string_view> qualifier;
};

std::int64_t TimestampOf(PyObject* object) {
  if (object == Py_None) return kLatestTimestamp;
  if (PyIndex_Check(object) == 0) {
    PyErr_Format(PyExc_TypeError, "'timestamp' must be an integer, not %R", Py_TYPE(object));
    throw Raised{};
  }
  const std::int64_t timestamp = PyLong_AsLongLong(object);
  if (PyErr_Occurred() != nullptr) throw Raised{};
  return timestamp;
}

// A read sees what is older than its timestamp.
Query QueryOf(PyObject* columns, PyObject* timestamp) {
  Query query;
  if (columns != Py_None) {
    ForEach(columns, [&](PyObject* name) { Column(name).AddTo(query.columns); });
  }
  query.time_range = TimeRange::Between(0, TimestampOf(timestamp));
  return query;
}

// The store.

ConfigurationSources SourcesOf(PyObject* conf_dir, PyObject* overrides) {
  ConfigurationSources sources{.conf_dir = std::string(ViewOrEmpty(conf_dir))};
  ForEachItem(overrides, [&](PyObject* key, PyObject* value) {
    sources.overrides.emplace(View(key), View(value));
  });
  return sources;
}

Object Open(PyObject* arguments) {
  PyObject *folder = nullptr, *configuration = nullptr, *conf_dir = nullptr;
  Py_ssize_t budget = 0;
  Parse(arguments, "OnO!O", &folder, &budget, &PyDict_Type, &configuration, &conf_dir);
  Options options{.memory_budget_bytes = static_cast<std::size_t>(std::max<Py_ssize_t>(budget, 0))};
  const ConfigurationSources sources = SourcesOf(conf_dir, configuration);
  const std::string path(ViewOrEmpty(folder));
  std::optional<Connection> connection;
  WithoutGil([&] {
    options.configuration = Configuration::Load(sources).Values();
    connection = path.empty() ? Connection::OpenInMemory(options) : Connection::Open(path, options);
  });
  return Wrap(Store{std::move(connection).value()});
}

Object ConnectTo(PyObject* arguments) {
  PyObject *address = nullptr, *configuration = nullptr, *conf_dir = nullptr;
  Parse(arguments, "OO!O", &address, &PyDict_Type, &configuration, &conf_dir);
  const ConfigurationSources sources = SourcesOf(conf_dir, configuration);
  const std::string url(View(address));
  std::optional<Connection> connection;
  WithoutGil(
      [&] { connection = Connect(url, {.configuration = Configuration::Load(sources).Values()}); });
  return Wrap(Store{std::move(connection).value()});
}

Object Close(PyObject* arguments) {
  PyObject* store = nullptr;
  Parse(arguments, "O", &store);
  Connection& connection = Unwrap<Store>(store).connection;
  WithoutGil([&] { connection.Close(); });
  return None();
}

// Tables.

// What each call about a table starts with.
struct AdminCall {
  explicit AdminCall(PyObject* arguments)
      : admin(Unwrap<Store>(Argument(arguments, 0)).connection.admin()),
        table(View(Argument(arguments, 1))) {}

  static PyObject* Argument(PyObject* arguments, Py_ssize_t index) {
    PyObject* argument = PyTuple_GetItem(arguments, index);
    if (argument == nullptr) throw Raised{};
    return argument;
  }

  Admin admin;
  std::string table;
};

Object CreateTable(PyObject* arguments) {
  const AdminCall call(arguments);
  TableDescriptor table{.name = call.table};
  ForEachItem(AdminCall::Argument(arguments, 2), [&](PyObject* name, PyObject* attributes) {
    FamilyDescriptor& family = table.families.emplace_back();
    family.name = Column(name).family;
    ForEachItem(attributes,
                [&](PyObject* key, PyObject* value) { family.Set(View(key), View(value)); });
  });
  WithoutGil([&] { call.admin.CreateTable(table); });
  return None();
}

Object Administer(PyObject* arguments) {
  using Verb = void (*)(const AdminCall&);
  static const std::map<std::string_view, Verb> kVerbs = {
      {"enable", [](const AdminCall& call) { call.admin.EnableTable(call.table); }},
      {"disable", [](const AdminCall& call) { call.admin.DisableTable(call.table); }},
      {"delete", [](const AdminCall& call) { call.admin.DeleteTable(call.table); }},
      {"compact", [](const AdminCall& call) { call.admin.Compact(call.table); }},
      {"major_compact", [](const AdminCall& call) { call.admin.MajorCompact(call.table); }}};
  const AdminCall call(arguments);
  const Verb verb = kVerbs.at(View(AdminCall::Argument(arguments, 2)));
  WithoutGil([&] { verb(call); });
  return None();
}

Object Tables(PyObject* arguments) {
  const Admin admin = Unwrap<Store>(AdminCall::Argument(arguments, 0)).connection.admin();
  std::vector<std::string> names;
  WithoutGil([&] { names = admin.ListTables(); });
  Object list = Own(PyList_New(0));
  for (const std::string& name : names) Append(list, NewBytes(name));
  return list;
}

Object IsEnabled(PyObject* arguments) {
  const AdminCall call(arguments);
  bool enabled = false;
  WithoutGil([&] { enabled = call.admin.IsTableEnabled(call.table); });
  return NewBool(enabled);
}

Object Families(PyObject* arguments) {
  const AdminCall call(arguments);
  TableDescriptor table;
  WithoutGil([&] { table = call.admin.DescribeTable(call.table); });
  Object families = Own(PyDict_New());
  for (const FamilyDescriptor& family : table.families) {
    SetItem(families, NewBytes(family.name).get(),
            NewTuple(NewInt(family.max_versions), NewInt(family.ttl_seconds),
                     NewDict(family.ToAttributes())));
  }
  return families;
}

Object Regions(PyObject* arguments) {
  const AdminCall call(arguments);
  std::vector<RegionInfo> regions;
  WithoutGil([&] {
    if (call.admin.TableExists(call.table)) regions = call.admin.GetRegions(call.table);
  });
  Object list = Own(PyList_New(0));
  for (const RegionInfo& region : regions) {
    Append(list, NewTuple(NewInt(static_cast<std::int64_t>(region.id)), NewBytes(region.start_key),
                          NewBytes(region.end_key)));
  }
  return list;
}

// Reads.

Object Rows(PyObject* arguments) {
  PyObject *store = nullptr, *name = nullptr, *keys = nullptr, *columns = nullptr, *time = nullptr;
  int with_timestamps = 0;
  Parse(arguments, "OOOOOp", &store, &name, &keys, &columns, &time, &with_timestamps);
  const Table table = TableOf(store, name);
  const Query query = QueryOf(columns, time);
  std::vector<Get> gets;
  ForEach(keys, [&](PyObject* key) { static_cast<Query&>(gets.emplace_back(View(key))) = query; });
  std::vector<Row> rows;
  WithoutGil([&] {
    rows.reserve(gets.size());
    for (const Get& get : gets) rows.push_back(table.Get(get));
  });
  RowMaker& maker = Unwrap<Store>(store).rows;
  Object list = Own(PyList_New(0));
  for (const Row& row : rows) {
    if (!row.empty()) Append(list, maker.Make(row.cells(), with_timestamps != 0));
  }
  return list;
}

Object Cells(PyObject* arguments) {
  PyObject *store = nullptr, *name = nullptr, *key = nullptr, *column = nullptr, *time = nullptr;
  int versions = 0, with_timestamps = 0;
  Parse(arguments, "OOOOiOp", &store, &name, &key, &column, &versions, &time, &with_timestamps);
  const Table table = TableOf(store, name);
  Get get(View(key));
  Column(column).AddTo(get.columns);
  get.WithVersions(versions).WithTimeRange(0, TimestampOf(time));
  Row row;
  WithoutGil([&] { row = table.Get(get); });
  Object list = Own(PyList_New(0));
  for (const Cell& cell : row) Append(list, RowMaker::Value(cell, with_timestamps != 0));
  return list;
}

Object OpenScan(PyObject* arguments) {
  PyObject *store = nullptr, *name = nullptr, *start = nullptr, *stop = nullptr;
  PyObject *columns = nullptr, *time = nullptr, *filter = nullptr;
  int batch = 0, reversed = 0;
  Parse(arguments, "OOOOOOOip", &store, &name, &start, &stop, &columns, &time, &filter, &batch,
        &reversed);
  const Table table = TableOf(store, name);
  Scan scan;
  static_cast<Query&>(scan) = QueryOf(columns, time);
  scan.WithStartRow(ViewOrEmpty(start)).WithStopRow(ViewOrEmpty(stop)).Reversed(reversed != 0);
  // The gateway's older calls read a range from a row to itself as that row.
  scan.include_stop_row = !scan.start_row.empty() && scan.start_row == scan.stop_row;
  scan.batch = batch;
  if (filter != Py_None) scan.filter = ParseFilter(View(filter));
  std::optional<Scanner> scanner;
  WithoutGil([&] { scanner = table.Scan(scan); });
  return Wrap(Cursor{std::move(scanner).value()});
}

Object Fetch(PyObject* arguments) {
  PyObject* handle = nullptr;
  Py_ssize_t most = 0;
  int with_timestamps = 0;
  Parse(arguments, "Onp", &handle, &most, &with_timestamps);
  auto& cursor = Unwrap<Cursor>(handle);
  std::vector<std::size_t> sizes;
  WithoutGil([&] {
    cursor.cells.Clear();
    for (std::size_t bytes = 0; !cursor.ended && std::ssize(sizes) < most && bytes < kFetchBytes;) {
      const Row* row = cursor.scanner.Next();
      cursor.ended = row == nullptr;
      if (cursor.ended || row->empty()) continue;
      sizes.push_back(row->size());
      for (const Cell& cell : *row) {
        cursor.cells.Add(cell);
        bytes += cell.serialized_bytes();
      }
    }
  });
  Object list = Own(PyList_New(0));
  std::span<const Cell> rest = cursor.cells.cells();
  for (const std::size_t size : sizes) {
    Append(list, cursor.rows.Make(rest.first(size), with_timestamps != 0));
    rest = rest.subspan(size);
  }
  return list;
}

// Writes.

void AddCells(Put& put, PyObject* data) {
  ForEachItem(data, [&](PyObject* name, PyObject* value) {
    const Column column(name);
    if (!column.qualifier) {
      throw Error(ErrorCode::kIllegalArgument, "A put needs family:qualifier, not '" +
                                                   Bytes::ToStringBinary(column.family) + "'");
    }
    put.Add(column.family, *column.qualifier, ViewOrEmpty(value));
  });
}

void AddMarkers(Delete& deletion, PyObject* columns) {
  ForEach(columns, [&](PyObject* name) {
    const Column column(name);
    column.qualifier ? deletion.AddColumns(column.family, *column.qualifier)
                     : deletion.AddFamily(column.family);
  });
}

// One mutation for each row that has something in it. Its last change chooses the durability.
template <typename Kind>
std::vector<Kind> MutationsOf(PyObject* rows, std::int64_t timestamp,
                              void (*add)(Kind&, PyObject*)) {
  std::vector<Kind> mutations;
  mutations.reserve(PyDict_Size(rows));
  ForEachItem(rows, [&](PyObject* key, PyObject* changes) {
    Kind& mutation = mutations.emplace_back(View(key), timestamp);
    ForEach(changes, [&](PyObject* change) {
      PyObject* columns = nullptr;
      int durability = 0;
      Parse(change, "Oi", &columns, &durability);
      add(mutation, columns);
      mutation.durability = static_cast<Durability>(durability);
    });
    if (mutation.cells().empty()) mutations.pop_back();
  });
  return mutations;
}

Object Write(PyObject* arguments) {
  PyObject *store = nullptr, *name = nullptr, *to_put = nullptr, *to_delete = nullptr;
  PyObject* time = nullptr;
  Parse(arguments, "OOO!O!O", &store, &name, &PyDict_Type, &to_put, &PyDict_Type, &to_delete,
        &time);
  const Table table = TableOf(store, name);
  const std::int64_t timestamp = TimestampOf(time);
  const std::vector<Put> puts = MutationsOf(to_put, timestamp, AddCells);
  const std::vector<Delete> deletions = MutationsOf(to_delete, timestamp, AddMarkers);
  WithoutGil([&] {
    if (!puts.empty()) table.Put(puts);
    if (!deletions.empty()) table.Delete(deletions);
  });
  return None();
}

Object IncrementColumn(PyObject* arguments) {
  PyObject *store = nullptr, *name = nullptr, *key = nullptr, *column_name = nullptr;
  long long amount = 0;  // NOLINT(google-runtime-int): as "L" wants it.
  int durability = 0;
  Parse(arguments, "OOOOLi", &store, &name, &key, &column_name, &amount, &durability);
  const Table table = TableOf(store, name);
  const Column column(column_name);
  Increment increment(View(key));
  increment.Add(column.family, column.qualifier.value_or(""), amount);
  increment.durability = static_cast<Durability>(durability);
  Row row;
  WithoutGil([&] { row = table.Increment(increment); });
  return NewInt(Bytes::ToLong(row.cells().front().value));
}

// The module.

const char* ClassOf(ErrorCode code) {
  if (code == ErrorCode::kIllegalArgument) return "IllegalArgument";
  if (code == ErrorCode::kTableExists) return "AlreadyExists";
  if (code == ErrorCode::kClosed) return "Closed";
  if (code == ErrorCode::kLocked) return "Locked";
  if (code == ErrorCode::kSnapshotNeeded) return "SnapshotNeeded";
  if (code == ErrorCode::kTimeout || code == ErrorCode::kRegionTooBusy) return "Unavailable";
  return "IOError";
}

}  // namespace

void Raise(const Error& error) {
  const Object errors(PyImport_ImportModule("hblite.errors"));
  const Object type(errors ? PyObject_GetAttrString(errors.get(), ClassOf(error.code())) : nullptr);
  if (type) PyErr_Format(type.get(), "%s", error.what());
}

Object NewDict(const Attributes& attributes) {
  Object dict = Own(PyDict_New());
  for (const auto& [key, value] : attributes) SetItem(dict, NewBytes(key).get(), NewBytes(value));
  return dict;
}

Connection& ConnectionOf(PyObject* store) { return Unwrap<Store>(store).connection; }

PyMODINIT_FUNC PyInit__native() {  // NOLINT: the name is Python's.
  static PyMethodDef functions[] = {Function<Open>("open"),
                                    Function<ConnectTo>("connect"),
                                    Function<Close>("close"),
                                    Function<CreateTable>("create_table"),
                                    Function<Administer>("administer"),
                                    Function<Tables>("tables"),
                                    Function<IsEnabled>("is_enabled"),
                                    Function<Families>("families"),
                                    Function<Regions>("regions"),
                                    Function<Rows>("rows"),
                                    Function<Cells>("cells"),
                                    Function<OpenScan>("scan"),
                                    Function<Fetch>("fetch"),
                                    Function<Write>("write"),
                                    Function<IncrementColumn>("increment"),
                                    {}};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT,
                                   "hblite._native",
                                   nullptr,
                                   -1,
                                   functions,
                                   nullptr,
                                   nullptr,
                                   nullptr,
                                   nullptr};
  pthread_atfork(nullptr, nullptr, [] { ++forks; });
  Object module(PyModule_Create(&definition));
  if (!module || PyModule_AddFunctions(module.get(), FeedFunctions()) != 0) return nullptr;
  return module.release();
}

}  // namespace hblite::python
