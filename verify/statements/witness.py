"""Cases, and the witness files that hold them. docs/search.md describes the format."""

import json
import math
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from tdcore import InputError
from tdcore.numbers.rationals import parse_exact
from verify.evaluation import Enclosures
from verify.language import name_of
from verify.language.printing import latex
from verify.proof.terms import INT
from verify.statements.assessment import Assessment, assess, bind
from verify.statements.claim import Claim, Values
from verify.statements.display import as_latex, as_text, each_number, spelt

FORMAT = 1
MAX_BYTES = 4_000_000
MAX_DIGITS = 250_000
MAX_SIZE = 1024  # of a sequence, and of an integer such as T
MAX_DIMENSION = 64
MAX_WORK = 2**20  # T·n³, which is what exact elimination at every trial costs


def as_float(number: Any) -> float | None:
    """A float that is right to twelve digits, if there is one: an enclosure may be far wider than that."""
    with suppress(ArithmeticError):
        nearest = Fraction(float(number))
        if abs(number - nearest) <= max(abs(nearest), Fraction(1, 10**20)) / 10**12:
            return float(nearest)
    return None


@dataclass(frozen=True)
class Case:
    """Exact values for a claim's variables, and what `assess` made of them."""

    claim: str
    scale: Fraction
    values: Values
    assessment: Assessment
    symbols: dict[str, str] = field(repr=False, compare=False)  # the LaTeX of each variable

    @property
    def left(self) -> Any:
        return self.assessment.left

    @property
    def right(self) -> Any:
        return self.assessment.right

    @property
    def refutes(self) -> bool:
        return self.assessment.outcome == "violated"

    @property
    def admissible(self) -> bool:
        """Whether the case surely meets the hypotheses."""
        return self.assessment.outcome in ("holds", "violated") or self.left is not None

    @property
    def ratio(self) -> float | None:
        """Left over right, if both are numbers and the right one is positive."""
        with suppress(ArithmeticError):
            if self.left is not None and not np.ndim(self.left) and self.right > 0:
                return as_float(self.left / self.right)
        return None

    def to_json(self) -> dict[str, Any]:
        values = {name: each_number(spelt, value) for name, value in self.values.items()}
        return {"format": FORMAT, "claim": self.claim, "scale": str(self.scale), "values": values}

    def _repr_latex_(self) -> str:
        shown = {self.symbols.get(name, name): value for name, value in self.values.items()}
        if self.left is not None:
            shown |= {r"\text{left}": self.left, r"\text{right}": self.right}
        return "$" + r",\quad ".join(f"{name} = {as_latex(value)}" for name, value in shown.items()) + "$"

    def _repr_markdown_(self) -> str:
        """A formula for each value, so that the line can wrap."""
        return self._repr_latex_().replace(r",\quad ", "$,&ensp;$")

    def sides(self) -> str:
        """The comparison that the case comes down to, in words."""
        if self.left is None:
            return f"it breaks {self.assessment.reason}" if self.refutes else "the conclusion holds"
        where = f" of {self.assessment.reason}" if self.refutes else ""
        return f"left side {as_text(self.left)}, right side {as_text(self.right)}{where}"

    def to_text(self) -> str:
        """The contents of a witness file, with a line for each variable."""
        *head, (_, values) = self.to_json().items()
        lines = ",\n".join(f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in values.items())
        return f'{json.dumps(dict(head))[:-1]},\n "values": {{\n{lines}\n}}}}\n'


def judge(claim: Claim, values: Values, **options: Any) -> Case:
    """Assess some values. The case lists scalars first, and leaves out the sizes that shapes give."""
    exact = {name: each_number(Fraction, value) for name, value in values.items()}
    exact = dict(sorted(exact.items(), key=lambda item: isinstance(item[1], list)))
    whole = bind(claim, exact, Enclosures())
    integers = [each for each in claim.inputs if each.sort == INT]
    for name in exact.keys() & {"n", *map(name_of, integers)}:
        rest = {key: value for key, value in exact.items() if key != name}
        with suppress(InputError, ArithmeticError):
            value = bind(claim, rest, Enclosures())
            if value.n == whole.n and all(value(each) == whole(each) for each in integers):
                exact = rest
    symbols = {name_of(each): latex(each) for each in claim.inputs}
    return Case(claim.id, claim.scale, exact, assess(claim, exact, **options), symbols)


def check_size(horizon: int, n: int) -> None:
    if horizon > MAX_SIZE or n > MAX_DIMENSION or horizon * n**3 > MAX_WORK:
        raise InputError(
            f"a case with T = {horizon} and n = {n} is too large to check exactly; the limits are "
            f"T = {MAX_SIZE}, n = {MAX_DIMENSION} and T·n³ = {MAX_WORK:,}"
        )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    seen: dict[str, Any] = {}
    for key, value in pairs:
        if key in seen:
            raise InputError(f"the key {key!r} appears twice")
        seen[key] = value
    return seen


def _number(name: str, entry: Any) -> Fraction:
    if not isinstance(entry, str):
        raise InputError(f'{name} holds {json.dumps(entry):.40}, where a number such as "9/10" belongs')
    try:
        return parse_exact(entry)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _numbers(name: str, value: Any, depth: int = 0) -> Any:
    if not isinstance(value, list):
        return _number(name, value)
    if depth == 3:  # a sequence of matrices is the deepest value
        raise InputError(f"{name} is nested too deeply")
    return [_numbers(name, entry, depth + 1) for entry in value]


def numbers_in(values: Values) -> list[Fraction]:
    return [number for value in values.values() for number in np.ravel(np.array(value, dtype=object))]


def read_witness(path: Path) -> tuple[str, Fraction, Values]:
    """The claim's id, the scale and the values. Bare JSON numbers are read as exact decimals."""
    with path.open("rb") as file:
        if len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise InputError(f"a witness file may have {MAX_BYTES:,} bytes, and this one has more")
    try:
        stored = json.loads(data, parse_int=str, parse_float=str, object_pairs_hook=_without_repeats)
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(
            f"this is not whole, valid JSON, so it may be cut short or damaged: {error}"
        ) from None
    if not isinstance(stored, dict) or "format" not in stored:
        raise InputError('this is not a witness: it needs the keys "format", "claim" and "values"')
    if stored["format"] != str(FORMAT):
        later = str(stored["format"]).isdecimal() and stored["format"] != "0"
        raise InputError(
            f"it has format {stored['format']!s:.20}, and this version of tdverify reads format {FORMAT}"
            + ". A later version may read it." * later
        )
    if unknown := sorted(stored.keys() - {"format", "claim", "scale", "values"}):
        raise InputError(f"a witness has no key {unknown[0]!r}; its keys are format, claim, scale and values")
    if not isinstance(stored.get("claim"), str) or not isinstance(stored.get("values"), dict):
        raise InputError('a witness needs a "claim", which is an id, and "values", which is an object')
    values = {}
    for name, value in stored["values"].items():
        values[name] = _numbers(name, value)
        if any(isinstance(entry, list) for entry in np.array(values[name], dtype=object).ravel()):
            raise InputError(f"the rows of {name} differ in length")
    numbers = numbers_in(values)
    if sum((abs(v.numerator) * v.denominator).bit_length() for v in numbers) * math.log10(2) > MAX_DIGITS:
        raise InputError(f"a witness may have {MAX_DIGITS:,} digits in all, and this one has more")
    return stored["claim"], _number("scale", stored.get("scale", "1")), values


def replay(claim: Claim, scale: Fraction, values: Values) -> Case:
    """Assess a stored case again. One that breaks a hypothesis is an error, for it shows nothing."""
    claim = claim if scale == 1 else claim.scaled(scale)
    integers = ["n", *(name_of(each) for each in claim.inputs if each.sort == INT)]
    for name in integers:
        number = values.get(name, 0)
        if isinstance(number, list) or number != int(number) or abs(number) > MAX_SIZE:
            raise InputError(f"{name} must be a whole number, of at most {MAX_SIZE}")
    lengths = [length for value in values.values() for length in np.shape(np.array(value, dtype=object))]
    check_size(max(lengths, default=0) - 2, 1)  # sequences may run a little past T
    value = bind(claim, values, Enclosures())
    check_size(max((value(each) for each in claim.inputs if each.sort == INT), default=1), value.n)
    case = judge(claim, values, test_models=False)
    if not case.admissible:
        raise InputError(f"this case is no witness against {claim.id}: {case.assessment.reason}")
    return case
