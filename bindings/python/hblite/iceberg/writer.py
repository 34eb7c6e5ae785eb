"""Rows into Parquet files of a draft, on a few threads and in bounded memory."""

import math
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, TypeAlias, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
from pyiceberg.io.pyarrow import ParquetFormatWriter, schema_to_pyarrow
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.schema import Schema, sanitize_column_names
from pyiceberg.table import FileScanTask
from pyiceberg.table.locations import load_location_provider
from pyiceberg.typedef import Record
from pyiceberg.types import StructType

from hblite.iceberg import JobError, reader, schemas
from hblite.iceberg.draft import Draft

T = TypeVar("T")
Partition: TypeAlias = tuple[Any, ...]

# Small, because a change to one row rewrites its file.
_FILE_BYTES = 32 << 20
_FILE_ROWS = 1 << 20
_BUFFER_BYTES = 128 << 20
_FIRST_DAY, _END_DAY = -719_162, 2_932_897

_SIZE, _FLAG = "[1-9][0-9]{0,17}", "(?i)true|false"
_METRICS = r"(?i)none|counts|full|truncate\([1-9][0-9]*\)"
_WRITE_PROPS = {
    "write.format.default": "(?i)parquet",
    "write.target-file-size-bytes": _SIZE,
    "write.parquet.compression-codec": "(?i)zstd|snappy|gzip|brotli|lz4|uncompressed",
    "write.parquet.compression-level": "-?[0-9]{1,2}",
    "write.parquet.row-group-size-bytes": _SIZE,
    "write.parquet.row-group-limit": _SIZE,
    "write.parquet.page-size-bytes": _SIZE,
    "write.parquet.page-row-limit": _SIZE,
    "write.parquet.dict-size-bytes": _SIZE,
    "write.metadata.metrics.default": _METRICS,
    "write.metadata.metrics.column.*": _METRICS,
    "write.data.path": ".+",
    "write.object-storage.enabled": _FLAG,
}


def _rule(key: str) -> str | None:
    return _WRITE_PROPS.get(re.sub(r"(?<=^write.metadata.metrics.column.).+", "*", key))


def check_write_props(properties: Mapping[str, str]) -> None:
    for key in properties:
        if _rule(key) is None:
            raise JobError(
                f"In iceberg.table.write-props, {key} is not supported. A property of the table "
                "goes in iceberg.table.auto-create-props"
            )


def check_format(properties: Mapping[str, str]) -> None:
    """Refuses a value that the writer cannot follow."""
    for key, value in properties.items():
        rule = "2" if key == "format-version" else _rule(key)
        if rule and not re.fullmatch(rule, value):
            rule = {_SIZE: "a positive number"}.get(rule, rule.removeprefix("(?i)"))
            raise JobError(f"{key} = {value} is not supported: it must be {rule}")


class Layout:
    """How the rows of one schema lie in files. It never changes, so threads share it."""

    def __init__(
        self,
        draft: Draft,
        write_props: Mapping[str, str],
        keys: Sequence[str],
        case_sensitive: bool,
    ) -> None:
        self._draft = draft
        self._case_sensitive = case_sensitive
        self.schema = draft.schema
        self.spec = draft.table.spec()
        schemas.check_spec(self.spec, self.schema)
        self.file_schema = sanitize_column_names(self.schema)
        self._arrow = pa.struct(schema_to_pyarrow(self.file_schema))
        fold = schemas.name_key(case_sensitive)
        fields = {fold(field.name): field for field in self.schema.fields}
        self.key_fields = [fields[fold(key)] for key in keys if fold(key) in fields]
        self.key_names = [self._name(field.field_id) for field in self.key_fields]

        # Bounds that are cut short would not tell apart files whose keys share a long prefix.
        properties = {f"write.metadata.metrics.column.{name}": "full" for name in self.key_names}
        # A column of mostly distinct values gives up its dictionary sooner: a third less time.
        properties["write.parquet.dict-size-bytes"] = str(256 << 10)
        properties |= {**draft.table.properties, **write_props}
        check_format(properties)
        self._locations = load_location_provider(draft.table.location(), properties)
        # A file is one row group. Of several, PyIceberg would misjudge the bounds of long values.
        self.file_rows = int(properties.get("write.parquet.row-group-limit", _FILE_ROWS))
        self.file_bytes = int(properties.get("write.target-file-size-bytes", _FILE_BYTES))
        if limit := properties.pop("write.parquet.row-group-size-bytes", None):
            self.file_bytes = min(self.file_bytes, int(limit))
        codec = "write.parquet.compression-codec"
        self._properties = properties | {codec: properties.get(codec, "zstd").lower()}
        self.buffer_bytes = max(min(_BUFFER_BYTES, 64 * self.file_bytes), self.file_bytes)

    def _name(self, field_id: int) -> str:
        return self.file_schema.find_column_name(field_id) or ""

    def convert(self, tables: Sequence[pa.Table], only_keys: bool = False) -> pa.Table:
        """One table with the columns of a file, from the feed's batches or from any file's."""
        kind, arrow = self.schema.as_struct(), self._arrow
        if only_keys:
            kind, arrow = StructType(*self.key_fields), pa.struct(map(arrow.field, self.key_names))
        arrays = [
            schemas.convert(batch.to_struct_array(), kind, arrow, self._case_sensitive)
            for table in tables
            for batch in table.to_batches()
        ]
        batches = map(pa.RecordBatch.from_struct_array, arrays)
        return pa.Table.from_batches(batches, pa.schema(arrow))

    def read(self, task: FileScanTask, only_keys: bool = False) -> Iterator[pa.Table]:
        """A file's converted rows: of one of ours all at once, and of a large one in pieces."""
        schema = Schema(*self.key_fields) if only_keys else self.schema
        held: list[pa.Table] = []
        size = 0
        for batch in reader.batches(self._draft.table, task, schema):
            if size > 2 * self.file_bytes:
                yield self.convert(held, only_keys)
                held, size = [], 0
            held.append(batch)
            size += batch.nbytes
        yield self.convert(held, only_keys)

    def split(self, rows: pa.Table) -> Iterator[tuple[Partition, pa.Table]]:
        """Converted rows by partition, each in its old order."""
        if not self.spec.fields or not rows.num_rows:
            yield from [((), rows)] if rows.num_rows else []
            return
        values = {}
        for field in self.spec.fields:
            top, *path = self._name(field.source_id).split(".")
            column = pc.struct_field(rows[top], path) if path else rows[top]
            if pa.types.is_large_binary(column.type):
                column = column.cast(pa.binary())  # Which alone PyIceberg can truncate.
            transform = field.transform.pyarrow_transform(self.schema.find_type(field.source_id))
            values[str(field.field_id)] = schemas.as_stored(transform(column))
        numbered = pa.table({**values, "row": pa.arange(0, rows.num_rows)})
        groups = numbered.group_by(list(values), use_threads=False).aggregate([("row", "list")])
        if groups.num_rows > 1:
            rows = rows.combine_chunks()  # Or each take would do it.
        partitions = zip(*(groups[name].to_pylist() for name in values), strict=True)
        for partition, numbers in zip(partitions, groups["row_list"], strict=True):
            yield partition, rows if groups.num_rows == 1 else rows.take(numbers.values)

    def write(self, partition: Partition, rows: pa.Table) -> list[DataFile]:
        """Converted rows of one partition, as files of even size."""
        if not rows.num_rows:
            return []
        self._check(rows)
        pieces = max(
            round(rows.nbytes / self.file_bytes), math.ceil(rows.num_rows / self.file_rows)
        )
        step = math.ceil(rows.num_rows / pieces)
        return [self._file(partition, rows.slice(at, step)) for at in range(0, len(rows), step)]

    def _check(self, rows: pa.Table) -> None:
        def refuse(is_bad: pa.ChunkedArray, problem: str) -> None:
            if pc.any(is_bad).as_py():
                keys = rows.select(self.key_names).filter(is_bad).columns
                key = ", ".join(repr(schemas.as_stored(column)[0].as_py()) for column in keys)
                raise JobError(f"In the row {key}, the column {problem}")

        for field, column in zip(self.schema.fields, rows.columns, strict=True):
            if field.required and column.null_count:
                refuse(column.is_null(), f"{field.name} has no value, which Iceberg requires")
            if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
                # PyIceberg takes bounds and names partitions through Python's dates.
                day = 1 if pa.types.is_date(column.type) else 86_400_000_000
                numbers = schemas.as_stored(column)
                early = pc.less(numbers, _FIRST_DAY * day)
                late = pc.greater_equal(numbers, _END_DAY * day)
                refuse(pc.or_(early, late), f"{field.name} is outside the years 1 to 9999")

    def _file(self, partition: Partition, rows: pa.Table) -> DataFile:
        record = Record(*partition)
        # Folders are only for people, so a value too long for a file system can be cut.
        path = self.spec.partition_to_path(record, self.schema)
        folders = "".join(f"{name[:200]}/" for name in path.split("/") if name)
        location = self._draft.new_file(
            f"-{rows.nbytes}.parquet",
            lambda name: self._locations.new_data_location(folders + name),
        )
        output = self._draft.table.io.new_output(location)
        with ParquetFormatWriter(output, self.file_schema, self._properties) as parquet:
            parquet.write(rows)
        file = DataFile.from_args(
            content=DataFileContent.DATA,
            file_path=location,
            file_format=FileFormat.PARQUET,
            partition=record,
            file_size_in_bytes=len(output),
            **parquet.result().to_serialized_dict(),
        )
        file.spec_id = self.spec.spec_id
        return file


class Writer:
    """For one thread, which it holds back while all of its own are busy."""

    def __init__(
        self, draft: Draft, layout: Layout, threads: int, check: Callable[[], None]
    ) -> None:
        self.draft = draft
        self.layout = layout  # Set anew when the schema grows.
        self.check = check  # Raises if the job is to stop.
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads)
        self._running: deque[tuple[Future[Any], Callable[[Any], None]]] = deque()
        self._held: list[pa.Table] = []
        self._held_bytes = 0
        self._held_rows = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def submit(self, then: Callable[[T], None], work: Callable[..., T], *arguments: object) -> None:
        """`then` gets the result, on the caller's thread, in the order of submission."""
        self._running.append((self._pool.submit(work, *arguments), then))
        self.wait(self._threads)

    def wait(self, until_left: int = 0) -> None:
        self.check()
        while len(self._running) > until_left:
            future, then = self._running.popleft()
            then(future.result())

    def append(self, rows: pa.Table) -> None:
        self._held.append(rows)
        self._held_bytes += rows.nbytes
        self._held_rows += rows.num_rows
        layout = self.layout
        if layout.spec.fields:
            is_full = self._held_bytes >= layout.buffer_bytes
        else:
            is_full = self._held_bytes >= layout.file_bytes or self._held_rows >= layout.file_rows
        if is_full:
            self.write_held()

    def write_held(self) -> None:
        parts = self.layout.split(self.layout.convert(self._held))
        self._held, self._held_bytes, self._held_rows = [], 0, 0
        for partition, rows in parts:
            self.submit(self.draft.add, self.layout.write, partition, rows)

    def flush(self) -> None:
        """On return, all that was appended is in the draft."""
        self.write_held()
        self.wait()
