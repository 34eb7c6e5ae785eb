"""A family's options, between happybase's names and HBase's attributes."""

from collections.abc import Mapping
from typing import Any

FOREVER = 2**31 - 1

# Those of the gateway's ColumnDescriptor, which ignores the bloom sizes. But the cache and the bloom
# filter are on, as elsewhere in HBase: they change no answer, and reads are slow without them.
_DEFAULTS: dict[str, Any] = {
    "max_versions": 3,
    "compression": "NONE",
    "in_memory": False,
    "bloom_filter_type": "ROW",
    "bloom_filter_vector_size": 0,
    "bloom_filter_nb_hashes": 0,
    "block_cache_enabled": True,
    "time_to_live": -1,
}


def to_attributes(given: Mapping[str, Any] | None) -> dict[str, bytes | str]:
    options = {**_DEFAULTS, **(given or {})}
    # The options that Table.families returns include the name.
    if unknown := options.keys() - _DEFAULTS.keys() - {"name"}:
        raise TypeError(f"Unknown family options {sorted(unknown)}; there are {list(_DEFAULTS)}")
    return {
        "VERSIONS": f"{options['max_versions']:d}",
        "COMPRESSION": options["compression"].upper(),
        "IN_MEMORY": "true" if options["in_memory"] else "false",
        "BLOOMFILTER": options["bloom_filter_type"],
        "BLOCKCACHE": "true" if options["block_cache_enabled"] else "false",
        "TTL": f"{options['time_to_live'] if options['time_to_live'] > 0 else FOREVER:d}",
    }


def to_options(
    name: bytes, versions: int, ttl: int, attributes: dict[bytes, bytes]
) -> dict[str, Any]:
    return {
        **_DEFAULTS,
        "name": name + b":",
        "max_versions": versions,
        "compression": attributes.get(b"COMPRESSION", b"NONE").upper(),
        "in_memory": attributes.get(b"IN_MEMORY", b"false").lower() == b"true",
        "bloom_filter_type": attributes.get(b"BLOOMFILTER", b"ROW").upper(),
        "block_cache_enabled": attributes.get(b"BLOCKCACHE", b"true").lower() == b"true",
        "time_to_live": ttl,
    }
