"""A store, a warehouse and jobs between them, and the two readers that judge the result."""

import datetime
import decimal
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pyarrow as pa
from pyiceberg.table import StaticTable

import hblite
import hblite.iceberg
from hblite.iceberg import catalogs, job

JVM = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
SINK = [sys.executable, "-m", "hblite", "iceberg"]
EPOCH = datetime.datetime(1970, 1, 1)
MICROSECOND = datetime.timedelta(microseconds=1)


def plain(value):
    """As JSON has it, and as Rows.java gives it. A null field is left out."""
    match value:
        case dict():
            return {name: plain(field) for name, field in value.items() if field is not None}
        case list() | tuple():
            return [plain(item) for item in value]
        case bytes():
            return value.hex()
        case decimal.Decimal():
            return f"{value:f}"
        case datetime.datetime():
            return (value.replace(tzinfo=None) - EPOCH) // MICROSECOND
        case datetime.date():
            return (value - EPOCH.date()).days
        case datetime.time():
            return plain(datetime.datetime.combine(EPOCH, value))
    return value


def ordered(rows):
    return sorted(rows, key=lambda row: json.dumps(row, sort_keys=True))


def rows_of(table, branch="main"):
    return ordered(plain(table.scan().use_ref(branch).to_arrow().to_pylist()))


def scan(table):
    """What the smallest job should make of an hblite table."""
    return ordered(
        {"rowkey": key.decode()}
        | {column.decode().replace(":", "_"): value.decode() for column, value in cells.items()}
        for key, cells in table.scan()
    )


def wait_for(condition, process=None):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert process is None or process.poll() is None, f"It ended with {process.returncode}"
        assert time.monotonic() < deadline, "Timed out"
        time.sleep(0.02)
    return result


class Lake:
    """The table `t` has the families f and g. Jobs run in this process, and share its store."""

    def __init__(self, folder):
        self.folder = folder
        self.catalog = {"warehouse": str(folder / "lake")}
        self.store = hblite.Connection(folder / "store", durability="sync")
        self.store.create_table("t", {"f": {"max_versions": 1}, "g": {"max_versions": 1}})
        self.t = self.store.table("t")
        self.feed = hblite.Feed(self.store)

    def job(self, sink="", source="", env="", name="job.conf"):
        path = self.folder / name
        path.write_text(
            f"env {{\n{env}\n}}\n"
            f'source {{ hblite {{\nstore = store\ntable = "t"\n{source}\n}} }}\n'
            f"sink {{ Iceberg {{\niceberg.catalog.config = {json.dumps(self.catalog)}\n"
            f"{sink}\n}} }}\n"
        )
        return path

    def run(self, sink="", source="", env=""):
        assert hblite.iceberg.run(self.job(sink, source, env))

    def connect(self):
        return catalogs.connect(job.read(self.job(name="catalog.conf")).catalog)

    def table(self, name="default.t"):
        """For changes, as another writer would make them."""
        return self.connect().load_table(name)

    def create(self, schema, **arguments):
        return self.connect().create_table("default.t", schema, **arguments)

    def rows(self, name="default.t", branch="main"):
        """By PyIceberg alone, which starts from the version hint."""
        location = self.folder / "lake" / name.replace(".", "/", 1)
        return rows_of(StaticTable.from_metadata(str(location)), branch)

    def live_files(self):
        return {task.file.file_path for task in self.table().scan().plan_files()}

    def stray_files(self, name="t"):
        """Those on disk that no metadata leads to. It fails if one that it leads to is missing."""
        table = self.table(f"default.{name}")
        used = {table.metadata_location, *(e.metadata_file for e in table.metadata.metadata_log)}
        manifests = set()
        for snapshot in table.snapshots():
            used.add(snapshot.manifest_list)
            manifests.update(snapshot.manifests(table.io))
        for manifest in manifests:
            used.add(manifest.manifest_path)
            used.update(e.data_file.file_path for e in manifest.fetch_manifest_entry(table.io))
        used = {Path(path.removeprefix("file:")) for path in used}
        found = {
            path for path in (self.folder / "lake/default" / name).rglob("*") if path.is_file()
        }
        assert used <= found
        return {path.name for path in found - used} - {"version-hint.text"}

    def put(self, numbers, value="a", column="f:v"):
        with self.t.batch() as batch:
            for number in numbers:
                batch.put(f"k{number:05}", {column: value})

    def append_foreign(self, **row):
        table = self.table()
        table.append(pa.Table.from_pylist([row], table.schema().as_arrow()))


class Peer:
    """Iceberg's Java library: see java/peer/Peer.java."""

    def __init__(self):
        command = [*JVM, "-cp", os.environ["HBLITE_PEER_CLASSPATH"], "hblite.iceberg.Peer"]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def do(self, action, lake, table="default.t", **request):
        catalog = {"type": "hadoop"} | lake.catalog
        request = {"do": action, "catalog": catalog, "table": table} | request
        print(json.dumps(request), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        assert "error" not in answer, answer["error"]
        return answer["result"]

    def rows(self, lake, table="default.t", **request):
        return ordered(self.do("read", lake, table, **request))
