// The change feed's part of hblite._native, and its batches as Arrow's PyCapsules.
#include "bindings/python/native/module.h"
// Python.h has to come first.
#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "hblite/arrow.h"

namespace hblite::python {
namespace {

// In the order of their enums.
constexpr std::array kKinds = {"row", "write", "expiry", "create", "alter", "truncate", "drop"};
constexpr std::array kViews = {"every_change", "changed_rows", "written_rows"};
constexpr std::array kEncodings = {"binary", "text"};

struct Stream {
  static constexpr const char* kName = "hblite.Stream";

  // Runs `work` without the GIL. After a failure, reading on could pass for a complete stream.
  template <typename Work>
  void Read(Work work) {
    if (failure) std::rethrow_exception(failure);
    try {
      WithoutGil(work);
    } catch (...) {
      failure = std::current_exception();
      throw;
    }
  }

  const Change* Next() { return held != nullptr ? std::exchange(held, nullptr) : changes->Next(); }

  std::optional<ChangeStream> changes;
  const Change* held = nullptr;  // Read only to find where the changes of schema end.
  std::optional<ArrowBuilder> builder{};
  ArrowLimits limits{};
  std::exception_ptr failure{};
};

struct Batch {
  static constexpr const char* kName = "hblite.Batch";
  ArrowBatch batch;
};

// From Python.

template <typename Enum, std::size_t kCount>
Enum Choose(PyObject* given, const std::array<const char*, kCount>& names, const char* what) {
  const auto found = std::ranges::find(names, View(given));
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  std::string choices;
  for (const char* name : names) choices.append(choices.empty() ? "" : ", ").append(name);
  PyErr_Format(PyExc_ValueError, "'%s' must be one of %s, not %R", what, choices.c_str(), given);
  throw Raised{};
}

Object Attribute(PyObject* object, const char* name) {
  return Own(PyObject_GetAttrString(object, name));
}

std::string TextOf(PyObject* object, const char* name) {
  return std::string(View(Attribute(object, name).get()));
}

std::optional<std::string> TextOrNoneOf(PyObject* object, const char* name) {
  if (Attribute(object, name).get() == Py_None) return std::nullopt;
  return TextOf(object, name);
}

std::size_t SizeOf(PyObject* object, const char* name) {
  const Py_ssize_t size = PyLong_AsSsize_t(Attribute(object, name).get());
  if (size >= 0) return size;
  if (PyErr_Occurred() == nullptr) PyErr_Format(PyExc_ValueError, "'%s' is negative", name);
  throw Raised{};
}

ValueEncoding EncodingOf(PyObject* object, const char* name) {
  return Choose<ValueEncoding>(Attribute(object, name).get(), kEncodings, name);
}

ArrowMapping MappingOf(PyObject* object) {
  const int case_sensitive = PyObject_IsTrue(Attribute(object, "case_sensitive").get());
  if (case_sensitive < 0) throw Raised{};
  ArrowMapping mapping;
  mapping.key_delimiter = TextOf(object, "key_delimiter");
  mapping.null_string = TextOrNoneOf(object, "null_string");
  mapping.case_sensitive = case_sensitive != 0;
  mapping.discover = TextOrNoneOf(object, "discover");
  mapping.discover_encoding = EncodingOf(object, "discover_encoding");
  mapping.discovered_name = TextOf(object, "discovered_name");
  mapping.max_columns = SizeOf(object, "max_columns");
  ForEach(Attribute(object, "columns").get(), [&](PyObject* given) {
    ArrowColumn& column = mapping.columns.emplace_back();
    column.name = TextOf(given, "name");
    column.source = TextOf(given, "source");
    column.type = TextOf(given, "type");
    column.encoding = EncodingOf(given, "encoding");
    column.width = SizeOf(given, "width");
  });
  return mapping;
}

// What each call about a subscription starts with.
struct FeedCall {
  FeedCall(PyObject* arguments, const char* format) {
    Parse(arguments, format, &store, &given_name, &third, &fourth);
    name = View(given_name);
  }

  [[nodiscard]] Feed feed() const { return Feed(ConnectionOf(store)); }

  PyObject *store = nullptr, *given_name = nullptr, *third = nullptr, *fourth = nullptr;
  std::string name;
};

template <typename T>
T& OnlyHandle(PyObject* arguments) {
  PyObject* handle = nullptr;
  Parse(arguments, "O", &handle);
  return Unwrap<T>(handle);
}

// To Python.

Object NewCount(std::uint64_t count) { return Own(PyLong_FromUnsignedLongLong(count)); }

Object NewSchema(const TableDescriptor& table) {
  const Object families = Own(PyDict_New());
  for (const FamilyDescriptor& family : table.families) {
    SetItem(families, NewBytes(family.name).get(), NewDict(family.ToAttributes()));
  }
  return NewTuple(NewText(table.name), families, NewDict(table.ToAttributes()));
}

Object NewChange(const Change& change) {
  const Object cells = Own(PyList_New(0));
  for (const Cell& cell : change.cells) {
    Append(cells, NewTuple(NewBytes(cell.family), NewBytes(cell.qualifier), NewInt(cell.timestamp),
                           NewText(NameOf(cell.type)), NewBytes(cell.value)));
  }
  const bool has_schema =
      change.kind == Change::Kind::kCreate || change.kind == Change::Kind::kAlter;
  return NewTuple(NewText(kKinds.at(static_cast<std::size_t>(change.kind))),
                  NewCount(change.sequence), NewBytes(change.row), cells, NewBytes(change.end_row),
                  has_schema ? NewSchema(change.schema) : None());
}

// A consumer moves the struct out, and leaves `release` null.
template <typename Struct>
std::pair<Object, Struct*> NewCapsule(const char* name) {
  auto empty = std::make_unique<Struct>();
  Object capsule = Own(PyCapsule_New(empty.get(), name, [](PyObject* self) {
    const std::unique_ptr<Struct> held(
        static_cast<Struct*>(PyCapsule_GetPointer(self, PyCapsule_GetName(self))));
    if (held->release != nullptr) held->release(held.get());
  }));
  return {std::move(capsule), empty.release()};
}

// Subscriptions.

Object Subscribe(PyObject* arguments) {
  const FeedCall call(arguments, "OOO");
  const std::string table(View(call.third));
  Feed feed = call.feed();
  WithoutGil([&] { feed.Subscribe(call.name, table); });
  return None();
}

Object Unsubscribe(PyObject* arguments) {
  const FeedCall call(arguments, "OO");
  Feed feed = call.feed();
  WithoutGil([&] { feed.Unsubscribe(call.name); });
  return None();
}

Object Acknowledge(PyObject* arguments) {
  const FeedCall call(arguments, "OOO");
  const FeedPosition position = FeedPosition::Parse(View(call.third));
  Feed feed = call.feed();
  WithoutGil([&] { feed.Acknowledge(call.name, position); });
  return None();
}

Object Subscriptions(PyObject* arguments) {
  PyObject* store = nullptr;
  Parse(arguments, "O", &store);
  const Feed feed(ConnectionOf(store));
  std::vector<SubscriptionInfo> subscriptions;
  WithoutGil([&] { subscriptions = feed.subscriptions(); });
  Object list = Own(PyList_New(0));
  for (const SubscriptionInfo& each : subscriptions) {
    Append(list, NewTuple(NewText(each.name), NewText(each.table),
                          each.oldest ? NewText(each.oldest->ToString()) : None(),
                          NewText(each.why_none), NewCount(each.log_bytes)));
  }
  return list;
}

// Streams.

Object ReadFeed(PyObject* arguments) {
  const FeedCall call(arguments, "OOOO");
  std::optional<FeedPosition> from;
  if (call.third != Py_None) from = FeedPosition::Parse(View(call.third));
  const auto view = Choose<FeedView>(call.fourth, kViews, "view");
  Feed feed = call.feed();
  std::optional<ChangeStream> changes;
  WithoutGil(
      [&] { changes = from ? feed.Read(call.name, *from, view) : feed.Snapshot(call.name); });
  return Wrap(Stream{std::move(changes)});
}

Object HeaderOf(PyObject* arguments) {
  const StreamHeader& header = OnlyHandle<Stream>(arguments).changes.value().header();
  return NewTuple(NewText(header.position.ToString()),
                  header.table ? NewSchema(*header.table) : None(), NewBool(header.is_whole_table));
}

Object SchemaChanges(PyObject* arguments) {
  auto& stream = OnlyHandle<Stream>(arguments);
  Object list = Own(PyList_New(0));
  for (;;) {
    stream.Read([&] { stream.held = stream.Next(); });
    if (stream.held == nullptr || stream.held->kind < Change::Kind::kCreate) return list;
    Append(list, NewChange(*stream.Next()));
  }
}

Object NextChange(PyObject* arguments) {
  auto& stream = OnlyHandle<Stream>(arguments);
  stream.Read([&] { stream.held = stream.Next(); });
  if (stream.held == nullptr) return None();
  Object change = NewChange(*stream.held);
  stream.held = nullptr;
  return change;
}

Object CloseStream(PyObject* arguments) {
  auto& stream = OnlyHandle<Stream>(arguments);
  stream.failure = std::make_exception_ptr(Error(ErrorCode::kClosed, "The stream is closed"));
  WithoutGil([&] {
    stream.changes.reset();
    stream.builder.reset();
  });
  return None();
}

// Batches.

Object SchemaOfMapping(PyObject* arguments) {
  PyObject* mapping = nullptr;
  Parse(arguments, "O", &mapping);
  auto [capsule, schema] = NewCapsule<ArrowSchema>("arrow_schema");
  ArrowBuilder(MappingOf(mapping)).Finish().Export(schema, nullptr);
  return std::move(capsule);
}

Object StartBatches(PyObject* arguments) {
  PyObject *handle = nullptr, *mapping = nullptr;
  Py_ssize_t rows = 0, bytes = 0;
  Parse(arguments, "OOnn", &handle, &mapping, &rows, &bytes);
  auto& stream = Unwrap<Stream>(handle);
  stream.builder = ArrowBuilder(MappingOf(mapping));
  stream.limits = {.rows = static_cast<std::size_t>(std::max<Py_ssize_t>(rows, 0)),
                   .bytes = static_cast<std::size_t>(std::max<Py_ssize_t>(bytes, 0))};
  return None();
}

Object NextBatch(PyObject* arguments) {
  auto& stream = OnlyHandle<Stream>(arguments);
  std::optional<ArrowBatch> batch;
  stream.Read([&] {
    ArrowBuilder& builder = stream.builder.value();
    if (stream.held != nullptr) builder.Add(*stream.Next());
    batch = builder.Read(*stream.changes, stream.limits);
  });
  if (!batch) return None();
  const Object columns = Own(PyList_New(0));
  for (const ArrowColumn& column : batch->columns()) {
    Append(columns, NewTuple(NewText(column.name), NewBytes(column.source), NewText(column.type),
                             NewText(kEncodings.at(static_cast<std::size_t>(column.encoding))),
                             NewCount(column.width)));
  }
  return NewTuple(Wrap(Batch{*batch}), NewCount(batch->rows()), columns);
}

Object ExportBatch(PyObject* arguments) {
  const auto [schema_capsule, schema] = NewCapsule<ArrowSchema>("arrow_schema");
  const auto [array_capsule, array] = NewCapsule<ArrowArray>("arrow_array");
  OnlyHandle<Batch>(arguments).batch.Export(schema, array);
  return NewTuple(schema_capsule, array_capsule);
}

}  // namespace

PyMethodDef* FeedFunctions() {
  static PyMethodDef functions[] = {
      Function<Subscribe>("subscribe"),          Function<Unsubscribe>("unsubscribe"),
      Function<Acknowledge>("acknowledge"),      Function<Subscriptions>("subscriptions"),
      Function<ReadFeed>("read_feed"),           Function<HeaderOf>("stream_header"),
      Function<SchemaChanges>("schema_changes"), Function<NextChange>("next_change"),
      Function<CloseStream>("close_stream"),     Function<SchemaOfMapping>("arrow_schema"),
      Function<StartBatches>("start_batches"),   Function<NextBatch>("next_batch"),
      Function<ExportBatch>("export_batch"),     {}};
  return functions;
}

}  // namespace hblite::python
