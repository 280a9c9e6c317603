"""Values as JSON and plain arrays, and back.

Every value that JSON lacks is an object with one key, its tag. Reading fills in the attributes of allowed classes
and calls nothing that a file names.
"""

import dataclasses
import hashlib
import json
import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from types import UnionType
from typing import Any, TypeAliasType, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd

from prognos_core.data.sources.source import Source
from prognos_core.store.archive import CONTENT, Format, array_bytes, pack, read_array, unpack
from prognos_core.store.migrations import VERSION, migrated
from prognos_core.store.names import stored_class, stored_name

MOST_NESTING = 60
_SHARED_BYTES = 1_000_000
_FITTED = re.compile(r"[a-z][a-z0-9_]*_")


@dataclass(frozen=True)
class Kind:
    """How a type is taken apart into plainer values, and made from them."""

    type: type
    parts: Callable[[Any], Any]
    make: Callable[[Any], Any]


def _texts(parts: list[Any]) -> np.ndarray:
    shape, items, as_text = parts
    array = np.fromiter(items, object, len(items)).reshape(shape)
    # A fixed-width array is as wide as its longest text.
    if as_text and len(items) * max(map(len, items), default=0) > 50_000_000:
        raise ValueError("too much text")
    return array.astype(str) if as_text else array


KINDS = {
    "tuple": Kind(tuple, list, tuple),
    # From a copy, since a page may change its state while that is being saved.
    "dict": Kind(dict, lambda value: [list(pair) for pair in value.copy().items()], dict),
    "float": Kind(float, str, float),
    "texts": Kind(np.ndarray, lambda a: [list(a.shape), a.ravel().tolist(), a.dtype.kind == "U"], _texts),
    "index": Kind(
        pd.Index,
        lambda index: [index.to_numpy(), index.name],
        lambda parts: pd.Index(parts[0], name=parts[1]),
    ),
}


def _is_learned(cls: type, name: str) -> bool:
    """An estimator's fitted attributes end in an underscore. `trace_` holds diagnostics, and is never stored."""
    return hasattr(cls, "fit") and name != "trace_" and bool(_FITTED.fullmatch(name)) and not hasattr(cls, name)


def _stored_fields(cls: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(cls) if field.metadata.get("stored", True)]


def _filled(cls: Any, values: Mapping[str, Any]) -> Any:
    """An instance, without running its constructor."""
    if {name for name in values if not _is_learned(cls, name)} != set(_stored_fields(cls)):
        raise ValueError("other attributes than the class has")
    instance = object.__new__(cls)
    vars(instance).update(values)
    return instance


def check_types(value: Any, classes: Collection[type], hint: Any = None) -> None:
    """Raises unless each field of a dataclass is as annotated. Nested instances of `classes` are checked too."""
    hint = hint.__value__ if isinstance(hint, TypeAliasType) else hint
    origin, members = get_origin(hint) or hint, get_args(hint)
    if origin is UnionType:
        return check_types(value, classes, next(each for each in members if isinstance(value, _instances(each))))
    if hint not in (None, Any) and not isinstance(value, _instances(hint)):
        raise TypeError(f"not a {hint}")
    parts: Iterable[tuple[Any, Any]] = ()
    if type(value) in classes:
        hints = get_type_hints(type(value))
        parts = ((getattr(value, name), hints[name]) for name in _stored_fields(type(value)))
    elif origin is dict:
        parts = ((pair, tuple[members]) for pair in value.items())  # type: ignore[valid-type]
    elif origin is list or members[-1:] == (...,):
        parts = ((item, members[0]) for item in value)
    elif origin is tuple:
        parts = zip(value, members, strict=True)
    for part, expected in parts:
        check_types(part, classes, expected)


def _instances(hint: Any) -> Any:
    return (int, float) if hint is float else get_origin(hint) or hint


@dataclass(frozen=True)
class Codec:
    """`names` are those of the classes that such a file may hold."""

    format: Format
    names: Collection[str]
    kinds: Mapping[str, Kind]

    def dump(self, value: Any) -> bytes:
        return pack(self.format, self.encode(value))

    def encode(self, value: Any) -> dict[str, bytes]:
        """The members of a file. Raises TypeError for a value that it may not hold."""
        members: dict[str, bytes] = {}

        def member(content: bytes, suffix: str) -> str:
            name = f"data/{hashlib.sha256(content).hexdigest()[:20]}.{suffix}"
            members[name] = content
            return name

        def node(value: Any, depth: int) -> Any:
            if depth > MOST_NESTING:
                raise TypeError("The value is nested too deeply to be stored.")
            value = value.item() if isinstance(value, np.generic) else value
            if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
                return value
            if isinstance(value, list):
                return [node(item, depth + 1) for item in value]
            if isinstance(value, np.ndarray) and value.dtype.kind not in "OU":
                return {"array": member(array_bytes(value), "npy")}
            if isinstance(value, bytes):
                return {"bytes": member(value, "bin")}
            for tag, kind in self.kinds.items():
                if isinstance(value, kind.type):
                    return {tag: node(kind.parts(value), depth + 1)}
            cls = type(value)
            if (stored := stored_name(cls)) not in self.names:
                raise TypeError(f"A {cls.__name__} cannot be stored in a {self.format.name} file.")
            learned = sorted(name for name in getattr(value, "__dict__", ()) if _is_learned(cls, name))
            names = [*_stored_fields(cls), *learned]
            return {stored: {name: node(getattr(value, name), depth + 1) for name in names}}

        content = json.dumps(node(value, 0), separators=(",", ":"), allow_nan=False).encode()
        return {CONTENT: content, **members}

    def load(self, source: Source) -> Any:
        """Call it inside `refusing`."""
        return self.decode(*unpack(source, self.format))

    def decode(self, members: Mapping[str, bytes], version: int = VERSION) -> Any:
        # Equal arrays are stored once, so each use counts towards the limit.
        room = self.format.largest
        # But a cohort's matrix, which every result of several cohorts names again, is read once and shared.
        shared: dict[str, np.ndarray] = {}

        def value(node: Any, depth: int) -> Any:
            nonlocal room
            if depth > MOST_NESTING:
                raise ValueError("nested too deeply")
            if isinstance(node, list):
                return [value(item, depth + 1) for item in node]
            if not isinstance(node, dict):
                return node
            ((tag, inner),) = node.items()
            if tag == "array" and inner in shared:
                return shared[inner]
            if tag in ("array", "bytes"):
                room -= len(members[inner])
                if room < 0:
                    raise ValueError("too large")
                if tag == "bytes":
                    return members[inner]
                array = read_array(members[inner])
                return shared.setdefault(inner, array) if array.ndim == 2 and array.nbytes > _SHARED_BYTES else array
            if tag in self.kinds:
                return self.kinds[tag].make(value(inner, depth + 1))
            tag, fields = migrated(tag, {name: value(part, depth + 1) for name, part in inner.items()}, version)
            if tag not in self.names:
                raise ValueError("a class that is not allowed")
            return _filled(stored_class(tag), fields)

        return value(json.loads(members[CONTENT]), 0)
