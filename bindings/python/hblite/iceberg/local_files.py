"""Files on a local disk that are still there after a power cut, as they would be in S3 or HDFS.

Without that, the feed could be told to forget rows that Iceberg then loses.
"""

import io
import os
from pathlib import Path

from pyiceberg.io import InputFile, OutputFile
from pyiceberg.io.pyarrow import PyArrowFile, PyArrowFileIO


def local_path(location: str) -> Path | None:
    """None for a location elsewhere."""
    scheme, _, path = PyArrowFileIO.parse_location(location)
    return Path(path) if scheme == "file" else None


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)


def remove_checksum(path: Path) -> None:
    """Hadoop keeps one beside each file that it writes, and holds a later file to it."""
    path.with_name(f".{path.name}.crc").unlink(missing_ok=True)


class _SyncedStream(io.BufferedWriter):
    def close(self) -> None:
        if self.closed:
            return
        try:
            self.flush()
            os.fsync(self.fileno())
            sync_folder(Path(self.name).parent)
        finally:
            super().close()


class _SyncedFile(PyArrowFile):
    def create(self, overwrite: bool = False) -> _SyncedStream:
        path = Path(PyArrowFileIO.parse_location(self.location)[2])
        make_folder(path.parent)
        return _SyncedStream(io.FileIO(path, "w" if overwrite else "x"))


class SyncedFileIO(PyArrowFileIO):
    """Closing a local file syncs it. Catalogs load this class by its name."""

    def new_output(self, location: str) -> PyArrowFile:
        path = local_path(location)
        if path is None:
            return super().new_output(location)
        return _SyncedFile(location, str(path), self.fs_by_scheme("file", ""))

    def delete(self, location: str | InputFile | OutputFile) -> None:
        super().delete(location)
        if isinstance(location, str) and (path := local_path(location)):
            remove_checksum(path)
