"""Import and export beside the sqlite3 command. docs/performance-tools.md has the method."""

import argparse
import csv
import itertools
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

TIMESTAMP = 1_700_000_000_000

# As much memory as hblite's default budget, in KiB.
TUNED = "PRAGMA cache_size=-262144"


@dataclass
class Shape:
    name: str
    rows: int
    columns: int
    words: int  # In each value. With more than one, a value has a comma and is quoted.


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mib: float


SHAPES = [
    Shape("1 value", 600_000, 1, 1),
    Shape("10 values", 250_000, 10, 1),
    Shape("2 texts of 400 B", 40_000, 2, 50),
    Shape("10 values", 1_000, 10, 1),
]


def write_input(shape: Shape, path: Path) -> None:
    """The keys are in no order."""
    dice = random.Random(1)
    words = [dice.randbytes(dice.randint(2, 5)).hex() for _ in range(1 << 14)]
    if shape.words > 1:
        words = ['"A, ' + " ".join(dice.choices(words, k=shape.words)) + '"' for _ in range(4096)]
    with path.open("w") as file:
        print("HBASE_ROW_KEY", *(f"f:c{i}" for i in range(shape.columns)), sep=",", file=file)
        for row in range(1, shape.rows + 1):
            values = ",".join(dice.choices(words, k=shape.columns))
            file.write(f"{row * 0x9E3779B97F4A7C15 % (1 << 64):016x},{values}\n")
        file.flush()
        os.fsync(file.fileno())


def run(*command: str | Path, sync: Path | None = None) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed: {output.decode()}")
    if sync is not None:
        with sync.open("rb") as file:
            os.fsync(file.fileno())
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - start, cpu, usage.ru_maxrss / 1024)


class Contest:
    """The commands of both sides for one shape, in one folder."""

    def __init__(self, hblite: str, shape: Shape, folder: Path) -> None:
        self.hblite = hblite
        self.folder = folder
        self.store = folder / "store"
        self.database = folder / "peer.db"
        self.names = [f"c{i}" for i in range(shape.columns)]
        self.input = folder / "input.csv"
        write_input(shape, self.input)

    def our_import(self, file: Path) -> Cost:
        shutil.rmtree(self.store, ignore_errors=True)
        return run(self.hblite, "import", self.store, "t", file, f"--timestamp={TIMESTAMP}")

    def our_export(self, form: str) -> Cost:
        (self.folder / f"ours.{form}").unlink(missing_ok=True)
        return run(self.hblite, "export", self.store, "t", self.folder / f"ours.{form}")

    def their_import(self, form: str, tuned: bool, layout: str = "WITHOUT ROWID") -> Cost:
        self.database.unlink(missing_ok=True)
        columns = ", ".join(f"{name} TEXT" for name in self.names)
        steps = [f".import --csv --skip 1 {self.input} t"]
        if form == "jsonl":
            values = ", ".join(f"j->>'$.cells[{i}].value'" for i in range(len(self.names)))
            steps = [
                "CREATE TEMP TABLE lines(j TEXT)",
                ".mode ascii",
                r".separator \037 \n",
                f".import {self.folder}/ours.jsonl lines",
                f"INSERT INTO t SELECT j->>'row', {values} FROM lines WHERE j->>'row' NOT NULL",
            ]
        create = f"CREATE TABLE t(k TEXT PRIMARY KEY, {columns}) {layout}"
        return run("sqlite3", "-bail", self.database, *[TUNED] * tuned, create, *steps)

    def their_export(self, form: str) -> Cost:
        file = self.folder / f"theirs.{form}"
        file.unlink(missing_ok=True)
        cells = ", ".join(
            f"json_object('column', 'f:{name}', 'timestamp', {TIMESTAMP}, 'value', {name})"
            for name in self.names
        )
        what = "*" if form == "csv" else f"json_object('row', k, 'cells', json_array({cells}))"
        mode = ".mode csv" if form == "csv" else ".mode list"
        select = f"SELECT {what} FROM t ORDER BY k"
        return run("sqlite3", "-bail", self.database, mode, f".once {file}", select, sync=file)

    def check_agreement(self, form: str, rows: int) -> None:
        with (
            (self.folder / f"ours.{form}").open(newline="") as ours,
            (self.folder / f"theirs.{form}").open(newline="") as theirs,
        ):
            next(ours)  # The header or the schema.
            records: list[Iterator[object]] = [ours, theirs]
            if form == "csv":
                records = [csv.reader(ours), csv.reader(theirs)]
            pairs = zip(itertools.islice(records[0], rows), records[1], strict=True)
            same = sum(one == other for one, other in pairs)
            if same != rows or [json.loads(line) for line in ours] not in ([], [{"end": True}]):
                raise SystemExit(f"Only {same} of {rows} rows agree in {form}")


def median_costs(repeats: int, *sides: Callable[[], Cost]) -> list[Cost]:
    """The sides take turns, so that a slow moment of the machine falls on all."""
    rounds = [[side() for side in sides] for _ in range(repeats)]
    return [
        Cost(
            statistics.median(cost.seconds for cost in costs),
            statistics.median(cost.cpu_seconds for cost in costs),
            max(cost.peak_mib for cost in costs),
        )
        for costs in zip(*rounds, strict=True)
    ]


def report(title: str, work: str, ours: Cost, plain: Cost, *tuned: Cost) -> None:
    best = min((plain, *tuned), key=lambda cost: cost.seconds)
    print(
        f"| {title} | {work} | {ours.seconds:.3f} | {ours.peak_mib:.0f} | {plain.seconds:.3f} "
        f"| {plain.seconds / ours.seconds:.1f} | {best.seconds:.3f} "
        f"| {best.seconds / ours.seconds:.1f} | {best.cpu_seconds / ours.cpu_seconds:.1f} |",
        flush=True,
    )


def measure(contest: Contest, shape: Shape, repeats: int) -> None:
    title = f"{shape.rows:,} of {shape.name}"

    def compare(work: str, *sides: Callable[[], Cost]) -> None:
        report(title, work, *median_costs(repeats, *sides))

    def compare_exports(work: str, form: str) -> None:
        compare(work, lambda: contest.our_export(form), lambda: contest.their_export(form))
        contest.check_agreement(form, shape.rows)

    compare(
        "import CSV",
        lambda: contest.our_import(contest.input),
        lambda: contest.their_import("csv", tuned=False),
        lambda: contest.their_import("csv", tuned=True, layout=""),
        lambda: contest.their_import("csv", tuned=True),
    )
    compare_exports("export JSON Lines", "jsonl")
    compare(
        "import JSON Lines",
        lambda: contest.our_import(contest.folder / "ours.jsonl"),
        lambda: contest.their_import("jsonl", tuned=True),
    )
    compare_exports("export CSV", "csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hblite")
    parser.add_argument("--scale", type=float, default=1, help="Multiplies the rows")
    parser.add_argument("--repeats", type=int, default=1, help="The small input gets 9 times more")
    parser.add_argument("--shape", type=int, choices=range(len(SHAPES)), help="Only this one")
    parser.add_argument("--folder", help="Where the files go. Use a real disk")
    flags = parser.parse_args()
    print("| Rows | Work | hblite, s | MiB | sqlite3, s | Ratio | Best, s | Ratio | CPU ratio |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for shape in SHAPES if flags.shape is None else [SHAPES[flags.shape]]:
        shape.rows = int(shape.rows * flags.scale)
        with tempfile.TemporaryDirectory(dir=flags.folder) as folder:
            repeats = flags.repeats * (9 if shape.rows < 10_000 else 1)
            measure(Contest(flags.hblite, shape, Path(folder)), shape, repeats)


if __name__ == "__main__":
    main()
