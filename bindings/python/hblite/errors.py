"""Exceptions, named as those of HBase's Thrift gateway."""


class Error(Exception):
    """Anything that the store refuses or fails to do."""

    @property
    def message(self) -> bytes:
        """The text, in the form in which happybase gives it."""
        return str(self).encode()


class IllegalArgument(Error):
    """A name, key, timestamp or filter that HBase would refuse."""


class AlreadyExists(Error):
    """A table of that name exists."""


class IOError(Error):
    """Any other failure, such as a missing table or family, or a full disk."""


class Closed(IOError):
    """The connection is closed, or was opened before this process was forked."""


class Locked(IOError):
    """Another process has the folder open."""


class Unavailable(IOError):
    """A server did not answer, or has lost a stream of the change feed. It may pass."""


class SnapshotNeeded(Error):
    """The change feed no longer keeps all that followed a position. The message says why."""
