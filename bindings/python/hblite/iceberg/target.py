"""Finds or makes a route's Iceberg table, as its schema_save_mode says."""

import pyarrow as pa
from pyiceberg.catalog import Catalog
from pyiceberg.exceptions import NoSuchIcebergTableError, NoSuchNamespaceError, NoSuchTableError
from pyiceberg.table import Table
from pyiceberg.table.refs import SnapshotRefType

from hblite.iceberg import JobError, schemas, upkeep
from hblite.iceberg.job import Route, digest

_MADE_FOR = "hblite.created-for"

# Iceberg's own would keep five days of snapshots, each with its copy of every file that changed.
_PROPERTIES = {
    upkeep.MAX_AGE: str(3600 * 1000),
    upkeep.MIN_COUNT: "10",
    "write.metadata.delete-after-commit.enabled": "true",
    "write.metadata.previous-versions-max": "20",
}


def load(catalog: Catalog, route: Route) -> Table | None:
    try:
        return catalog.load_table(route.target)
    except NoSuchIcebergTableError as error:
        raise JobError(
            f"The catalog has a table of that name, but not Iceberg's: {error}"
        ) from error
    except (NoSuchTableError, NoSuchNamespaceError):
        return None


def check(table: Table, route: Route) -> None:
    if table.format_version != 2:
        raise JobError(f"The table's format-version is {table.format_version}. Only 2 is supported")
    ref = table.refs().get(route.branch)
    if ref is not None and ref.snapshot_ref_type != SnapshotRefType.BRANCH:
        raise JobError(f"iceberg.table.commit-branch names a tag, not a branch: {route.branch}")


def _design(route: Route) -> str:
    parts = (route.mapping_digest(), route.keys, route.partition_keys, route.create_props)
    return digest(route.source, *parts)


def is_new(table: Table) -> bool:
    """Made by the sink and never written, so that its schema has yet to be settled."""
    return _MADE_FOR in table.properties and not table.snapshots()


def is_to_be_recreated(table: Table, route: Route) -> bool:
    """So is a new table whose job has been corrected since its first load failed."""
    if route.schema_save_mode == "CREATE_SCHEMA_WHEN_NOT_EXIST":
        return is_new(table) and table.properties[_MADE_FOR] != _design(route)
    return route.schema_save_mode == "RECREATE_SCHEMA"


def create(catalog: Catalog, route: Route, replacing: Table | None) -> Table:
    if route.schema_save_mode in ("ERROR_WHEN_SCHEMA_NOT_EXIST", "IGNORE"):
        raise JobError(
            f"There is no such Iceberg table, and schema_save_mode is {route.schema_save_mode}"
        )
    mapping = route.mapping
    schema = schemas.first_schema(
        pa.schema(mapping), mapping.columns, route.keys if route.upsert else ()
    )
    spec = schemas.partition_spec(route.partition_keys, schema, mapping.case_sensitive)
    if replacing is None:
        catalog.create_namespace_if_not_exists(route.target[:1])
    else:
        try:
            catalog.purge_table(route.target)
        except NotImplementedError:  # By PyIceberg's Hive catalog.
            catalog.drop_table(route.target)
    properties = {**_PROPERTIES, **route.create_props, _MADE_FOR: _design(route)}
    return catalog.create_table(route.target, schema, partition_spec=spec, properties=properties)
