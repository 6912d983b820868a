"""A line of words, formulas and references, before it is set as text or as HTML."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from verify.language import Term
from verify.language.printing import text
from verify.render.names import Cited, title
from verify.statements.claim import Lemma


@dataclass(frozen=True)
class Cite:
    target: Cited


Part = str | Term | Cite


def joined(groups: Iterable[list[Part]], between: str) -> list[Part]:
    return [part for i, group in enumerate(groups) for part in [between] * bool(i) + group]


def as_text(parts: Iterable[Part]) -> str:
    def spelt(part: Part) -> str:
        if not isinstance(part, Cite):
            return part if isinstance(part, str) else text(part)
        if isinstance(part.target, str):
            return f"the rule {part.target}"
        return f'the lemma "{title(part.target)}"' if isinstance(part.target, Lemma) else part.target.id

    return "".join(map(spelt, parts))


@dataclass(frozen=True, eq=False)
class Line:
    parts: list[Part]
    why: Iterable[Part] = ()
    depth: int = 0
    number: int | None = None  # of a step
    routine: bool = False
    defines: Sequence[Term] = ()  # the symbols that it explains

    @property
    def text(self) -> str:
        why = as_text(self.why)
        return f"{self.number}. " * bool(self.number) + as_text(self.parts) + f"  ({why})" * bool(why)

    @property
    def formulas(self) -> list[Term]:
        return [each for each in (*self.parts, *self.why) if isinstance(each, Term)]

    @property
    def cites(self) -> list[Cited]:
        return [each.target for each in (*self.parts, *self.why) if isinstance(each, Cite)]
