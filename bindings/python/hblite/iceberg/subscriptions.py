"""The subscriptions that feed one branch of one Iceberg table.

Their names come from the table's UUID, so no other target shares them. A snapshot restarts a
subscription, so each load makes its own: of two sinks that race, either may win.
"""

from contextlib import suppress

from pyiceberg.table import Table

from hblite.errors import IllegalArgument
from hblite.feed import Feed
from hblite.iceberg.job import digest


class Subscriptions:
    def __init__(self, feed: Feed, source: str, table: Table, branch: str) -> None:
        self._feed = feed
        self._source = source
        self.owner = digest(str(table.metadata.table_uuid), branch)
        self._prefix = f"iceberg-{self.owner}-"

    def owns(self, name: str) -> bool:
        return name.startswith(self._prefix)

    def names(self) -> list[str]:
        return [each.name for each in self._feed.subscriptions() if self.owns(each.name)]

    def add(self, sequence: int, run: str) -> str:
        """For a load that begins when that is the table's last sequence number."""
        name = f"{self._prefix}{sequence}-{run}"
        self._feed.subscribe(name, self._source)
        return name

    def remove(self, name: str) -> None:
        with suppress(IllegalArgument):  # Another sink was quicker.
            self._feed.unsubscribe(name)

    def remove_older(self, sequence: int, but: str) -> None:
        """Once the branch has a snapshot of that number, no load begun before it can commit."""
        for name in self.names():
            if name != but and int(name.removeprefix(self._prefix).partition("-")[0]) < sequence:
                self.remove(name)
