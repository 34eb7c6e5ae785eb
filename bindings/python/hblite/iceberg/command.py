"""`hblite iceberg JOB`."""

import argparse
import gc
import importlib
import importlib.util
import logging
import os
import signal
import sys
import threading

from hblite.iceberg import describe, run

_INSTALL = "pip install 'hblite[iceberg]'"
_NEEDED = ("hocon", "pyarrow", "pyiceberg", "pyiceberg_core")
_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_STOP_SECONDS = 20


def _stop_on_a_signal() -> threading.Event:
    """By a thread of its own, since the main one may be waiting for a server that has hung."""
    stop = threading.Event()

    def wait() -> None:
        signal.sigwait(_SIGNALS)
        stop.set()
        signal.sigtimedwait(_SIGNALS, _STOP_SECONDS)
        print("hblite: stopped without waiting; the next run goes on from here", file=sys.stderr)
        os._exit(1)

    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
    threading.Thread(target=wait, daemon=True).start()
    return stop


def _load_libraries() -> None:
    # For buffers of this size it is quicker than Arrow's default, and holds less.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Loading is most of a small job, and makes many objects but no garbage.
    gc.disable()
    importlib.import_module("hblite.iceberg.runner")
    gc.freeze()
    gc.enable()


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

    stop = _stop_on_a_signal()
    _load_libraries()
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("hblite").setLevel(logging.INFO)
    try:
        if run(options.JOB, stop):
            return 0
        print("hblite: stopped before the end; run the job again to finish", file=sys.stderr)
    except Exception as error:
        if options.traceback:
            raise
        print(f"hblite: {describe(error)}", file=sys.stderr)
    return 1
