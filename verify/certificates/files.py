"""Certificate files: JSON that holds exact numbers as strings. docs/prove.md describes the format."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, is_dataclass
from fractions import Fraction
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

from tdcore import InputError
from tdcore.numbers.rationals import parse_exact
from verify.auto.certificate import MOST_MEMORY
from verify.statements.claim import Values
from verify.statements.witness import MAX_BYTES, MAX_SIZE, each_number

FORMATS = (1, 2)
MOST_FORMS = 300  # in any one list: far more than a search returns
Form = dict[str, Fraction]  # a linear form: the coefficient of each signal, by its name


@dataclass(frozen=True)
class Certificate:
    """A proof in format 1, which is read and no longer written. `migration` makes an argument of it."""

    settings: dict[str, Fraction]
    memory: int
    potential: list[tuple[Fraction, Form, Form]]  # Φ is the sum of these products,
    distance: Fraction  # plus this multiple of ‖w − w*‖²/μ
    budgets: list[Fraction]
    step: list[Form]  # the squares at each step
    ends: list[Form]  # and at the ends
    weights: list[Fraction]


@dataclass(frozen=True)
class Factor:
    """A `factor.Bound`, with its terms in the words of `verify.auto.source`."""

    settings: dict[str, Fraction]
    memory: int
    tail: int
    weights: list[Fraction]
    budgets: list[Fraction]
    potential: str
    step: str


@dataclass(frozen=True)
class Saved:
    """What a search found, before anything has been checked."""

    claim: str
    settings: dict[str, Fraction]
    minimized: str | None = None  # the parameter of the claim that is its unknown constant
    stated: Certificate | None = None
    factor: Factor | Certificate | None = None
    period: int | None = None  # of `case`, if that is a cycle
    case: Values | None = None  # the lower end: a cycle, or a witness against a value of `minimized`
    arguments: list[str] | None = None  # for the inequality as written, in the words of `verify.auto.source`
    least: Fraction | None = None  # the value of `minimized` at which those hold

    @property
    def values(self) -> dict[str, Fraction]:
        """The settings at which the inequality as written is proved."""
        if self.stated and self.arguments is None:
            return self.stated.settings
        return self.settings | (
            {self.minimized: self.least} if self.minimized and self.least is not None else {}
        )

    def to_json(self) -> dict[str, Any]:
        stored = {"format": 2, **json.loads(json.dumps(asdict(self), default=str))}
        if self.arguments is None and (self.stated or isinstance(self.factor, Certificate)):
            return {key: each for key, each in stored.items() if key not in ("arguments", "least")} | {
                "format": 1
            }
        return stored

    def to_text(self) -> str:
        lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in self.to_json().items())
        return "{\n" + ",\n".join(lines) + "\n}\n"


def _of(kind: type, value: Any) -> Any:
    if type(value) is not kind or (isinstance(value, list | dict) and len(value) > MOST_FORMS):
        raise InputError(f"it holds {json.dumps(value):.40}, where a short {kind.__name__} belongs")
    return value


def _number(value: Any) -> Fraction:
    return parse_exact(str(value) if type(value) is int else _of(str, value))


def _decoded(kind: Any, stored: Any) -> Any:
    """Some JSON as a value of this type. So the fields of the classes above are the format."""
    outer, inner = get_origin(kind), get_args(kind)
    if outer is UnionType:
        is_old = isinstance(stored, dict) and Certificate in inner and "tail" not in stored
        return None if stored is None else _decoded(Certificate if is_old else inner[0], stored)
    if outer is list:
        return [_decoded(inner[0], each) for each in _of(list, stored)]
    if outer is tuple:
        return tuple(_decoded(*pair) for pair in zip(inner, _of(list, stored), strict=True))
    if outer in (dict, Mapping):
        return {name: _decoded(inner[1], each) for name, each in _of(dict, stored).items()}
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(*(_decoded(each.type, _of(dict, stored)[each.name]) for each in fields(kind)))
    if kind is Any:
        return each_number(_number, stored)
    return _number(stored) if kind is Fraction else _of(kind, stored)


def _saved(stored: Any) -> Saved:
    if _of(dict, stored)["format"] not in FORMATS:
        raise InputError(f"it has format {stored['format']!r:.20}, and this version reads formats 1 and 2")
    saved: Saved = _decoded(Saved, {"arguments": None, "least": None, **stored})
    if any(each and not 0 <= each.memory <= MOST_MEMORY for each in (saved.stated, saved.factor)):
        raise InputError(f"its memory must be between 0 and {MOST_MEMORY}")
    if isinstance(saved.factor, Factor) and not 0 <= saved.factor.tail <= MOST_MEMORY:
        raise InputError(f"its tail must be between 0 and {MOST_MEMORY}")
    if saved.period is not None and not 1 <= saved.period <= MAX_SIZE:
        raise InputError(f"its period must be between 1 and {MAX_SIZE}")
    return saved


def read_certificate(path: Path) -> Saved:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    try:
        if len(data) > MAX_BYTES:
            raise InputError(f"it has more than {MAX_BYTES:,} bytes")
        return _saved(json.loads(data))
    except KeyError as error:
        raise InputError(f"{path.name} is not a certificate file: it lacks the key {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not a certificate file that can be read: {error}") from None
