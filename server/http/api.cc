#include "server/http/api.h"

#include <fmt/ranges.h>

#include <array>
#include <filesystem>
#include <limits>

#include "hblite/bytes.h"
#include "server/http/inspector.h"
#include "server/http/origin.h"
#include "server/http/prometheus.h"
#include "server/http/route.h"

namespace hblite::server::http {
namespace {

using control::FaultKind;
using control::Method;

constexpr std::int64_t kMaxDelayMs = 600'000;
constexpr std::int64_t kMaxLong = std::numeric_limits<std::int64_t>::max();

// Each in the order of its enum.
constexpr auto kClockModes =
    std::to_array<std::string_view>({"system", "running", "frozen", "stepping"});
constexpr auto kHazardKinds = std::to_array<std::string_view>(
    {"hidden_put", "seconds_timestamp", "flush_changes_answer", "delete_put_tie"});
constexpr auto kFaultKinds =
    std::to_array<std::string_view>({"region_moved", "not_serving", "too_busy", "scanner_expired",
                                     "delay", "drop_before", "drop_after", "partial_batch"});
constexpr auto kMethods = std::to_array<std::string_view>({"get", "put", "delete", "increment",
                                                           "append", "check_and_mutate", "multi",
                                                           "scan", "next", "endpoint", "admin"});

control::Selector SelectorOf(const Arguments& given) {
  control::Selector selector;
  if (given.Has("table")) selector.table = TableName::Parse(given.Text("table")).ToString();
  if (given.Has("method")) selector.method = given.Choice<Method>("method", kMethods);
  return selector;
}

control::Fault FaultOf(const Arguments& given) {
  control::Fault fault{.kind = given.Choice<FaultKind>("kind", kFaultKinds),
                       .calls = SelectorOf(given)};
  const auto only_for = [&](const char* key, FaultKind kind) {
    if (given.Has(key) && fault.kind != kind) {
      Refuse(fmt::format("'{}' is only for the kind '{}'", key, NameIn(kFaultKinds, kind)));
    }
    return given.Has(key);
  };
  if (given.Has("count")) fault.count = given.Integer("count", control::Fault::kAlways, kMaxLong);
  if (given.Has("skip")) fault.skip = given.Integer("skip", 0, kMaxLong);
  if (only_for("ms", FaultKind::kDelay) || fault.kind == FaultKind::kDelay) {
    fault.delay = std::chrono::milliseconds(given.Integer("ms", 0, kMaxDelayMs));
  }
  if (only_for("rows", FaultKind::kPartialBatch)) fault.rows = given.Rows("rows");
  if (only_for("retriable", FaultKind::kPartialBatch)) fault.retriable = given.Boolean("retriable");
  return fault;
}

Json ToJson(const ClockState& clock) {
  return {{"mode", NameIn(kClockModes, clock.mode)},
          {"now_ms", clock.now_ms},
          {"step_ms", clock.step_ms}};
}

Json ToJson(const control::Fault& fault) {
  Json object = {{"id", fault.id},
                 {"kind", NameIn(kFaultKinds, fault.kind)},
                 {"count", fault.count},
                 {"skip", fault.skip},
                 {"fired", fault.fired}};
  if (fault.calls.table) object["table"] = *fault.calls.table;
  if (fault.calls.method) object["method"] = NameIn(kMethods, *fault.calls.method);
  if (fault.kind == FaultKind::kDelay) object["ms"] = fault.delay.count();
  if (fault.kind == FaultKind::kPartialBatch) object["retriable"] = fault.retriable;
  for (const std::string& row : fault.rows) object["rows"].push_back(Bytes::ToStringBinary(row));
  return object;
}

Json ToJson(const control::LoggedRequest& request) {
  Json object = {{"id", request.id},          {"protocol", request.protocol},
                 {"call", request.call},      {"method", NameIn(kMethods, request.method)},
                 {"table", request.table},    {"row", Bytes::ToStringBinary(request.row)},
                 {"actions", request.actions}};
  if (request.method == Method::kScan) {
    object["stop_row"] = Bytes::ToStringBinary(request.stop_row);
    object["full_scan"] = request.full_scan;
  }
  if (request.fault) object["fault"] = NameIn(kFaultKinds, *request.fault);
  if (!request.error.empty()) object["error"] = request.error;
  return object;
}

Json ToJson(const Hazard& hazard) {
  return {{"kind", NameIn(kHazardKinds, hazard.kind)},
          {"table", hazard.table},
          {"family", Bytes::ToStringBinary(hazard.family)},
          {"count", hazard.count},
          {"row", Bytes::ToStringBinary(hazard.row)},
          {"qualifier", Bytes::ToStringBinary(hazard.qualifier)},
          {"timestamp", hazard.timestamp},
          {"message", hazard.message}};
}

template <typename Item>
Json ListOf(const char* name, const std::vector<Item>& items) {
  Json object = {{name, Json::array()}};
  for (const Item& item : items) object[name].push_back(ToJson(item));
  return object;
}

Response Failure(int status, const std::string& why) { return Answer(status, {{"error", why}}); }

int StatusOf(ErrorCode code) {
  switch (code) {
    case ErrorCode::kIllegalArgument:
      return 400;
    case ErrorCode::kTableNotFound:
      return 404;
    case ErrorCode::kDoNotRetry:
    case ErrorCode::kNotServingRegion:
    case ErrorCode::kRegionTooBusy:
    case ErrorCode::kTableNotEnabled:
      return 409;
    default:
      return 500;
  }
}

class Api {
 public:
  explicit Api(const Backend& backend)
      : backend_(backend), routes_(InspectorRoutes(backend.store, backend.controls != nullptr)) {
    AddClock();
    AddStore();
    AddTraffic();
    AddServer();
    Add("POST", "/backup", {"name"}, [this](const Arguments& given) { return Backup(given); });
    routes_.push_back({"GET", "/metrics", {}, [this](const Arguments&) {
                         return PrometheusMetrics(backend_.store, /*by_table=*/!backend_.locked);
                       }});
  }

  Response Handle(const Request& request) const {
    try {
      return Dispatch(request);
    } catch (const Error& error) {
      return Failure(StatusOf(error.code()), error.what());
    } catch (const std::exception& failure) {
      return Failure(500, failure.what());
    }
  }

 private:
  using Action = std::function<void(const Arguments&)>;
  using Query = std::function<Json(const Arguments&)>;

  [[nodiscard]] Response Dispatch(const Request& request) const {
    if (const auto why = WhyForeign(request, backend_.endpoints.host())) return Failure(403, *why);
    if (backend_.locked && request.path != "/metrics") {
      return Failure(403,
                     "The server asks its clients who they are, and this port cannot. It serves "
                     "only /metrics");
    }
    if (request.path.starts_with("/controls/") && backend_.controls == nullptr) {
      return Failure(403, "Controls are off. Start the server with --controls");
    }
    if (request.path == "/backup" && backend_.backup_folder.empty()) {
      return Failure(403, "Backups are off. Start the server with --backup-dir");
    }
    std::vector<std::string_view> allowed;
    for (const Route& route : routes_) {
      if (route.path != request.path) continue;
      if (route.method == request.method) return route.answer(Arguments(request, route.keys));
      allowed.push_back(route.method);
    }
    if (allowed.empty()) return Failure(404, "There is no path " + Quoted(request.path));
    Response response =
        Failure(405, fmt::format("{} takes {}", request.path, fmt::join(allowed, " or ")));
    response.allow = fmt::format("{}", fmt::join(allowed, ", "));
    return response;
  }

  void Add(std::string_view method, std::string path, std::vector<std::string_view> keys,
           const Query& query) {
    routes_.push_back({method, std::move(path), std::move(keys),
                       [query](const Arguments& given) { return Answer(200, query(given)); }});
  }

  struct Verb {
    std::string_view name;
    std::vector<std::string_view> keys;
    Action action;
  };

  // A GET of `path` gives `state`, and so does a POST to each verb below it, once it has acted.
  void AddState(std::string_view path, const std::function<Json()>& state,
                std::initializer_list<Verb> verbs) {
    Add("GET", std::string(path), {}, [state](const Arguments&) { return state(); });
    for (const Verb& verb : verbs) {
      Add("POST", fmt::format("{}/{}", path, verb.name), verb.keys,
          [state, action = verb.action](const Arguments& given) {
            action(given);
            return state();
          });
    }
  }

  // For a call that has nothing to tell.
  void AddAction(std::string_view method, std::string path, const std::function<void()>& action) {
    Add(method, std::move(path), {}, [action](const Arguments&) {
      action();
      return Json::object();
    });
  }

  void AddClock() {
    const auto set = [this](const Arguments& given) {
      store().SetClock(given.Integer("now_ms", 0, Controls::kMaxTimeMs));
    };
    const auto advance = [this](const Arguments& given) {
      store().AdvanceClock(given.Integer("ms", 0, Controls::kMaxTimeMs));
    };
    const auto step = [this](const Arguments& given) {
      store().StepClock(given.Integer("ms", 1, Controls::kMaxStepMs));
    };
    AddState("/controls/clock", [this] { return ToJson(store().clock()); },
             {{"freeze", {}, [this](auto&) { store().FreezeClock(); }},
              {"set", {"now_ms"}, set},
              {"advance", {"ms"}, advance},
              {"step", {"ms"}, step},
              {"resume", {}, [this](auto&) { store().ResumeClock(); }},
              {"system", {}, [this](auto&) { store().UseSystemClock(); }}});
  }

  void AddStore() {
    Add("POST", "/controls/reset", {"init"}, [this](const Arguments& given) {
      backend_.controls->Reset(/*refill=*/!given.Has("init") || given.Boolean("init"));
      return Json::object();
    });
    AddState("/controls/checkpoints",
             [this] {
               return Json{{"checkpoints", store().checkpoints()}};
             },
             {{"save", {"name"}, [this](auto& given) { store().Save(given.Text("name")); }},
              {"restore",
               {"name"},
               [this](auto& given) { backend_.controls->Restore(given.Text("name")); }},
              {"delete", {"name"}, [this](auto& given) {
                 store().DeleteCheckpoint(given.Text("name"));
               }}});
    AddState("/controls/hazards", [this] { return ListOf("hazards", store().hazards()); }, {});
    AddAction("DELETE", "/controls/hazards", [this] { store().ClearHazards(); });
  }

  void AddTraffic() {
    AddState("/controls/faults", [this] { return ListOf("faults", traffic().faults()); }, {});
    Add("POST", "/controls/faults",
        {"kind", "table", "method", "count", "skip", "ms", "rows", "retriable"},
        [this](const Arguments& given) { return ToJson(traffic().AddFault(FaultOf(given))); });
    AddAction("DELETE", "/controls/faults", [this] { traffic().ClearFaults(); });
    Add("GET", "/controls/requests", {"table", "method"}, [this](const Arguments& given) {
      const control::RequestList log = traffic().requests(SelectorOf(given));
      Json object = ListOf("requests", log.requests);
      object["dropped"] = log.dropped;
      return object;
    });
    AddAction("DELETE", "/controls/requests", [this] { traffic().ClearRequests(); });
  }

  void AddServer() {
    Endpoints& ports = backend_.endpoints;
    AddState("/controls/server",
             [&ports] {
               return Json{{"running", ports.running()}};
             },
             {{"stop", {}, [&ports](auto&) { ports.Stop(); }},
              {"start", {}, [&ports](auto&) { ports.Start(); }},
              {"advertise", {"address"}, [&ports](auto& given) {
                 ports.Advertise(given.Text("address"));
               }}});
  }

  // The rules for a snapshot's name keep it from leading out of the folder.
  [[nodiscard]] Json Backup(const Arguments& given) const {
    const std::string name = given.Text("name");
    CheckSnapshotName(name);
    const std::string folder = std::filesystem::path(backend_.backup_folder) / name;
    backend_.store.admin().Backup(folder);
    return {{"folder", folder}};
  }

  [[nodiscard]] Controls& store() const { return backend_.controls->store; }
  [[nodiscard]] control::Traffic& traffic() const { return backend_.controls->traffic; }

  const Backend backend_;
  std::vector<Route> routes_;
};

}  // namespace

Listener::Handler NewApi(const Backend& backend) {
  return [api = std::make_shared<const Api>(backend)](const Request& request) {
    return api->Handle(request);
  };
}

}  // namespace hblite::server::http
