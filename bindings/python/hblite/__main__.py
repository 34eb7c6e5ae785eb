"""The `hblite` command, which hands over to the native one."""

import os
import signal
import sys
from pathlib import Path

COMMAND = Path(__file__).parent / "bin" / "hblite"


def main() -> None:
    # Python ignores this signal, and a program that it becomes would too.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(COMMAND, ["hblite", *sys.argv[1:]])


if __name__ == "__main__":
    main()
