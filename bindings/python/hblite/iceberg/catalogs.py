"""From iceberg.catalog.config, in the words of Iceberg's Java library, to a catalog."""

import re
from pathlib import Path
from typing import NamedTuple

import pyiceberg.io
from pyiceberg.catalog import AVAILABLE_CATALOGS, Catalog, CatalogType

from hblite.iceberg import JobError
from hblite.iceberg.hadoop import HadoopCatalog
from hblite.iceberg.local_files import SyncedFileIO, local_path

# What PyIceberg's catalogs read. They would pass over anything else in silence.
_OPTIONS = {
    "hadoop": "warehouse",
    "rest": "uri warehouse prefix token credential scope audience resource oauth2-server-uri "
    "rest.sigv4-enabled rest.signing-name rest.signing-region rest.sigv4.max-retries",
    "hive": "uri warehouse ugi hive.hive2-compatible hive.kerberos-authentication "
    "hive.kerberos-service-name lock-check-retries lock-check-min-wait-time "
    "lock-check-max-wait-time",
    "sql": "uri warehouse init_catalog_tables pool_pre_ping schema_version",
}
_STORAGE_OPTIONS = {
    value
    for value in vars(pyiceberg.io).values()
    if isinstance(value, str) and value.startswith(("s3.", "client.", "gcs.", "adls.", "hdfs."))
}
_JAVA_CLASSES = {
    "org.apache.iceberg.hadoop.HadoopCatalog": "hadoop",
    "org.apache.iceberg.rest.RESTCatalog": "rest",
    "org.apache.iceberg.hive.HiveCatalog": "hive",
    "org.apache.iceberg.jdbc.JdbcCatalog": "sql",
    "jdbc": "sql",
}
_JAVA_OPTIONS = {
    "rest.access-key-id": "client.access-key-id",
    "rest.secret-access-key": "client.secret-access-key",
    "rest.session-token": "client.session-token",
}
# Each picks a way by the scheme of a path, as PyIceberg does.
_JAVA_FILE_IO = (".S3FileIO", ".HadoopFileIO", ".ResolvingFileIO", ".GCSFileIO", ".ADLSFileIO")


class Address(NamedTuple):
    name: str
    kind: str
    properties: dict[str, str]


def address(name: str, given: dict[str, str], folder: Path) -> Address:
    """Relative paths start at `folder`."""
    options = {_JAVA_OPTIONS.get(key, key): value for key, value in given.items()}
    kind = options.pop("type", "").lower() or options.pop("catalog-impl", "hadoop")
    kind = _JAVA_CLASSES.get(kind, kind)
    if kind not in _OPTIONS:
        raise JobError(f"The catalog '{kind}' is not supported. These are: {', '.join(_OPTIONS)}")
    _translate(options)
    for key in options:
        is_storage = kind != "hadoop" and key in _STORAGE_OPTIONS
        is_header = kind == "rest" and key.startswith("header.")
        if not (key in _OPTIONS[kind].split() or is_storage or is_header):
            raise JobError(f"In iceberg.catalog.config, {key} is not supported for type {kind}")
    for key in {"hadoop": ["warehouse"], "sql": ["uri", "warehouse"]}.get(kind, ["uri"]):
        if not options.get(key):
            raise JobError(f"In iceberg.catalog.config, {key} is needed for type {kind}")
    # To a REST catalog, a warehouse is only a name.
    if kind != "rest" and "warehouse" in options:
        options["warehouse"] = _warehouse(options["warehouse"], kind, folder)
    if kind == "sql":
        options["uri"] = _database(options["uri"], folder)
    options[pyiceberg.io.PY_IO_IMPL] = f"{SyncedFileIO.__module__}.{SyncedFileIO.__name__}"
    return Address(name, kind, options)


def _translate(options: dict[str, str]) -> None:
    if options.get("io-impl", "").endswith(_JAVA_FILE_IO):
        del options["io-impl"]
    if options.get("rest.auth.type", "").lower() == "sigv4":
        del options["rest.auth.type"]
        options["rest.sigv4-enabled"] = "true"
    if path_style := options.pop("s3.path-style-access", ""):
        options["s3.force-virtual-addressing"] = str(path_style.lower() != "true").lower()


def _warehouse(location: str, kind: str, folder: Path) -> str:
    if not re.match(r"[a-z][a-z0-9]*:/", location):
        location = f"file://{(folder / Path(location).expanduser()).resolve()}"
    if re.search("[?#]", location) or re.match("file://[^/]", location):
        raise JobError(f"A warehouse is a path or file:///path, with no ? or #, not {location}")
    if kind == "hadoop" and local_path(location) is None:
        raise JobError(
            f"A Hadoop warehouse must be a local folder. Use rest, hive or sql for {location}"
        )
    return location


def _database(uri: str, folder: Path) -> str:
    if found := re.fullmatch("(?:jdbc:sqlite:(?:file:)?|sqlite:///)(.+)", uri):
        return f"sqlite:///{folder / found[1]}"
    if uri.startswith("jdbc:"):
        raise JobError(
            "Give the catalog's uri as SQLAlchemy does: postgresql://user:secret@host/db"
        )
    return uri


def connect(catalog: Address) -> Catalog:
    if catalog.kind == "hadoop":
        return HadoopCatalog(catalog.name, **catalog.properties)
    # Not load_catalog, which would mix in the options of ~/.pyiceberg.yaml.
    return AVAILABLE_CATALOGS[CatalogType(catalog.kind)](catalog.name, catalog.properties)
