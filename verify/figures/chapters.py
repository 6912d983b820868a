"""Which chapter of the book shows which claim, and the claims of a chapter as it shows them."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TypeGuard

from tdcore import InputError
from verify.claims import built_in
from verify.render.cards import card, lemma_card
from verify.render.names import BOOK, Cited, anchor, label, reference_address
from verify.render.reports import argument_of, summary
from verify.statements.claim import Lemma
from verify.verdict import Verdict, Verdicts, check

ERRATA = "10-errata"
# A paper's claim with an erratum or a caution is at home in the errata, any other where its id first matches.
CHAPTERS = {
    "01-regression": ("Regression", "fw.eq-2.* fw.thm-3.* fw.eq-3.2"),
    "02-first-order": ("First-order bounds", "fw.eq-3.3* fw.eq-4.*"),
    "03-tls": ("Temporal least squares", "fw.eq-5.* fw.table-2 fw.lemma-6.* fw.*-6.1"),
    "04-pseudoinverses": ("Pseudoinverses", "fw.*-a.* fw.*-6.2"),
    "05-episodes": ("Episodes", "fw.table-4 fw.*-7.* fw.sec-8* beyond.episodic-constant"),
    "06-lower-bounds": ("Lower bounds", "fw.thm-9.* fw.eq-b.*"),
    "06b-hedged-tls": (
        "Hedged TLS",
        "beyond.hedged-tls* beyond.lower-bound-conjecture beyond.continuing-lower-bound*",
    ),
    "07-bellman-reduction": (
        "The Bellman reduction",
        "sb.*-3.* sb.eq-8 sb.eq-10 sb.eq-11* beyond.sharp-constant* beyond.rg-constant* "
        "beyond.td-loss-below-half* beyond.td-loss-linearised",
    ),
    "08-stability": (
        "Stability",
        "sb.*-4.* sb.eq-15* sb.eq-19 sb.eq-2* sb.sec-7 beyond.td-trace beyond.residual-mix "
        "beyond.signed-eg beyond.implicit-entropy",
    ),
    "08b-optimisers": (
        "Any optimiser predicts well",
        "beyond.*.bellman* beyond.*.td beyond.*.td.* beyond.ftrl-td-loss* "
        "beyond.mix-constant* beyond.td-constant*",
    ),
    "09-unstable-sequences": ("Unstable sequences", "sb.thm-2.1 sb.thm-g.1 beyond.td-loss*"),
    ERRATA: ("Errata", "sb.*.fixed fw.sec-6-clipping.fixed"),
    "11-open-problems": ("Open problems", "beyond.*"),
    "11b-classics": ("Textbook results", "classic.*"),
}


def home(id: str) -> str:
    """The chapter that shows a claim."""
    if built_in()[id].erratum and not id.startswith("classic."):
        return ERRATA
    for name, (_, patterns) in CHAPTERS.items():
        if any(fnmatchcase(id, pattern) for pattern in patterns.split()):
            return name
    raise InputError(f"{id} is in no chapter: add it to CHAPTERS in verify/figures/chapters.py")


def address(id: str) -> str:
    return f"{home(id)}.ipynb#{anchor(id)}"


def _is_own(cited: Cited) -> TypeGuard[Lemma]:
    """Whether it is a lemma of the reader's, which has no page."""
    return isinstance(cited, Lemma) and not cited.proof.__module__.startswith("verify.")


def address_of(cited: Cited) -> str:
    if _is_own(cited):
        return f"#{label(cited)}"
    return BOOK + reference_address(cited) if isinstance(cited, Lemma | str) else address(cited.id)


def link(id: str) -> str:
    return f'<a href="{address(id)}">{id}</a>'


@dataclass(frozen=True)
class Shown:
    """Markdown or HTML for a notebook to display."""

    about: str
    source: str
    language: str = "markdown"

    def __repr__(self) -> str:
        return f"<{self.about}>"

    def _repr_markdown_(self) -> str | None:
        return self.source if self.language == "markdown" else None

    def _repr_html_(self) -> str | None:
        return self.source if self.language == "html" else None


def with_lemmas(verdict: Verdict) -> Shown:
    """The card of a claim that is not built in, over those of its own lemmas. Every reason is a link."""
    cited: list[Cited] = list(argument_of(verdict.claim).cited)
    for lemma in filter(_is_own, cited):
        cited += [each for each in lemma.argument.cited if each not in cited]
    cards = [card(verdict, address=address_of)]
    cards += [lemma_card(each, address_of) for each in cited if _is_own(each)]
    return Shown(f"{verdict.id}: {verdict.verdict}", "\n\n".join(cards))


def as_declared(verdicts: Verdicts) -> Verdicts:
    if not all(each.as_expected for each in verdicts):
        raise AssertionError(summary(verdicts))
    return verdicts


class Chapter:
    """Checks a chapter's claims, and any that it borrows. Fails unless each verdict is as declared."""

    def __init__(self, name: str, *borrowed: str, seed: int = 0) -> None:
        self.own = [id for id in built_in() if home(id) == name]
        if not self.own:
            raise InputError(f"no claim is at home in {name!r}; the chapters are {', '.join(CHAPTERS)}")
        self.verdicts = as_declared(check(*self.own, *borrowed, seed=seed))
        self._shown: set[str] = set()

    def __getitem__(self, id: str) -> Verdict:
        return self.verdicts[id]  # type: ignore[no-any-return]

    def show(self, *ids: str, folded: bool = False) -> Shown:
        """Each claim's statement, verdict and proof. A folded one shows a line until it is opened."""
        self._shown.update(ids)
        cards = (card(self[id], folded=folded, address=address_of) for id in ids)
        return Shown("; ".join(f"{id}: {self[id].verdict}" for id in ids), "\n\n".join(cards))

    def rest(self) -> Shown:
        """The chapter's own claims that have not been shown yet, folded."""
        return self.show(*(id for id in self.own if id not in self._shown), folded=True)
