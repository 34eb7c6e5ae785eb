"""The `hblite` command, which hands all but `hblite iceberg` over to the native one."""

import os
import signal
import sys
from pathlib import Path

COMMAND = Path(__file__).parent / "bin" / "hblite"


def main() -> None:
    if sys.argv[1:2] == ["iceberg"]:
        from hblite.iceberg import command

        sys.exit(command.main(sys.argv[2:]))
    # Python ignores this signal, and a program that it becomes would too.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(COMMAND, ["hblite", *sys.argv[1:]])


if __name__ == "__main__":
    main()
