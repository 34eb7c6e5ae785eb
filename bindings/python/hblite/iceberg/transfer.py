"""The rows of one stream of the feed, into a draft."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyiceberg.schema import Schema

from hblite.feed import Column, Stream
from hblite.iceberg import JobError, schemas
from hblite.iceberg.draft import Draft
from hblite.iceberg.job import Route
from hblite.iceberg.rewrite import Upsert
from hblite.iceberg.writer import Layout, Writer

_DELETED = Column("_hblite_deleted", ":deleted", "BOOLEAN")
_BATCH_BYTES = 4 << 20


class Counts(NamedTuple):
    written: int
    deleted: int


def layout(draft: Draft, route: Route) -> Layout:
    return Layout(draft, route.write_props, route.keys, route.mapping.case_sensitive)


class Transfer:
    def __init__(
        self, route: Route, draft: Draft, may_evolve: bool, new_writer: Callable[[Draft], Writer]
    ) -> None:
        self._route = route
        self._draft = draft
        self._may_evolve = may_evolve
        self._last_column_id = draft.table.metadata.last_column_id
        self._fit(pa.schema(route.mapping), tuple(route.mapping.columns))
        self.writer = new_writer(draft)

    def _fit(self, arrow: pa.Schema, columns: tuple[Column, ...]) -> bool:
        """Grows the draft's schema to hold the columns, and says whether it had to."""
        draft, mapping = self._draft, self._route.mapping
        declared = {column.name for column in mapping.columns}
        discovered = [column for column in columns if column.name not in declared]
        schemas.check_discovered(draft.schema, discovered, mapping.case_sensitive)
        evolution = schemas.Evolution(self._last_column_id, mapping.case_sensitive)
        fields = evolution.fields(draft.schema.fields, schemas.documented(arrow, columns))
        if not evolution.changes:
            return False
        if not self._may_evolve:
            raise JobError(
                f"The Iceberg table needs {', and '.join(evolution.changes[:3])}. "
                "Set iceberg.table.schema-evolution-enabled = true, or change the mapping"
            )
        schema = Schema(*fields)
        if mapping.discover and len(schema.field_ids) > mapping.max_columns:
            raise JobError(
                f"The Iceberg table would have over {mapping.max_columns} columns. "
                "Map a family of many qualifiers as a MAP"
            )
        draft.evolve(schema)
        self._last_column_id = max(self._last_column_id, draft.schema.highest_field_id)
        return True

    def run(self, stream: Stream) -> Counts:
        route, writer = self._route, self.writer
        mapping = route.mapping
        has_deletes = route.upsert and not stream.header.is_whole_table
        if has_deletes:
            mapping = replace(mapping, columns=[_DELETED, *mapping.columns])
        known, written, deleted = None, 0, 0
        with ExitStack() as cleanup:
            upsert = None
            for batch in stream.batches(
                mapping, max_bytes=min(_BATCH_BYTES, writer.layout.file_bytes // 4 + 1)
            ):
                rows = pa.table(pa.record_batch(batch))
                keys = rows.select(route.keys)
                if has_deletes:
                    rows = rows.drop_columns(_DELETED.name).filter(pc.invert(rows[_DELETED.name]))
                if rows.schema != known:
                    known = rows.schema
                    if self._fit(known, batch.columns):
                        writer.layout = layout(self._draft, route)
                if route.upsert:
                    upsert = upsert or Upsert(writer, cleanup)
                    upsert.apply(keys, rows)
                else:
                    writer.append(rows)
                written, deleted = written + len(rows), deleted + len(keys) - len(rows)
                writer.check()
            stream.close()
            if upsert:
                upsert.finish()
        writer.flush()
        return Counts(written, deleted)
