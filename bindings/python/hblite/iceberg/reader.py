"""The rows of a data file, to be written again.

PyIceberg's scan holds a whole file in memory, and turns a null list of structs into an empty one.
So it reads only the files that need it: those that are not Parquet, or have no field ids.
"""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyiceberg.expressions import AlwaysTrue
from pyiceberg.io.pyarrow import ArrowScan
from pyiceberg.manifest import FileFormat
from pyiceberg.schema import Schema
from pyiceberg.table import FileScanTask, Table

from hblite.iceberg.schemas import field_id

_BATCH_BYTES = 4 << 20  # Encoded, and so fewer than in memory.
_BATCH_ROWS = 1 << 16


def without(rows: pa.Table, numbers: pa.ChunkedArray, first: int = 0) -> pa.Table:
    """Leaves out the rows of those numbers, if `first` is the number of the first."""
    if not len(numbers):
        return rows
    return rows.filter(pc.invert(pc.is_in(pa.arange(first, first + rows.num_rows), numbers)))


def _deleted_positions(table: Table, task: FileScanTask) -> pa.ChunkedArray:
    chunks = []
    for file in task.delete_files:
        with table.io.new_input(file.file_path).open() as stream:
            ours = pc.field("file_path") == task.file.file_path
            chunks += pq.read_table(stream, columns=["pos"], filters=ours)["pos"].chunks
    return pa.chunked_array(chunks, pa.int64())


def batches(table: Table, task: FileScanTask, schema: Schema) -> Iterator[pa.Table]:
    """With those columns of the schema that the file has, and none of its deleted rows."""
    if all(file.file_format == FileFormat.PARQUET for file in (task.file, *task.delete_files)):
        with table.io.new_input(task.file.file_path).open() as stream:
            file = pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
            names = {field_id(field): field.name for field in file.schema_arrow}
            if None not in names:
                wanted = [names[each.field_id] for each in schema.fields if each.field_id in names]
                yield from _parquet_batches(file, wanted, _deleted_positions(table, task))
                return
    yield ArrowScan(table.metadata, table.io, schema, AlwaysTrue()).to_table([task])


def _parquet_batches(
    file: pq.ParquetFile, names: list[str], deleted: pa.ChunkedArray
) -> Iterator[pa.Table]:
    size = sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups))
    rows = min(_BATCH_ROWS, 1 + file.metadata.num_rows * _BATCH_BYTES // (size + 1))
    first = 0
    for batch in file.iter_batches(rows, columns=names, use_threads=False):
        yield without(pa.table(batch), deleted, first)
        first += batch.num_rows
