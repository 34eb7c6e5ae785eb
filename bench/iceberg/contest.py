"""`hblite iceberg` beside happybase and PyIceberg. docs/iceberg.md has the method.

Each step is a process, timed from start to exit. This one stays small, since a child's peak memory
starts from its parent's.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hblite.__main__ import COMMAND
from hblite.testing import Server

# Python's garbage collector would more than double the time of the peer's scan.
STEPS = [sys.executable, "-c", "import gc; gc.disable(); import iceberg_steps as s; s.main()"]
JOB = """
source { hblite {
  store = "%s", table = t, encoding = text
  columns {
    id = ":key", name = "f:name", city = "f:city", note = "f:note"
    visits { from = "f:visits", type = BIGINT }, price { from = "f:price", type = DOUBLE }
  }
} }
sink { Iceberg { iceberg.catalog.config.warehouse = ours } }
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # Its own, without the server's.
    peak_mib: float
    is_finished: bool


def timed(command: list[str], folder: str, limit: float) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE) as process:
        timer = threading.Timer(limit, process.kill)
        timer.start()
        assert process.stderr is not None
        errors = process.stderr.read()
        timer.cancel()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0 and seconds < limit:
        raise SystemExit(f"{command} failed with status {status}: {errors.decode()}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, status == 0)


def contest(rows: int, limit: float) -> Iterator[tuple[str, Cost, Cost]]:
    with tempfile.TemporaryDirectory() as folder:

        def run(*command: object) -> None:
            line = list(map(str, command))
            done = subprocess.run(line, cwd=folder, capture_output=True, text=True, check=False)
            if done.returncode:
                raise SystemExit(f"{line} failed: {done.stderr}")

        run(*STEPS, "make", rows)
        run(COMMAND, "import", "store", "t", "rows.csv")
        with Server(f"{folder}/store") as server:
            url = f"hbase+rpc://{server.host}:{server.rpc_port}"
            Path(folder, "job.conf").write_text(JOB % url)
            sink = [sys.executable, "-m", "hblite", "iceberg", "job.conf"]
            sides = ["ours", "peer"]
            for work in ("First export", "clustered", "random"):
                if work == "First export":
                    step = [*STEPS, "export", str(server.thrift_port)]
                else:
                    run(*STEPS, "change", work)
                    run(COMMAND, "import", url, "t", "changes.csv")
                    step, work = [*STEPS, "upsert"], f"10,000 {work} changes"
                os.sync()
                ours, peer = timed(sink, folder, 3600), timed(step, folder, limit)
                if not peer.is_finished:
                    sides = ["ours"]
                run(*STEPS, "check", *sides)
                yield work, ours, peer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000, help="and first a tenth of them")
    parser.add_argument("--limit", type=float, default=300, help="seconds for a step of the peer")
    options = parser.parse_args()
    if options.rows < 100_000:
        parser.error("--rows must be at least 100000")
    # The peer gets the allocator that the sink would choose.
    os.environ.update(
        PYTHONPATH=str(Path(__file__).parent.absolute()), ARROW_DEFAULT_MEMORY_POOL="system"
    )
    # So that no timed step is the one that compiles Python's modules.
    subprocess.run([*STEPS, "warm"], check=True)

    print("| Rows | Work | hblite, s | MiB | Peer, s | MiB | Ratio | CPU ratio |")
    print("|--:|---|--:|--:|--:|--:|--:|--:|")
    costs: dict[str, list[Cost]] = {}
    for rows in (options.rows // 10, options.rows):
        for work, ours, peer in contest(rows, options.limit):
            costs.setdefault(work, []).append(ours)
            over = "" if peer.is_finished else "over "
            print(
                f"| {rows:,} | {work} | {ours.seconds:.2f} | {ours.peak_mib:,.0f} "
                f"| {over}{peer.seconds:.2f} | {peer.peak_mib:,.0f} "
                f"| {over}{peer.seconds / ours.seconds:.1f} "
                f"| {over}{peer.cpu_seconds / ours.cpu_seconds:.1f} |",
                flush=True,
            )
    print("\n| hblite at ten times the rows | Time | Memory |\n|---|--:|--:|")
    for work, (small, large) in costs.items():
        time_ratio, memory_ratio = large.seconds / small.seconds, large.peak_mib / small.peak_mib
        print(f"| {work} | {time_ratio:.1f}x | {memory_ratio:.1f}x |")


if __name__ == "__main__":
    main()
