"""A block of a HOCON file, whose options are taken one by one so that the rest can be refused."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import hocon

from hblite.iceberg import JobError

Value: TypeAlias = "str | list[Value] | dict[str, Value]"


def _plain(value: hocon.HoconValue) -> Value:
    """Scalars stay as they were typed, so that 0123 and 1.10 keep their digits."""
    if isinstance(value, hocon.HoconObject):
        return {key: _plain(item) for key, item in value.fields.items() if not hocon.is_null(item)}
    if isinstance(value, hocon.HoconArray):
        return [_plain(item) for item in value.items]
    return str(value.raw)


def parse(path: Path) -> dict[str, Value]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        config = hocon.parse(text, base_dir=str(path.parent))
    except (hocon.ParseError, hocon.ResolveError) as error:
        unquoted = "substitution" in str(error)
        hint = '. A placeholder goes in quotes, as "${table_name}"' if unquoted else ""
        raise JobError(f"line {error.line}, column {error.col}: {error}{hint}") from error
    except UnicodeDecodeError as error:
        raise JobError(f"Save the job as UTF-8: {error}") from error
    except (OSError, hocon.ConfigError) as error:
        raise JobError(str(error)) from error
    # SeaTunnel takes these for two plugins, where HOCON would merge them without a word.
    for plugin in ("hblite", "Iceberg"):
        if len(re.findall(rf'(?m)^[^#/"\n]*\b{plugin}\s*[=:]?\s*{{', text)) > 1:
            raise JobError(f"There are two {plugin} blocks. Give each a job of its own")
    values = {key: config.get_value(f'"{key}"') for key in config}
    return {key: _plain(value) for key, value in values.items() if value is not None}


def _flatten(tree: Mapping[str, Value], nested: Sequence[str]) -> Iterator[tuple[str, Value]]:
    for key, value in tree.items():
        if isinstance(value, dict) and key not in nested:
            yield from ((f"{key}.{rest}", item) for rest, item in _flatten(value, ()))
        else:
            yield key, value


class Block:
    """`a.b = 1`, `"a.b" = 1` and `a { b = 1 }` are one option, except under the keys `nested`."""

    def __init__(self, name: str, tree: Value, nested: Sequence[str] = ()) -> None:
        if not isinstance(tree, dict):
            raise JobError(f"{name} must be a block in braces, not {tree!r}")
        self.name = name
        self._left = dict(_flatten(tree, nested))
        self._asked: list[str] = []

    def error(self, key: str, problem: str) -> JobError:
        return JobError(f"In {self.name}, {key} {problem}")

    def take(self, key: str) -> "Value | None":
        self._asked.append(key)
        return self._left.pop(key, None)

    def text(self, key: str, default: str = "") -> str:
        value = self.take(key)
        if not isinstance(value, str | None):
            raise self.error(key, f"must be one value, not {value!r}")
        return default if value is None else value

    def choice(self, key: str, values: Sequence[str]) -> str:
        """In any case. The first is the default."""
        given = self.text(key, values[0])
        for value in values:
            if value.lower() == given.lower():
                return value
        raise self.error(key, f"must be one of {', '.join(values)}, not '{given}'")

    def flag(self, key: str, default: bool) -> bool:
        given = self.text(key, str(default))
        if given.lower() not in ("true", "false"):
            raise self.error(key, f"must be true or false, not '{given}'")
        return given.lower() == "true"

    def number(self, key: str, default: int, least: int = 1, most: int = 2**31 - 1) -> int:
        given = self.text(key, str(default))
        if not re.fullmatch("[0-9]{1,19}", given) or not least <= int(given) <= most:
            raise self.error(key, f"must be a whole number from {least} to {most}, not '{given}'")
        return int(given)

    def group(self, prefix: str) -> dict[str, str]:
        """The options under a prefix, without it."""
        if self.take(prefix) is not None:
            raise self.error(prefix, "must be a block in braces")
        keys = [key for key in self._left if key.startswith(f"{prefix}.")]
        return {key.removeprefix(f"{prefix}."): self.text(key) for key in keys}

    def refuse(self, prefix: str, why: str) -> None:
        if any(f"{key}.".startswith(f"{prefix}.") for key in self._left):
            raise self.error(prefix, f"is not supported: {why}")

    def finish(self) -> None:
        """Refuses any option that was not taken."""
        for key in self._left:
            # A misspelt group shows in the keys under it.
            stems = [key, *(key[:at] for at, letter in enumerate(key) if letter == ".")]
            near = [name for stem in stems for name in difflib.get_close_matches(stem, self._asked)]
            near.sort(
                key=lambda name: -difflib.SequenceMatcher(None, name, key[: len(name)]).ratio()
            )
            hint = f". Did you mean {near[0]}?" if near else ""
            raise self.error(key, f"is not a supported option{hint}")
