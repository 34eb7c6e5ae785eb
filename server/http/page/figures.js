// What belongs to the whole store: its log, and what its work has cost.
import { bar, bytes, counted, h, heading, number, percent } from "./dom.js";

export function logPanel({ log, metrics }) {
  const shown = log.segments.slice(-4).reverse();
  const largest = Math.max(...shown.map((segment) => segment.bytes));
  const older = log.segment_count - shown.length;
  return [
    heading("Log", `${counted(metrics.log_records, "record")} · ${counted(metrics.log_syncs, "sync")}`),
    shown.map((segment, i) =>
      bar("log.file", { size: segment.bytes / largest, "data-key": segment.number },
        `segment ${segment.number}`, (i === 0 ? "open · " : "") + bytes(segment.bytes))),
    older > 0 && h("small", `and ${number(older)} older`),
    h("p.note", log.first_unflushed > log.last_sequence
      ? "Every write is in a store file. A crash would replay nothing."
      : `Kept until memory is flushed. The oldest write there is #${number(log.first_unflushed)} ` +
        `of ${number(log.last_sequence)}.`),
  ];
}

export function figuresPanel({ metrics, table }) {
  const { flush_bytes: flushed, compaction_bytes: compacted, cache_hits: hits } = metrics;
  const loads = hits + metrics.cache_misses;
  const figure = (id, value, name, words) =>
    h("div.figure", { id }, h("strong", value), h("div", h("b", name), h("small", words)));
  return [
    figure("write-amplification", flushed ? `${(1 + compacted / flushed).toFixed(1)}×` : "–",
      "Write amplification", `${bytes(flushed)} flushed, ${bytes(compacted)} rewritten`),
    figure("read-amplification", table ? number(table.summary.most_sources) : "–",
      "Read amplification", "places a get may look, per family"),
    figure("cache", loads ? percent(hits, loads) : "–", "Block cache hits",
      `of ${counted(loads, "block")} · ${bytes(metrics.cache_bytes)} held`),
    figure("bloom", number(metrics.bloom_skips), "Bloom filter skips", "files that reads did not enter"),
  ];
}
