"""`hblite iceberg JOB`."""

import argparse
import importlib.util
import logging
import signal
import sys
import threading

from hblite.iceberg import run

_INSTALL = "pip install 'hblite[iceberg]'"
_NEEDED = ("hocon", "pyarrow", "pyiceberg", "pyiceberg_core")


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="hblite iceberg", description="Keep Apache Iceberg tables in step with a store"
    )
    parser.add_argument("JOB", help="a job file in SeaTunnel's form; see docs/iceberg.md")
    parser.add_argument("--traceback", action="store_true", help="show where an error came from")
    options = parser.parse_args(arguments)
    if missing := [name for name in _NEEDED if importlib.util.find_spec(name) is None]:
        print(f"hblite: iceberg needs {', '.join(missing)}. Run: {_INSTALL}", file=sys.stderr)
        return 1

    stop = threading.Event()

    def on_signal(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # The second one does not wait.
        threading.Thread(target=stop.set).start()  # This thread may hold the event's lock.

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("hblite").setLevel(logging.INFO)
    try:
        if run(options.JOB, stop):
            return 0
        print("hblite: stopped before the end; run the job again to finish", file=sys.stderr)
    except Exception as error:
        if options.traceback:
            raise
        where = "".join(f"{note}: " for note in getattr(error, "__notes__", []))
        kind = "" if type(error).__module__.startswith("hblite") else f"{type(error).__name__}: "
        print(f"hblite: {where}{kind}{error}", file=sys.stderr)
    return 1
