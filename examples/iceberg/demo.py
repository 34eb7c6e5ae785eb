"""Sends sensor readings to Iceberg, changes some, and sends the changes, in a temporary folder."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pyiceberg.table import StaticTable

import hblite


def send_and_show(folder: Path) -> None:
    subprocess.run([sys.executable, "-m", "hblite", "iceberg", folder / "job.conf"], check=True)
    rows = StaticTable.from_metadata(str(folder / "lake/edge/readings")).scan().to_arrow()
    rows = rows.sort_by([("sensor", "ascending"), ("time", "ascending")])
    for row in [rows.column_names, *(row.values() for row in rows.to_pylist())]:
        print("".join(f"{value!s:<21}" for value in row).rstrip())
    print(flush=True)


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    shutil.copy(Path(__file__).with_name("job.conf"), folder)
    with hblite.Connection(folder / "store") as store:
        store.create_table("readings", {"m": {}})
        readings = store.table("readings")
        readings.put("attic#2027-01-01T23:50:00", {"m:celsius": "4.5"})
        readings.put("attic#2027-01-02T00:00:00", {"m:celsius": "85.0"})
        readings.put("cellar#2027-01-02T00:00:00", {"m:celsius": "9.0"})
    send_and_show(folder)

    print("A correction with a new qualifier, a delete, and a new row:", flush=True)
    with hblite.Connection(folder / "store") as store:
        readings = store.table("readings")
        readings.put("attic#2027-01-02T00:00:00", {"m:celsius": "4.0", "m:note": "was 85"})
        readings.delete("cellar#2027-01-02T00:00:00")
        readings.put("cellar#2027-01-02T00:10:00", {"m:celsius": "9.5"})
    send_and_show(folder)
