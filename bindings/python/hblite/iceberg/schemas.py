"""Between Arrow's columns and an Iceberg table's: a first schema, evolution, and conversion.

Columns match by name. One that the sink adds has its source as its doc, which is how two
qualifiers that come to one name are told apart in later runs.
"""

import itertools
import re
from collections.abc import Callable, Iterable, Sequence

import pyarrow as pa
from pyiceberg.io.pyarrow import pyarrow_to_schema
from pyiceberg.partitioning import PARTITION_FIELD_ID_START, PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.transforms import parse_transform
from pyiceberg.types import (
    BinaryType,
    DecimalType,
    DoubleType,
    FixedType,
    FloatType,
    IcebergType,
    IntegerType,
    ListType,
    LongType,
    MapType,
    NestedField,
    StructType,
    TimestampType,
    TimestamptzType,
)

from hblite.feed import Column
from hblite.iceberg import JobError

_DOC = "hblite "
_FIELD_ID = b"PARQUET:field_id"
_TRANSFORM = re.compile(r"(?i)(year|month|day|hour|bucket|truncate)s?\s*\((.+?)(?:,\s*(\d+)\s*)?\)")


def name_key(case_sensitive: bool) -> Callable[[str], bytes]:
    """What names are compared by. Like the mapping, it knows only ASCII's cases."""
    return str.encode if case_sensitive else lambda name: name.encode().lower()


def _primitive(arrow: pa.DataType) -> IcebergType:
    field = pa.field("value", arrow, metadata={_FIELD_ID: "1"})
    return pyarrow_to_schema(pa.schema([field])).fields[0].field_type


def _is_wider(wide: IcebergType, narrow: IcebergType) -> bool:
    """The promotions that Iceberg allows. PyIceberg would allow more than Java reads."""
    if isinstance(wide, DecimalType) and isinstance(narrow, DecimalType):
        return wide.scale == narrow.scale and wide.precision > narrow.precision
    return (type(wide), type(narrow)) in ((LongType, IntegerType), (DoubleType, FloatType))


def _holds(column: IcebergType, value: IcebergType) -> bool:
    alike = ((TimestamptzType, TimestampType), (FixedType, BinaryType))
    return column == value or _is_wider(column, value) or (type(column), type(value)) in alike


class Evolution:
    """Grows a schema until it holds Arrow's columns. It drops nothing."""

    def __init__(self, last_column_id: int, case_sensitive: bool) -> None:
        self._ids = itertools.count(last_column_id + 1)
        self._fold = name_key(case_sensitive)
        self.changes: list[str] = []

    def fields(
        self, old: Sequence[NestedField], arrow: Iterable[pa.Field], path: str = ""
    ) -> list[NestedField]:
        fields = list(old)
        places = {self._fold(field.name): at for at, field in enumerate(fields)}
        for wanted in arrow:
            name, at = path + wanted.name, places.get(self._fold(wanted.name))
            if at is None:
                self.changes.append(f"the new column {name}")
                number, kind = next(self._ids), self._type(None, wanted.type, name)
                doc = (wanted.metadata or {}).get(b"doc", b"").decode() or None
                fields.append(NestedField(number, wanted.name, kind, required=False, doc=doc))
            else:
                kind = self._type(fields[at].field_type, wanted.type, name)
                fields[at] = fields[at].model_copy(update={"field_type": kind})
        return fields

    def _type(self, old: IcebergType | None, arrow: pa.DataType, name: str) -> IcebergType:
        if pa.types.is_struct(arrow) and isinstance(old, StructType | None):
            return StructType(*self.fields(old.fields if old else (), arrow, f"{name}."))
        if pa.types.is_map(arrow) and isinstance(old, MapType | None):
            key = self._type(old.key_type if old else None, arrow.key_type, name)
            value = self._type(old.value_type if old else None, arrow.item_type, name)
            if old:
                return MapType(old.key_id, key, old.value_id, value, old.value_required)
            return MapType(next(self._ids), key, next(self._ids), value, False)
        if pa.types.is_list(arrow) and isinstance(old, ListType | None):
            element = self._type(old.element_type if old else None, arrow.value_type, name)
            if old:
                return ListType(old.element_id, element, old.element_required)
            return ListType(next(self._ids), element, False)
        new = arrow if pa.types.is_nested(arrow) else _primitive(arrow)
        if old is None:
            return new
        if isinstance(new, IcebergType) and _holds(old, new):
            return old
        if isinstance(new, IcebergType) and _is_wider(new, old):
            self.changes.append(f"{name} as {new} where it was {old}")
            return new
        raise JobError(f"The column {name} is {old} in Iceberg, and cannot become {new}")


def _doc(column: Column) -> str:
    source = column.source
    return _DOC + (source if isinstance(source, str) else source.decode(errors="backslashreplace"))


def documented(arrow: pa.Schema, columns: Sequence[Column]) -> list[pa.Field]:
    docs = {column.name: _doc(column) for column in columns}
    return [field.with_metadata({"doc": docs[field.name]}) for field in arrow]


def check_discovered(schema: Schema, columns: Sequence[Column], case_sensitive: bool) -> None:
    fold = name_key(case_sensitive)
    docs = {fold(field.name): field.doc or "" for field in schema.fields}
    for column in columns:
        old, new = docs.get(fold(column.name), ""), _doc(column)
        if old.startswith(_DOC) and fold(old) != fold(new):
            raise JobError(
                f"{new.removeprefix(_DOC)} would become the column {column.name}, which holds "
                f"{old.removeprefix(_DOC)}. Give it a name of its own under columns"
            )


def first_schema(arrow: pa.Schema, columns: Sequence[Column], keys: Sequence[str]) -> Schema:
    fields = [
        field.model_copy(update={"required": field.name in keys})
        for field in Evolution(0, case_sensitive=True).fields((), documented(arrow, columns))
    ]
    identifiers = [field.field_id for field in fields if field.required]
    return Schema(*fields, identifier_field_ids=identifiers)


def partition_spec(text: str, schema: Schema, case_sensitive: bool) -> PartitionSpec:
    """From "region, day(time), bucket(id, 16)", with the names that Java gives such fields."""
    fields: list[PartitionField] = []
    for term in filter(None, map(str.strip, re.split(r",(?![^()]*\))", text))):
        found = _TRANSFORM.fullmatch(term)
        kind, column, width = found.groups() if found else ("identity", term, None)
        kind = kind.lower()
        problem = f"In iceberg.table.partition-keys, '{term}'"
        if (kind in ("bucket", "truncate")) != (width is not None and 0 < int(width) < 2**31):
            raise JobError(f"{problem} must be as day(c), bucket(c, 16) or truncate(c, 4)")
        try:
            source = schema.find_field(column.strip(), case_sensitive)
        except ValueError:
            raise JobError(f"{problem} names nothing under the source's columns") from None
        transform = parse_transform(f"{kind}[{width}]" if width else kind)
        if not transform.can_transform(source.field_type):
            raise JobError(f"{problem} does not apply to a column of type {source.field_type}")
        ending = {"identity": "", "truncate": "_trunc"}.get(kind, f"_{kind}")
        name = f"{schema.find_column_name(source.field_id)}{ending}"
        for other in fields:
            same = other.transform.dedup_name == transform.dedup_name or other.name == name
            if other.source_id == source.field_id and same:
                raise JobError(f"{problem} overlaps {other.name}")
        number = PARTITION_FIELD_ID_START + len(fields)
        fields.append(PartitionField(source.field_id, number, transform, name))
    spec = PartitionSpec(*fields)
    check_spec(spec, schema)
    return spec


def check_spec(spec: PartitionSpec, schema: Schema) -> None:
    for field, kind in zip(spec.fields, spec.partition_type(schema).fields, strict=True):
        if isinstance(kind.field_type, DoubleType):
            raise JobError(
                f"Partitions by the DOUBLE {field.name} are not supported: "
                "PyIceberg reads such a partition's value as a FLOAT"
            )
        if any(
            each.name == field.name and each.field_id != field.source_id for each in schema.fields
        ):
            raise JobError(f"A column and a partition field cannot both be named {field.name}")


def field_id(field: pa.Field) -> int | None:
    found = (field.metadata or {}).get(_FIELD_ID)
    return None if found is None else int(found)


def convert(
    array: pa.Array, kind: IcebergType, arrow: pa.DataType, case_sensitive: bool
) -> pa.Array:
    """As `arrow`, which is `kind` with other names.

    A field that came from a file is known by its id, and any other by its name. One that the array
    lacks is null.
    """
    if kind.is_primitive:
        return array.cast(arrow)
    mask = array.is_null() if array.null_count else None
    if isinstance(kind, StructType):
        fold = name_key(case_sensitive)
        places = {field_id(field) or fold(field.name): at for at, field in enumerate(array.type)}
        children = [
            pa.nulls(len(array), target.type)
            if (at := places.get(field.field_id, places.get(fold(field.name)))) is None
            else convert(array.field(at), field.field_type, target.type, case_sensitive)
            for field, target in zip(kind.fields, arrow, strict=True)
        ]
        return pa.StructArray.from_arrays(children, fields=list(arrow), mask=mask)
    if array.offset:
        array = pa.concat_arrays([array])  # Arrow takes no mask with the offsets of a slice.
    if isinstance(kind, ListType):
        values = convert(array.values, kind.element_type, arrow.value_type, case_sensitive)
        return pa.LargeListArray.from_arrays(
            array.offsets.cast(pa.int64()), values, arrow, mask=mask
        )
    assert isinstance(kind, MapType)
    keys = convert(array.keys, kind.key_type, arrow.key_type, case_sensitive)
    items = convert(array.items, kind.value_type, arrow.item_type, case_sensitive)
    return pa.MapArray.from_arrays(array.offsets, keys, items, arrow, mask=mask)


def as_stored(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """With dates and times as the numbers that Iceberg's bounds and partitions hold."""
    if pa.types.is_temporal(column.type):
        return column.cast(pa.int32() if column.type.bit_width == 32 else pa.int64())
    return column
