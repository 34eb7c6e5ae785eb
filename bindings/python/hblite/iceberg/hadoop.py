"""Java's HadoopCatalog on a local folder, as far as the sink needs it.

A table is WAREHOUSE/namespace/table, and its state is the highest metadata/vN.metadata.json.
Whoever first makes the next N has committed. version-hint.text tells readers where to look first.
"""

import os
import re
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from pyiceberg.catalog import WAREHOUSE_LOCATION
from pyiceberg.catalog.noop import NoopCatalog
from pyiceberg.exceptions import CommitFailedException, NoSuchTableError, TableAlreadyExistsError
from pyiceberg.partitioning import UNPARTITIONED_PARTITION_SPEC, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.serializers import FromInputFile, ToOutputFile
from pyiceberg.table import CommitTableResponse, Table
from pyiceberg.table.metadata import TableMetadata, new_table_metadata
from pyiceberg.table.sorting import UNSORTED_SORT_ORDER, SortOrder
from pyiceberg.table.update import TableRequirement, TableUpdate, update_table_metadata
from pyiceberg.typedef import EMPTY_DICT, Identifier, Properties

from hblite.iceberg import JobError
from hblite.iceberg.local_files import SyncedFileIO, local_path, remove_checksum, sync_folder

_VERSION_FILE = re.compile(r"v([0-9]+)(?:\.gz)?\.metadata\.json")


def _temporary(folder: Path, version: int, ending: str) -> Path:
    """If a kill leaves it, the next commit removes it."""
    return folder / f"temporary-{version}-{uuid.uuid4()}{ending}"


class HadoopCatalog(NoopCatalog):
    def __init__(self, name: str, **properties: str) -> None:
        super().__init__(name, **properties)
        self._warehouse = properties[WAREHOUSE_LOCATION].rstrip("/")
        self._io = SyncedFileIO(properties)

    def _location(self, identifier: str | Identifier) -> str:
        names = self.identifier_to_tuple(identifier)
        for name in names:
            if name in ("", ".", "..") or re.search(r"[/?#:\x00-\x1f]", name):
                raise JobError(f"{name!r} cannot be the name of a folder in the warehouse")
        return "/".join([self._warehouse, *names])

    def _metadata_folder(self, identifier: str | Identifier) -> Path:
        folder = local_path(f"{self._location(identifier)}/metadata")
        assert folder is not None
        return folder

    def _newest(self, identifier: str | Identifier) -> tuple[int, str]:
        """The version and its file's name. Unlike the hint, a listing cannot be out of date."""
        folder = self._metadata_folder(identifier)
        names = os.listdir(folder) if folder.is_dir() else []
        found = filter(None, map(_VERSION_FILE.fullmatch, names))
        return max(((int(match[1]), match[0]) for match in found), default=(0, ""))

    def load_table(self, identifier: str | Identifier) -> Table:
        version, name = self._newest(identifier)
        if not version:
            raise NoSuchTableError(f"There is no table at {self._location(identifier)}")
        location = f"{self._location(identifier)}/metadata/{name}"
        metadata = FromInputFile.table_metadata(self._io.new_input(location))
        return Table(self.identifier_to_tuple(identifier), metadata, location, self._io, self)

    def create_namespace(
        self, namespace: str | Identifier, properties: Properties = EMPTY_DICT
    ) -> None:
        """Its folder is made with its first table."""

    def create_table(
        self,
        identifier: str | Identifier,
        schema: Schema,
        location: str | None = None,
        partition_spec: PartitionSpec = UNPARTITIONED_PARTITION_SPEC,
        sort_order: SortOrder = UNSORTED_SORT_ORDER,
        properties: Properties = EMPTY_DICT,
    ) -> Table:
        assert location is None
        if "write.metadata.path" in properties:
            raise JobError("write.metadata.path is not supported by the Hadoop catalog")
        location = self._location(identifier)
        metadata = new_table_metadata(schema, partition_spec, sort_order, location, {**properties})
        if not self._publish(identifier, 1, metadata):
            raise TableAlreadyExistsError(f"There is a table at {location}")
        return self.load_table(identifier)

    def commit_table(
        self,
        table: Table,
        requirements: tuple[TableRequirement, ...],
        updates: tuple[TableUpdate, ...],
    ) -> CommitTableResponse:
        current = self.load_table(table.name())
        for requirement in requirements:
            requirement.validate(current.metadata)
        metadata = update_table_metadata(
            current.metadata, updates, metadata_location=current.metadata_location
        )
        version = int(_VERSION_FILE.findall(current.metadata_location)[-1]) + 1
        location = self._publish(table.name(), version, metadata)
        if not location:
            raise CommitFailedException(f"Another writer has committed version {version}")
        return CommitTableResponse(metadata=metadata, metadata_location=location)

    def _publish(self, identifier: str | Identifier, version: int, metadata: TableMetadata) -> str:
        """The new file's location, or nothing if that version is taken."""
        is_gzip = metadata.properties.get("write.metadata.compression-codec", "").lower() == "gzip"
        ending = ".gz.metadata.json" if is_gzip else ".metadata.json"
        folder = self._metadata_folder(identifier)
        draft, final = _temporary(folder, version, ending), folder / f"v{version}{ending}"
        try:
            ToOutputFile.table_metadata(metadata, self._io.new_output(str(draft)))
            # An old version's file may be gone, and then its name is free again.
            if self._newest(identifier)[0] >= version:
                return ""
            os.link(draft, final)  # Unlike a rename, it fails if the name is taken.
        except (FileExistsError, FileNotFoundError):
            return ""
        finally:
            draft.unlink(missing_ok=True)
        sync_folder(folder)

        self._write_hint(folder, version)
        return f"{self._location(identifier)}/metadata/{final.name}"

    def _write_hint(self, folder: Path, version: int) -> None:
        hint, draft = folder / "version-hint.text", _temporary(folder, version, ".text")
        with self._io.new_output(str(draft)).create() as stream:
            stream.write(str(version).encode())
        remove_checksum(hint)
        with suppress(FileNotFoundError):  # A later commit has removed it, and left its own hint.
            draft.replace(hint)
        for path in folder.glob("temporary-*"):
            if int(path.name.split("-")[1]) <= version:
                path.unlink(missing_ok=True)
        sync_folder(folder)

    def purge_table(self, identifier: str | Identifier) -> None:
        """The rename drops it in one step: with half its files gone, it would be an older table."""
        folder = self._metadata_folder(identifier).parent
        dropped = folder / "dropped"
        shutil.rmtree(dropped, ignore_errors=True)
        (folder / "metadata").rename(dropped)
        sync_folder(folder)
        shutil.rmtree(folder)
