"""Turns what a user typed into typed settings, or into one line that says what is wrong.

Keys and choices match whatever their case, `-` or `_`. One value may stand for a list of one.
A section that is off by default is turned on, with its defaults, by `true` or by its bare name.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from pipes_core.errors import ConfigError
from pipes_core.units import format_size, parse_duration, parse_size

T = TypeVar("T")
S = TypeVar("S", bound=msgspec.Struct)

_SURROGATE = re.compile("[\ud800-\udfff]")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class LocatedMapping(dict[str, Any]):
    """A mapping that knows the line of each key, if it was read from a file. Copies keep the lines."""

    def __init__(self, values: Mapping[str, Any] = {}) -> None:
        super().__init__(values)
        self.lines: dict[str, int] = dict(getattr(values, "lines", ()))
        self.blanks: set[str] = set(getattr(values, "blanks", ()))
        """The keys with nothing after them, not even `null`."""


@dataclass(frozen=True)
class WrittenAt:
    """Where a setting was written: its file, its line and the keys that lead to it."""

    file: str | None = None
    line: int | None = None
    keys: tuple[str, ...] = ()

    def inside(self, mapping: Mapping[str, Any], key: str) -> "WrittenAt":
        line = mapping.lines.get(key) if isinstance(mapping, LocatedMapping) else None
        return replace(self, line=line or self.line, keys=(*self.keys, str(key)))

    def error(self, problem: str) -> ConfigError:
        position = ", line ".join(str(part) for part in (self.file, self.line) if part)
        return ConfigError(": ".join(filter(None, (position, ".".join(self.keys), problem))))

    def resolve(self, path: str) -> str:
        return os.path.abspath(os.path.join(os.path.dirname(self.file or ""), os.path.expanduser(path)))


def configure(kind: type[T], values: Mapping[str, Any], place: WrittenAt = WrittenAt()) -> T:
    if not values and all(not field.required for field in msgspec.structs.fields(kind)):  # type: ignore[arg-type]
        return kind()
    result: T = _convert(values, _type_info(kind), place)
    return result


# It takes milliseconds, and a server checks settings for each request.
_type_info: Callable[[type], inspect.Type] = cache(inspect.type_info)


def overridden(settings: S, values: Mapping[str, Any]) -> S:
    """`settings` with the given values in place of its own. A section keeps those that are not given."""
    given, changes = configure(type(settings), values), {}
    for name in settings.__struct_fields__:
        if key := written_key(values, name):
            old = getattr(settings, name)
            is_section = isinstance(old, msgspec.Struct) and isinstance(values[key], Mapping)
            changes[name] = overridden(old, values[key]) if is_section else getattr(given, name)
    try:
        return msgspec.structs.replace(settings, **changes)
    except ValueError as error:  # values that are each right may not fit together
        raise ConfigError(str(error)) from None


def written_key(values: Mapping[str, Any], name: str) -> str:
    """The key as it was written, or "" if there is none."""
    return next((key for key in values if simplified(key) == simplified(name)), "")


def simplified(name: object) -> str:
    return str(name).replace("-", "").replace("_", "").replace(" ", "").lower()


def suggestion(wrong: object, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    names = {simplified(name): name for name in known}
    nearest = get_close_matches(simplified(wrong), names, n=1)
    return f"did you mean {names[nearest[0]]}?" if nearest else f"choose from {', '.join(sorted(names.values()))}"


def _convert(value: Any, kind: inspect.Type, place: WrittenAt) -> Any:
    try:
        return _coerce(value, kind, place)
    except ConfigError:
        raise
    except ValueError as error:
        raise place.error(str(error)) from None


def _coerce(value: Any, kind: inspect.Type, place: WrittenAt) -> Any:
    match kind:
        case inspect.Metadata(extra={"unit": "component"}):
            return _component(value)
        case inspect.Metadata(extra={"unit": "path"}):
            return place.resolve(_coerce(value, kind.type, place))
        case inspect.Metadata(inspect.IntType() as bounds, extra={"unit": "bytes"}):
            return _number(parse_size(value) if isinstance(value, str) else value, bounds, format_size)
        case inspect.Metadata(extra={"unit": "seconds"}) if isinstance(value, str):
            return _coerce(parse_duration(value), kind.type, place)
        case inspect.Metadata(extra={"unit": "mode"}):
            return _mode(value)
        case inspect.Metadata(extra={"secret": True}) if isinstance(value, str) and _SURROGATE.search(value):
            raise ValueError("this is not valid UTF-8")
        case inspect.Metadata(extra={"refine": refine}):
            return refine(_coerce(value, kind.type, place), place)
        case inspect.Metadata():
            return _coerce(value, kind.type, place)
        case inspect.UnionType() if _is_optional_section(kind) and simplified(value) in _BOOLEANS:
            return _coerce({}, kind, place) if _BOOLEANS[simplified(value)] else None
        case inspect.UnionType():
            if value is None and kind.includes_none:
                return None
            options = [option for option in kind.types if not isinstance(option, inspect.NoneType)]
            return _coerce(value, options[0], place) if len(options) == 1 else value
        case inspect.StructType():
            return value if isinstance(value, kind.cls) else _struct(_mapping(value), kind, place)
        case inspect.DictType():
            items = LocatedMapping(_mapping(value))
            items |= {key: _convert(item, kind.value_type, place.inside(items, key)) for key, item in items.items()}
            return items
        case inspect.VarTupleType() | inspect.ListType():
            values = value if isinstance(value, list | tuple) else [value]
            converted = [_convert(item, kind.item_type, place) for item in values]
            return converted if isinstance(kind, inspect.ListType) else tuple(converted)
        case inspect.LiteralType():
            return _choice(value, {simplified(choice): choice for choice in kind.values}, map(str, kind.values))
        case inspect.BoolType():
            return _choice(value, _BOOLEANS, ("true", "false"))
        case inspect.IntType() | inspect.FloatType():
            return _number(value, kind)
        case inspect.StrType():
            if not isinstance(value, str | os.PathLike):
                raise ValueError(f"expected text, not {_named(value)}")
            return os.fspath(value)
    return value


def _struct(values: Mapping[str, Any], kind: inspect.StructType, place: WrittenAt) -> Any:
    fields = {simplified(field.name): field for field in kind.fields}
    arguments: dict[str, Any] = {}
    for key, value in values.items():
        inner = place.inside(values, key)
        field = fields.get(simplified(key))
        if field is None:
            raise inner.error(f"unknown setting; {suggestion(key, [field.name for field in kind.fields])}")
        if field.name in arguments:
            raise inner.error("this setting is given twice")
        if key in getattr(values, "blanks", ()) and _is_optional_section(field.type):
            value = True
        if value is not None:
            arguments[field.name] = _convert(value, field.type, inner)
    if missing := [field.name for field in kind.fields if field.required and field.name not in arguments]:
        raise ValueError(f"{missing[0]} is missing")
    return kind.cls(**arguments)


def _is_optional_section(kind: inspect.Type) -> bool:
    return isinstance(kind, inspect.UnionType) and set(map(type, kind.types)) == {inspect.StructType, inspect.NoneType}


def _component(value: Any) -> Any:
    """A class or function stands for its import path, since another process will load it."""
    if callable(value) and hasattr(value, "__qualname__"):
        return f"{value.__module__}:{value.__qualname__}"
    return os.fspath(value) if isinstance(value, str | os.PathLike) else _mapping(value)


def _mapping(value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(f"expected `key: value` pairs, not {_named(value)}")
    return value


def _choice(value: Any, choices: Mapping[str, Any], names: Iterable[str]) -> Any:
    if simplified(value) not in choices:
        raise ValueError(f"{value!r} is not a choice here; {suggestion(value, names)}")
    return choices[simplified(value)]


def _number(value: Any, kind: inspect.IntType | inspect.FloatType, show: Callable[[float], str] = str) -> float:
    is_whole = isinstance(kind, inspect.IntType)
    try:
        number: float = (int if is_whole else float)(str(value))
    except ValueError:
        raise ValueError(f"{value!r} is not a {'whole ' * is_whole}number") from None
    if kind.ge is not None and not number >= kind.ge:
        raise ValueError(f"{value} is below the minimum of {show(kind.ge)}")
    if kind.gt is not None and not number > kind.gt:
        raise ValueError(f"{value} is not above {kind.gt}")
    if kind.le is not None and number > kind.le:
        raise ValueError(f"{value} is above the maximum of {show(kind.le)}")
    return number


def _mode(value: Any) -> int:
    """Text is octal, as for chmod. A number can only come from Python, where it is written 0o640."""
    digits = re.fullmatch(r"(?:0o?)?([4-7][0-7]{2})", f"{value:o}" if isinstance(value, int) else str(value))
    if not digits:
        raise ValueError(f"{value!r} is not a file mode such as 640 or 644 (in Python, '640' or 0o640)")
    return int(digits[1], 8)


def _named(value: Any) -> str:
    """The kind of a value and never the value, which may be a secret."""
    if isinstance(value, Mapping):
        return "`key: value` pairs"
    return "text" if isinstance(value, str) else f"a {type(value).__name__}"
