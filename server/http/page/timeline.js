// What the engine has done, drawn and in words.
import { bytes, counted, h, heading, number } from "./dom.js";

const LANES = { flush: "Flush", compaction: "Compaction", split: "Split, merge", recovery: "Recovery" };
const SLOTS = 32;

export const laneOf = ({ kind }) =>
  ({ major_compaction: "compaction", drop: "compaction", merge: "split" })[kind] ?? kind;

function filesText({ count, numbers }) {
  if (count === 0) return "no file";
  return `${count === 1 ? "file" : "files"} ${numbers.join(", ")}${count > numbers.length ? ", …" : ""}`;
}

export function sentence({ kind, from, to, key }) {
  const dropped = from.cells - to.cells;
  const result = `${filesText(to)} (${bytes(to.bytes)})`;
  switch (kind) {
    case "flush":
      return `Flushed ${counted(from.cells, "cell")} from memory to ${result}` +
        (dropped > 0 ? `, leaving out ${number(dropped)} that no read needs.` : ".");
    case "compaction":
      return `Merged ${filesText(from)} (${bytes(from.bytes)}) into ${result}.`;
    case "major_compaction":
      return `Merged all of a store, ${filesText(from)} (${bytes(from.bytes)}), into ${result}.`;
    case "drop":
      return `Dropped ${filesText(from)}: every cell was expired or deleted.`;
    case "split":
      return `Split a region at ${key}. Both halves share its files.`;
    case "merge":
      return `Merged ${counted(from.count, "region")} into one, copying nothing.`;
    default:
      return `Replayed ${number(to.cells)} of the log's ${counted(from.cells, "cell")}.`;
  }
}

const timeOf = (event) => new Date(event.time_ms).toLocaleTimeString("en-GB");

export function timelinePanel({ events }) {
  const drawn = events.slice(-SLOTS);
  const largest = Math.max(1, ...drawn.map((event) => event.to.bytes));
  const mark = (event, lane) => h("span.slot", laneOf(event) === lane && h("span.mark", {
    size: event.to.bytes ? Math.sqrt(event.to.bytes / largest) : 0.6,
    title: `${timeOf(event)} ${event.table}\n${sentence(event)}`,
    "data-key": event.id,
  }));
  const lane = ([name, label]) =>
    h(`div.lane.${name}`, h("b", label), h("div.track", drawn.map((event) => mark(event, name))));
  const line = (event) =>
    h(`li.${laneOf(event)}`, h("time", timeOf(event)),
      h("span", { title: sentence(event) }, event.table && h("code", event.table), " ", sentence(event)));
  return [
    heading("Timeline", "in order, left to right; a larger mark wrote more bytes"),
    h("div.halves",
      h("div", Object.entries(LANES).map(lane)),
      events.length === 0 ? h("p.note", "Nothing has been flushed since the store opened.")
        : h("ol.events", events.slice(-5).reverse().map(line))),
  ];
}

export function crashPanel(crash) {
  const { logged_cells: logged, replayed_cells: replayed, lost_cells: lost } = crash;
  const figure = (kind, id, count, name, words) =>
    h(`div.figure.${kind}`, { id }, h("strong", number(count)), h("div", h("b", name), h("small", words)));
  const line = (file) =>
    h("tr", h("td", `file ${file.number}`), h("td", h("code", `${file.table} ${file.family}`)),
      h("td", h("code", file.first_row), " to ", h("code", file.last_row)),
      h("td", `${number(file.min_sequence)}–${number(file.max_sequence)}`), h("td", number(file.cells)));
  const unlisted = crash.file_count - crash.files.length;
  return [
    heading("Recovery", "the engine lost its memory, and read the log from its start"),
    h("div.figures",
      figure("log", "logged", logged, "cells in the log", `in ${counted(crash.segments, "segment")}`),
      figure("flush", "skipped", logged - replayed, "skipped", "store files had them already"),
      figure("memory", "replayed", replayed, "replayed", "into memstores, then flushed"),
      figure("recovery", "lost", lost, "lost", "written with SKIP_WAL")),
    crash.files.length > 0 && h("div.scroll", h("table",
      h("tr", ["Replayed into", "Store", "Rows", "Writes", "Cells"].map((name) => h("th", name))),
      crash.files.map(line))),
    unlisted > 0 && h("small", `and ${number(unlisted)} more`),
  ];
}
