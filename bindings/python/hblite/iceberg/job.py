"""What a job file says: where the rows are, how they become columns, and where they go."""

import fnmatch
import hashlib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import pyarrow as pa
from pyiceberg.expressions import AlwaysTrue, BooleanExpression, parser
from pyparsing import ParseBaseException

from hblite.errors import IllegalArgument
from hblite.feed import Column, Encoding, Mapping
from hblite.iceberg import JobError, catalogs, writer
from hblite.iceberg.options import Block, Value, parse

_ENCODINGS = ("binary", "text")
_SCHEMA_SAVE_MODES = (
    "CREATE_SCHEMA_WHEN_NOT_EXIST",
    "RECREATE_SCHEMA",
    "ERROR_WHEN_SCHEMA_NOT_EXIST",
    "IGNORE",
)
_DATA_SAVE_MODES = ("APPEND_DATA", "DROP_DATA", "CUSTOM_PROCESSING", "ERROR_WHEN_DATA_EXISTS")
_MAPPING_OPTIONS = ("columns", "other_columns", "encoding", "key_delimiter", "null_string")


def digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Route:
    """One table's way into Iceberg, with the placeholders filled in."""

    source: str
    mapping: Mapping
    target: tuple[str, str]
    branch: str
    upsert: bool
    keys: tuple[str, ...]  # The columns that make up the row key.
    partition_keys: str
    evolves: bool
    write_props: dict[str, str]
    create_props: dict[str, str]
    schema_save_mode: str
    data_save_mode: str
    custom_delete: BooleanExpression | None

    def mapping_digest(self) -> str:
        """Of all that decides what a row becomes."""
        of = self.mapping
        # Only the order of a key's parts matters.
        ordered = sorted(of.columns, key=lambda each: "" if each.source == ":part" else each.name)
        columns = list(map(tuple, ordered))
        others = (of.discover, of.discover_encoding)
        return digest(
            self.upsert, columns, others, of.key_delimiter, of.null_string, of.case_sensitive
        )

    def __str__(self) -> str:
        branch = "" if self.branch == "main" else f" ({self.branch})"
        return f"{self.source} -> {'.'.join(self.target)}{branch}"


@dataclass(frozen=True)
class Job:
    name: str
    streaming: bool
    interval_seconds: float
    threads: int
    store: str  # A URL, or a folder's absolute path.
    configuration: dict[str, str]
    tables: dict[str, Mapping]  # By "namespace:table", or a pattern. The first match counts.
    catalog: catalogs.Address
    sink: dict[str, Value]

    def route(self, table: str) -> Route | None:
        """None for a table that the job leaves alone."""
        for pattern, mapping in self.tables.items():
            if fnmatch.fnmatchcase(_full_name(table), pattern):
                return _route(table, mapping, self.sink)
        return None


def _full_name(table: str) -> str:
    return table if ":" in table else f"default:{table}"


def read(job_file: str | os.PathLike[str]) -> Job:
    """Checks all that can be checked without the store and the catalog."""
    path = Path(job_file).absolute()
    try:
        return _job(parse(path), path.parent)
    except JobError as error:
        raise JobError(f"{job_file}: {error}") from error


def _job(tree: dict[str, Value], folder: Path) -> Job:
    top = Block("the job", tree, nested=("env", "source", "transform", "sink"))
    env = Block("env", top.take("env") or {})
    if top.take("transform"):
        raise top.error("transform", "is not supported: leave it empty")
    source_tree, sink_tree = top.take("source"), top.take("sink")
    top.finish()
    source = Block("source", _plugin("source", source_tree, "hblite"), nested=("columns",))
    sink = _plugin("sink", sink_tree, "Iceberg")

    store = source.text("store")
    if not store:
        raise source.error("store", "is needed: a folder, or a URL as hbase+rpc://127.0.0.1:16020")
    for label in ("plugin_output", "result_table_name"):
        source.text(label)
    options = Block("Iceberg", sink)
    job = Job(
        name=env.text("job.name"),
        streaming=env.choice("job.mode", ("BATCH", "STREAMING")) == "STREAMING",
        interval_seconds=env.number("checkpoint.interval", 30_000) / 1000,
        threads=env.number("parallelism", min(len(os.sched_getaffinity(0)), 4), most=64),
        store=store if "://" in store else str(folder / Path(store).expanduser()),
        configuration=source.group("configuration"),
        tables=_tables(source),
        catalog=catalogs.address(
            options.text("catalog_name", "default"), options.group("iceberg.catalog.config"), folder
        ),
        sink=sink,
    )
    env.finish()
    source.finish()
    for pattern, mapping in job.tables.items():
        _route(pattern, mapping, sink)  # For its checks.
    return job


def _plugin(section: str, tree: "Value | None", name: str) -> dict[str, Value]:
    if isinstance(tree, dict) and [key.lower() for key in tree] == [name.lower()]:
        (options,) = tree.values()
        if isinstance(options, dict):
            return options
    found = f", not {', '.join(tree)}" if isinstance(tree, dict) and tree else ""
    raise JobError(f"The job needs {section} {{ {name} {{ ... }} }}{found}")


def _tables(source: Block) -> dict[str, Mapping]:
    one, many = source.take("table"), source.take("tables")
    entries = many or one
    if not entries or (one and many):
        raise source.error("table", 'or tables is needed, as tables = ["metrics", "sales:*"]')
    shared = {key: value for key in _MAPPING_OPTIONS if (value := source.take(key)) is not None}
    tables: dict[str, Mapping] = {}
    for entry in entries if isinstance(entries, list) else [entries]:
        own = entry if isinstance(entry, dict) else {"table": entry}
        block = Block("source", {**shared, **own}, nested=("columns",))
        given = block.text("table").strip()
        table = "*:*" if given == "*" else _full_name(given)
        if not re.fullmatch(r"[\w*]+:[\w.*-]+", table) or table in tables:
            raise block.error("table", f"must be a table's name or pattern, given once: '{given}'")
        tables[table] = _mapping(block)
        block.finish()
    return tables


def _mapping(block: Block) -> Mapping:
    encoding = cast(Encoding, block.choice("encoding", _ENCODINGS))
    given = block.take("columns") or {}
    if not isinstance(given, dict):
        raise block.error("columns", 'must be a block, as columns { city = "info:city" }')
    columns = [_column(name, value, encoding) for name, value in given.items()]
    is_key = [column.source in (":key", ":part") for column in columns]
    if not any(is_key):
        columns.insert(0, Column("rowkey", ":key"))
    other = block.text("other_columns", "STRING" if all(is_key) else "NONE")
    null_string = block.take("null_string")
    if not isinstance(null_string, str | None):
        raise block.error("null_string", "must be one value")
    return Mapping(
        columns,
        key_delimiter=block.text("key_delimiter"),
        null_string=null_string,
        discover=None if other.upper() == "NONE" else other,
        discover_encoding=encoding,
    )


def _column(name: str, value: Value, encoding: Encoding) -> Column:
    block = Block(f"column {name}", {"from": value} if isinstance(value, str) else value)
    column = Column(
        name,
        block.text("from"),
        block.text("type", "STRING"),
        cast(Encoding, block.choice("encoding", sorted(_ENCODINGS, key=encoding.__ne__))),
        block.number("width", 0, least=0),
    )
    block.finish()
    if column.source in ("", ":deleted"):
        raise block.error("from", 'must be "family:qualifier", "family", ":key" or ":part"')
    return column


def _route(table: str, mapping: Mapping, sink: dict[str, Value]) -> Route:
    block = Block("Iceberg", sink)
    mapping = replace(mapping, case_sensitive=block.flag("case_sensitive", False))
    try:
        pa.schema(mapping)
    except IllegalArgument as error:
        raise JobError(f"In the columns of {table}: {error}") from error
    choices = _key_choices(mapping)
    fill = _filler(table, mapping, choices[0])

    def text(key: str, default: str = "") -> str:
        return fill(block.text(key).strip() or default)

    def group(key: str) -> dict[str, str]:
        return {name: fill(value) for name, value in block.group(key).items()}

    primary_keys = text("iceberg.table.primary-keys")
    target = (text("namespace", "default"), text("table", "${table_name}"))
    data_save_mode = block.choice("data_save_mode", _DATA_SAVE_MODES)
    route = Route(
        source=table.removeprefix("default:"),
        mapping=mapping,
        target=target,
        branch=text("iceberg.table.commit-branch", "main"),
        # SeaTunnel too applies updates and deletes to any table that has a primary key.
        upsert=block.flag("iceberg.table.upsert-mode-enabled", True) or bool(primary_keys),
        keys=_keys(primary_keys, choices, mapping.case_sensitive),
        partition_keys=text("iceberg.table.partition-keys"),
        evolves=block.flag("iceberg.table.schema-evolution-enabled", mapping.discover is not None),
        write_props=group("iceberg.table.write-props"),
        create_props=group("iceberg.table.auto-create-props"),
        schema_save_mode=block.choice("schema_save_mode", _SCHEMA_SAVE_MODES),
        data_save_mode=data_save_mode,
        custom_delete=_custom_delete(text("custom_sql"), data_save_mode, target),
    )
    _finish_sink(block)
    writer.check_write_props(route.write_props)
    writer.check_format({**route.create_props, **route.write_props})
    return route


def _finish_sink(block: Block) -> None:
    block.group("iceberg.catalog.config")
    for label in ("catalog_name", "plugin_input", "source_table_name"):
        block.text(label)
    block.number("multi_table_sink_replica", 1, most=1)
    for key in ("hadoop.config", "iceberg.hadoop-conf-path"):
        block.refuse(key, "Hadoop is not used. Put storage options in iceberg.catalog.config")
    for key in ("krb5_path", "kerberos_principal", "kerberos_keytab_path"):
        block.refuse(key, "use kinit, and hive.kerberos-authentication in iceberg.catalog.config")
    block.finish()


def _key_choices(mapping: Mapping) -> list[tuple[str, ...]]:
    """Each set of columns that tells rows apart."""
    parts = tuple(column.name for column in mapping.columns if column.source == ":part")
    wholes: list[tuple[str, ...]] = [
        (column.name,) for column in mapping.columns if column.source == ":key"
    ]
    return wholes + [parts] if parts else wholes


def _keys(given: str, choices: list[tuple[str, ...]], case_sensitive: bool) -> tuple[str, ...]:
    fold = str if case_sensitive else str.lower
    wanted = {fold(name.strip()) for name in given.split(",")}
    for choice in choices:
        if not given or wanted == set(map(fold, choice)):
            return choice
    raise JobError(
        f"iceberg.table.primary-keys = '{given}' is not supported: a deleted row is known only by "
        f"its row key, which here is {' or '.join(','.join(choice) for choice in choices)}. "
        'To name it otherwise, map a column from ":key", or several from ":part"'
    )


def _filler(table: str, mapping: Mapping, keys: tuple[str, ...]) -> Callable[[str], str]:
    namespace, name = _full_name(table).split(":", 1)
    values = {
        "database_name": namespace,
        "schema_full_name": namespace,
        "table_name": name,
        "table_full_name": f"{namespace}.{name}",
        "primary_key": ",".join(keys),
        "unique_key": ",".join(keys),
        "field_names": ",".join(column.name for column in mapping.columns),
    }

    def value(found: re.Match[str]) -> str:
        filled = values.get(found[1].strip(), found[2])
        if filled is None:
            raise JobError(f"{found[0]} has no value here. These have: {', '.join(values)}")
        return filled

    return lambda text: re.sub(r"\$\{([^}:]*)(?::([^}]*))?\}", value, text)


def _custom_delete(sql: str, mode: str, target: tuple[str, str]) -> BooleanExpression | None:
    if bool(sql) != (mode == "CUSTOM_PROCESSING"):
        raise JobError("custom_sql and data_save_mode = CUSTOM_PROCESSING go together")
    if not sql:
        return None
    found = re.fullmatch(r"(?is)delete\s+from\s+([^\s;]+)(?:\s+where\b(.+?))?\s*;?", sql)
    if not found:
        raise JobError(f"custom_sql must be DELETE FROM table [WHERE condition], not: {sql}")
    named, full = re.sub('["`]', "", found[1]).lower(), ".".join(target).lower()
    # While a pattern stands for the tables, there is no name to compare.
    if "*" not in full and named != target[1].lower() and not f".{named}".endswith(f".{full}"):
        raise JobError(f"custom_sql deletes from {found[1]}, but the job writes {'.'.join(target)}")
    try:
        return parser.parse(found[2]) if found[2] else AlwaysTrue()
    except (ParseBaseException, ValueError, RecursionError) as error:
        raise JobError(f"In the condition of custom_sql: {error}") from error
