// A table's rows, how a read finds them, and how its load is spread.
import { bar, counted, h, heading, keyRange, number, percent } from "./dom.js";

const headRow = (...names) => h("tr", names.map((name) => h("th", name)));
const codeCell = (text) => h("td.cut", { title: text }, h("code", text));
const valueCell = (cell) => (cell.type === "Put" ? codeCell(cell.value) : h("td.marker", cell.type));

export function rowsPanel({ rows, next }) {
  if (rows.length === 0) return h("p.note", "No rows from here on.");
  const key = (row) =>
    h("button.link", { "data-do": "explain", "data-value": row.key }, h("code", row.key));
  const group = (row) => h("tbody",
    row.cells.map((cell, i) => h("tr", h("td.cut", i === 0 && key(row)), codeCell(cell.column),
      h("td.stamp", cell.timestamp), valueCell(cell))),
    row.more_cells && h("tr", h("td"), h("td.note", { colspan: 3 }, "and more cells")));
  return [
    h("div.scroll", h("table.cells", h("thead", headRow("Row", "Column", "Timestamp", "Value")),
      rows.map(group))),
    next !== undefined && h("button.quiet", { "data-do": "next", "data-value": next }, "Next rows ›"),
  ];
}

function explainedRegion(region) {
  const blocks = (source) => source.blocks_cached + source.blocks_from_disk;
  const source = (each) =>
    h(`li.${each.file ? "flush" : "memory"}.${each.read ? "" : "skipped"}`, h("b", each.name),
      h("span", h("code", each.family), ` ${each.why}`,
        blocks(each) > 0 && ` · ${counted(blocks(each), "block")}, ${each.blocks_cached} cached`));
  const cell = (each) =>
    h(`tr.${each.returned ? "returned" : "hidden"}`, codeCell(`${each.row} ${each.column}`),
      valueCell(each), h("td", each.source), h("td.why", { title: `At ${each.timestamp}` }, each.why));
  const unlisted = region.source_count - region.sources.length;
  return [
    h("h3", "Region ", keyRange(region)),
    h("ul.sources", region.sources.map(source)),
    unlisted > 0 && h("small", `and ${number(unlisted)} more`),
    region.cells.length > 0 && h("table.verdicts", headRow("Cell", "Value", "In", "Verdict"),
      region.cells.map(cell)),
  ];
}

export function explainPanel(read, title) {
  if (!read) {
    return [heading("Explain"), h("p.note", "Shows the memstores and files that a read looked in or " +
      "skipped, and why each stored cell was returned or hidden.")];
  }
  return [
    heading("Explain", [h("code", title), ` returned ${counted(read.cells_returned, "cell")}`]),
    h("div.scroll", read.regions.map(explainedRegion)),
    read.truncated && h("small", "The list stops short of the whole read."),
  ];
}

function keyVerdict({ key_order: order, spread }) {
  if (order === "unknown") return ["", "Too few rows or writes to judge the keys", ""];
  const cover = `Most writes of a period fall in ${percent(spread, 1)} of the table.`;
  if (order === "scattered") return ["memory", "Row keys are scattered", cover];
  return ["recovery", `Row keys are sequential, ${order}`,
    `${cover} One region at a time takes them, however many there are. ` +
    "Salt, hash or reverse the key, or lead it with a field that varies."];
}

export function skewPanel(skew) {
  const [kind, verdict, words] = keyVerdict(skew);
  const dot = (key, i) =>
    h("circle", { cx: (3 + (154 * i) / skew.keys.length).toFixed(1), cy: (97 - 94 * key).toFixed(1), r: 0.9 });
  const share = (own, all, hot) =>
    h("td", bar(hot ? "recovery" : "flush", { size: own / all }, hot ? "hot" : "",
      `${number(own)} · ${percent(own, all)}`));
  const line = (load) => h("tr", h("td", keyRange(load)),
    share(load.writes, skew.writes, load.hot_by_writes), share(load.reads, skew.reads, load.hot_by_reads));
  return [
    heading("Skew", `${number(skew.hot_regions)} of ${counted(skew.regions, "region")} hot`),
    h("div.halves",
      h(`div.keys.${kind}`,
        h("figure", h("small.up", "row key →"),
          h("svg", { viewBox: "0 0 160 100", role: "img", "aria-label": verdict }, skew.keys.map(dot)),
          h("small.along", "order of writing →")),
        h("div", h("h3", verdict), h("p.note", words))),
      skew.busiest.length === 0 ? h("p.note", "No reads or writes since the regions opened.")
        : h("table.loads", headRow("Busiest regions", "Writes", "Reads"), skew.busiest.map(line))),
  ];
}
