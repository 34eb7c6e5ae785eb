"""Keeps Apache Iceberg tables in step with a store. It needs the extra `hblite[iceberg]`.

A reading order: `job` is what a job file says, and `runner` runs it. `sync` takes one table one
step: it finds its `progress`, fills a `draft` of the next snapshot by a `transfer` of the feed's
rows, commits, and leaves the rest to `upkeep`.
"""

import os
import threading

from hblite.errors import Error

__all__ = ["JobError", "run"]


class JobError(Error):
    """The job cannot go on as it is written. The message says what to change."""


def describe(error: Exception) -> str:
    """With the table that it befell, and its kind unless it is one of ours."""
    kind = [] if isinstance(error, Error) else [type(error).__name__]
    return ": ".join([*getattr(error, "__notes__", []), *kind, str(error)])


def run(job_file: str | os.PathLike[str], stop: threading.Event | None = None) -> bool:
    """Runs a job, and says whether it got to its end. A streaming job has none but `stop`.

    Once `stop` is set, what is not committed is given up, and the next run does it again.
    """
    from hblite.iceberg import job, runner

    return runner.run(job.read(job_file), stop or threading.Event())
