// One table: its key space, and some of its regions from memory down to disk.
import { bar, bytes, counted, h, keyRange, number } from "./dom.js";

export function tableTabs({ tables, table, table_count }) {
  const tab = ({ name, enabled, file_bytes, memstore_bytes }) =>
    h("button.tab",
      { "data-do": "table", "data-value": name, "aria-pressed": `${name === table.summary.name}` },
      h("code", name), h("small", enabled ? bytes(file_bytes + memstore_bytes) : "disabled"));
  const unlisted = table_count - tables.length;
  return [tables.map(tab), unlisted > 0 && h("span.note", `${number(unlisted)} not listed`)];
}

export function noTable({ table_count, controls }) {
  if (table_count > 0) return h("p.empty", "No table has that in its name.");
  const stage = (kind, name, words) => h(`li.${kind}`, h("b", name), words);
  return h("div.empty",
    h("p", "No tables yet. ", controls && "Press Write, and follow the rows."),
    h("ol.stages",
      stage("log", "Log", "A write is appended here first, so that it survives a crash."),
      stage("memory", "Memstore", "Then it goes into memory, where reads find it."),
      stage("flush", "Store file", "A flush writes a memstore out, sorted. The file never changes."),
      stage("compaction", "Compaction", "Merges files, so that reads have fewer to look in.")));
}

function keySpace(table) {
  const sizeOf = (stretch) => stretch.file_bytes + stretch.memstore_bytes;
  const largest = Math.max(...table.stretches.map(sizeOf));
  const end = table.first_region + table.regions.length;
  const labelled = table.stretches.length <= 8;
  const column = (stretch) => {
    const { first_region, regions, start, file_bytes, memstore_bytes } = stretch;
    const inView = first_region < end && first_region + regions > table.first_region;
    const title = `${counted(regions, "region")} from ${start || "the first row"}: ` +
      `${bytes(file_bytes)} in files, ${bytes(memstore_bytes)} in memory`;
    return h(`button.stretch.${inView ? "in-view" : ""}`,
      { "data-do": "first", "data-value": first_region, title, "aria-label": title },
      h("span.memory", { size: memstore_bytes / largest }),
      h("span.flush", { size: file_bytes / largest }),
      labelled && h("code", start));
  };
  return h(`div.key-space.${labelled ? "" : "dense"}`, table.stretches.map(column));
}

function pager(table) {
  const { first_region: first, regions, summary } = table;
  if (regions.length === summary.regions) return `${number(summary.regions)} in all`;
  const turn = (label, name, to, disabled) =>
    h("button.quiet", { "data-do": "first", "data-value": to, "aria-label": name, disabled }, label);
  const end = first + regions.length;
  return [
    `${number(first + 1)}–${number(end)} of ${number(summary.regions)}`, h("br"),
    turn("‹", "Earlier regions", Math.max(0, first - regions.length), first === 0),
    turn("›", "Later regions", end, end === summary.regions),
  ];
}

function regionHead(region, chosen) {
  return h("button.region",
    { "data-do": "region", "data-value": region.id, "aria-pressed": `${region.id === chosen}` },
    keyRange(region),
    h("small", `${counted(region.writes, "write")} · ${counted(region.reads, "read")}`));
}

function memstores(region, table) {
  const gauge = (store) =>
    bar(`memory.gauge.${store.memstore_cells > 0 ? "held" : ""}`,
      { size: store.memstore_bytes / table.flush_bytes, title: `Family ${store.family}` },
      store.family,
      store.memstore_cells === 0 ? "empty"
        : `${counted(store.memstore_cells, "cell")} · ${bytes(store.memstore_bytes)}`);
  const unlisted = table.families - region.stores.length;
  const state = region.stores.some((store) => store.flushing) ? "Flushing…"
    : region.memstore_bytes >= table.flush_bytes && "Full: a flush is due";
  return h("div.band.memory", region.stores.map(gauge), state && h("small.state", state),
    unlisted > 0 && h("small", `and ${number(unlisted)} more`));
}

function fileBar(file, largest) {
  const title = [
    `File ${file.number}: ${counted(file.cells, "cell")}, of which ${counted(file.markers, "marker")}`,
    `Rows ${file.first_row} to ${file.last_row}`,
    `Writes ${number(file.min_sequence)} to ${number(file.max_sequence)}`,
  ].join("\n");
  const remark = file.shared ? "shared · " : file.markers > 0 ? `${counted(file.markers, "delete")} · ` : "";
  return bar(`flush.file.${file.shared ? "shared" : ""}`,
    { size: file.bytes / largest, title, "data-key": file.number },
    `file ${file.number}`, remark + bytes(file.bytes));
}

function files(region, largest) {
  const stack = (store) => [
    region.stores.length > 1 && store.file_count > 0 && h("code.family", store.family),
    store.files.map((file) => fileBar(file, largest)),
    store.file_count > store.files.length &&
      h("small", `and ${number(store.file_count - store.files.length)} older`),
  ];
  return h("div.band.flush", region.stores.map(stack), region.files === 0 && h("small", "no files"),
    region.compacting && h("small.state", "Compacting…"));
}

export function regionGrid(table, chosen) {
  const all = table.regions.flatMap((region) => region.stores.flatMap((store) => store.files));
  const largest = Math.max(...all.map((file) => file.bytes));
  const label = (classes, name, words) => h(`div.label.${classes}`, h("b", name), h("small", words));
  return [
    h("div.line", label("", "Key space", "bytes held"), keySpace(table)),
    h("div.line", label("", "Regions", pager(table)),
      table.regions.map((region) => regionHead(region, chosen))),
    h("div.line", label("memory", "Memory", `memstores, full at ${bytes(table.flush_bytes)}`),
      table.regions.map((region) => memstores(region, table))),
    h("div.line.tall", label("flush", "Disk", "store files, newest first"),
      table.regions.map((region) => files(region, largest))),
  ];
}
