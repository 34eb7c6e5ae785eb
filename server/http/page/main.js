// What is shown, the calls that fetch it, and what the buttons do.
import { byId, counted, h, heading, show } from "./dom.js";
import { figuresPanel, logPanel } from "./figures.js";
import { explainPanel, rowsPanel, skewPanel } from "./reads.js";
import { noTable, regionGrid, tableTabs } from "./regions.js";
import { crashPanel, laneOf, sentence, timelinePanel } from "./timeline.js";

const POLL_MS = 1000;
const SKEW_MS = 5000;
const IDLE_FACTOR = 50; // After a call, the page leaves the server alone for this many times as long.
const FEW_TABLES = 6;

const STORE_NOTES = {
  served: "The store that clients are using",
  sandbox: "A second engine, in memory, that flushes and compacts only when you say",
};
const NOTHING_DONE = {
  flush: "Nothing to flush: the memstores are empty.",
  compact: "Nothing was merged. By default a compaction wants 3 files or more, of like size.",
  major_compact: "Nothing was merged: there are no files, or compaction is off.",
};
const WRITE_NOTES = {
  scattered: "appended to the log, then put in memory. No store file changed.",
  sequential: "appended to the log, then put in memory. Each key is above the last.",
  changes: "all as new cells. A delete is a marker, and nothing old was touched.",
  unlogged: "put in memory only. A crash before the next flush loses them.",
};

const view = { store: "served", table: "", first: 0, region: undefined, start: "", read: undefined };
let skew = { load: undefined, due: 0 };
let pollTimer;
let unreachable = false;

async function call(path, keys) {
  const response = await fetch(path, { method: "POST", body: JSON.stringify(keys) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// Fetches for one panel. An answer that a later question has overtaken is dropped.
const asked = new Map();
async function ask(name, keys, draw, fail) {
  const mine = Symbol();
  asked.set(name, mine);
  const started = performance.now();
  const outcome = await call(`inspector/${name}`, { store: view.store, table: view.table, ...keys })
    .then((answer) => () => draw(answer), (error) => () => fail(error));
  const rest = IDLE_FACTOR * (performance.now() - started);
  if (asked.get(name) === mine) outcome();
  return rest;
}

function tell(kind, text) {
  byId("story").className = kind;
  byId("story").textContent = text;
}

const failIn = (id, title) => (error) => show(id, title && heading(title), h("p.note", error.message));

const page = () => ({ start: view.start, raw: byId("raw").checked });

// Until a row is chosen, the first one is explained.
function loadRows() {
  const draw = (answer) => {
    show("rows", rowsPanel(answer));
    if (!view.read) loadExplain(answer.rows[0] && { row: answer.rows[0].key });
  };
  ask("rows", page(), draw, failIn("rows"));
}

function loadExplain(read) {
  if (!read) {
    asked.delete("explain");
    return show("explain", explainPanel());
  }
  const title = "row" in read ? `get ${read.row}` : `scan from ${read.start || "the first row"}`;
  return ask("explain", read, (answer) => show("explain", explainPanel(answer, title)),
    failIn("explain", "Explain"));
}

async function loadSkew(load) {
  const mine = (skew = { load, due: Infinity });
  const rest = await ask("skew", {}, (answer) => show("skew", skewPanel(answer)), failIn("skew", "Skew"));
  mine.due = performance.now() + Math.max(SKEW_MS, rest);
}

function drawChrome(state) {
  document.body.classList.toggle("controls", state.controls);
  for (const button of document.querySelectorAll("[data-do=store]")) {
    button.setAttribute("aria-pressed", button.dataset.value === view.store);
  }
  for (const button of document.querySelectorAll("[data-do=step]")) button.disabled = !state.table;
  show("store-note", state.controls ? STORE_NOTES[view.store]
    : "Watching only. Start the server with --controls to step it.");
  show("crash", view.store === "served" ? "Crash a copy" : "Crash and recover");
  show("scope", view.region !== undefined ? "Steps act on the chosen region"
    : state.table?.summary.regions > 1 && "Choose a region to step it alone");
  byId("clear").hidden = view.store !== "sandbox";
  byId("match").hidden = state.table_count <= FEW_TABLES && !byId("match").value;
  byId("reads").hidden = byId("skew").hidden = !state.table;
}

function draw(state, changed) {
  const { table } = state;
  if (unreachable) tell("", "");
  unreachable = false;
  if ((table?.summary.name ?? "") !== view.table) {
    chooseTable(table?.summary.name ?? "");
    changed = true;
  }
  if (!table?.regions.some((region) => region.id === view.region)) view.region = undefined;
  drawChrome(state);
  show("tables", table && tableTabs(state));
  show("regions", table ? regionGrid(table, view.region) : noTable(state));
  show("log", logPanel(state));
  show("figures", figuresPanel(state));
  show("timeline", timelinePanel(state));
  if (!table) return;

  if (changed) {
    loadRows();
    loadExplain(view.read);
  }
  const load = table.summary.reads + table.summary.writes;
  if (changed || (load !== skew.load && performance.now() > skew.due)) loadSkew(load);
}

// `changed` also fetches the panels that read the table's cells. A hidden page asks for nothing.
let owesCells = true;
async function refresh(changed = false) {
  clearTimeout(pollTimer);
  owesCells ||= changed;
  if (document.hidden) return;
  const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
  const count = Math.max(1, Math.min(16, Math.floor((byId("regions").clientWidth / rem - 7) / 12.5)));
  const rest = await ask("state", { match: byId("match").value, first: view.first, count },
    (state) => {
      draw(state, owesCells);
      owesCells = false;
    },
    (error) => {
      unreachable = true;
      tell("recovery", `No news from the server: ${error.message}`);
    });
  clearTimeout(pollTimer);
  pollTimer = setTimeout(refresh, Math.min(10 * POLL_MS, Math.max(POLL_MS, rest)));
}

function chooseTable(table) {
  if (table === view.table) return;
  Object.assign(view, { table, first: 0, region: undefined, start: "", read: undefined });
  byId("start").value = "";
}

function chooseStore(store) {
  view.store = store;
  history.replaceState(null, "", store === "sandbox" ? "#sandbox" : location.pathname);
}

// Takes one step at a time, and says why if it is refused.
async function step(name, keys, report) {
  const focused = document.activeElement;
  byId("steps").disabled = true;
  byId("crash-report").hidden = true;
  try {
    report(await call(`controls/step/${name}`, keys));
  } catch (error) {
    tell("recovery", error.message);
  }
  await refresh(true);
  byId("steps").disabled = false;
  focused.focus({ preventScroll: true });
}

function explain(read) {
  view.read = read;
  loadExplain(read);
}

function browse(start) {
  view.start = byId("start").value = start;
  loadRows();
}

const actions = {
  store(store) {
    chooseStore(store);
    tell("", "");
    byId("crash-report").hidden = true;
    refresh(true);
  },
  theme() {
    const root = document.documentElement;
    const dark = root.dataset.theme ? root.dataset.theme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
  },
  table(name) {
    chooseTable(name);
    refresh(true);
  },
  first(index) {
    view.first = Number(index);
    refresh();
  },
  region(id) {
    view.region = view.region === Number(id) ? undefined : Number(id);
    refresh();
  },
  next: browse,
  explain: (row) => explain({ row }),
  "explain-typed": () => explain({ row: byId("start").value }),
  "explain-scan": () => explain(page()),
  clear: () => step("clear_sandbox", {}, () => tell("", "")),
  write() {
    const kind = byId("kind").value;
    step("write", { store: view.store, kind }, ({ table, puts, deletes }) => {
      byId("match").value = "";
      chooseTable(table);
      tell("memory", puts === 0 ? "There are no users to change yet. Write some first."
        : `${counted(puts, "put")}${deletes ? ` and ${counted(deletes, "delete")}` : ""}, ${WRITE_NOTES[kind]}`);
    });
  },
  step(name) {
    const { store, table, region } = view;
    step(name, { store, table, region }, ({ events }) => {
      const last = events.at(-1);
      if (!last) return tell("", NOTHING_DONE[name]);
      const alike = events.filter((event) => laneOf(event) === laneOf(last)).length;
      tell(laneOf(last), sentence(last) + (alike > 1 ? " Likewise elsewhere: see the timeline." : ""));
    });
  },
  crash() {
    const isCopy = view.store === "served";
    step("crash", { store: view.store }, (crash) => {
      chooseStore("sandbox");
      show("crash-report", crashPanel(crash));
      byId("crash-report").hidden = false;
      tell("recovery", `${isCopy ? "The served store runs on; a copy of it crashed" : "Crashed"}, ` +
        `and recovery replayed ${counted(crash.replayed_cells, "cell")} from the log.`);
    });
  },
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-do]");
  if (button) actions[button.dataset.do](button.dataset.value);
});
byId("browse").addEventListener("submit", (event) => {
  event.preventDefault();
  browse(byId("start").value);
});
byId("raw").addEventListener("change", loadRows);
byId("match").addEventListener("input", () => refresh());
document.addEventListener("visibilitychange", () => refresh());

if (location.hash === "#sandbox") view.store = "sandbox";
refresh();
