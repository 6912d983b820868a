"""What `prove` found, and how it is printed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from verify.auto.certificate import Argument
from verify.auto.wording import in_words
from verify.certificates.files import Saved
from verify.certificates.question import Question
from verify.language import Term
from verify.statements.claim import Claim
from verify.support.files import write_text


@dataclass
class Answer:
    """Each claim here was accepted by the checker, and each lower end was confirmed exactly."""

    question: Question = field(repr=False)
    saved: Saved = field(repr=False)
    stated: Claim | None = None  # the inequality as it was written, at the settings
    arguments: Sequence[Argument] = ()  # its proof
    factor: Claim | None = None  # its left side against the main term, up to a boundary term
    definitions: tuple[Term, ...] = ()  # Φ[t] and that boundary term
    upper: Fraction | None = None  # the least constant that was certified
    lower: Fraction | float | None = None  # that of the cycle, which may be infinite, or of the witness
    unproved: bool = False  # whether the inequality as written was tried in vain
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # parts that did not pass the check

    @property
    def succeeded(self) -> bool:
        return bool(self.stated or self.factor) and not (self.unproved or self.failures)

    def save(self, path: str | Path) -> None:
        write_text(Path(path), self.saved.to_text())

    def __str__(self) -> str:
        return _as_text(self)


def _number(value: Fraction | float, up: bool) -> str:
    """A short fraction as it is, and any other rounded outwards, so that the bracket as printed is true."""
    if value == math.inf:
        return "∞"
    exact = Fraction(value)
    if exact.denominator < 100 and abs(exact.numerator) < 1000:
        return str(exact)
    unit = Fraction(10) ** (math.floor(math.log10(abs(exact))) - 5)
    return f"{float((math.ceil if up else math.floor)(exact / unit) * unit):.6g}"


def _theorem(claim: Claim) -> list[str]:
    about = ", ".join(model.name for model in claim.models)
    return [
        *([f"  about {about}"] if about else []),
        *([f"  if    {';  '.join(map(str, claim.given))}"] if claim.given else []),
        f"  then  {claim.then[0]}",
    ]


def _definitions(answer: Answer) -> list[str]:
    return [f"{each} = {each.args[0]}" for each in reversed(answer.definitions)]


def _lower_end(answer: Answer) -> str:
    saved, lower = answer.saved, answer.lower
    if lower is None:
        return "The search refuted no smaller constant." if answer.upper is not None else ""
    if saved.minimized:
        return f"Refuted for {saved.minimized} = {lower}, by an exact witness."
    which = "every factor" if lower == math.inf else f"every factor below {_number(lower, up=False)}"
    others = " and the multiples of the other sums" if len(answer.question.sums) > 2 else ""
    cycle = f"an exact cycle of period {saved.period}"
    return f"Refuted for {which}, whatever the boundary term{others}, by repeating {cycle}."


def _as_text(answer: Answer) -> str:
    saved = answer.saved
    at = ", ".join(f"{name} = {value}" for name, value in saved.settings.items())
    lines = [saved.claim + (f" at {at}" if at else "")]
    if answer.stated:
        lines += ["Proved as written:", *_theorem(answer.stated)]
        lines += [line for each in answer.arguments for line in in_words(each)]
    if answer.factor and saved.factor:
        lines += [f"Proved up to a boundary term, by a potential with memory {saved.factor.memory}:"]
        lines += [*_theorem(answer.factor), *(f"  with  {each}" for each in _definitions(answer))]
    if not (answer.stated or answer.factor or answer.failures):
        lines.append("Found no certificate.")
    lines += [*answer.failures, *answer.notes, _lower_end(answer)]
    if answer.upper is not None:
        what = saved.minimized or f"factor of {answer.question.sums[1]}"
        upper = _number(answer.upper, up=True)
        lower = None if answer.lower is None else _number(answer.lower, up=False)
        within = f"lies in [{lower}, {upper}]" if lower else f"is at most {upper}"
        lines.append(f"The best {what} {within}.")
    return "\n".join(filter(None, lines))


def as_json(answer: Answer) -> dict[str, Any]:
    def theorem(claim: Claim | None) -> dict[str, Any] | None:
        return {"given": list(map(str, claim.given)), "then": str(claim.then[0])} if claim else None

    factor = theorem(answer.factor)
    return {
        "id": answer.saved.claim,
        "found": bool(answer.stated or answer.factor),
        "stated": theorem(answer.stated),
        "factor": factor
        and {**factor, "main_term": str(answer.question.sums[1]), "where": _definitions(answer)},
        "upper": None if answer.upper is None else str(answer.upper),
        "lower": None if answer.lower is None else str(answer.lower),
        "notes": [*answer.failures, *answer.notes],
        "certificate": answer.saved.to_json(),
    }
