"""The pages of lemmas and rules. They are made from the proofs when the book is built, and never stored."""

import re
import sys
from collections.abc import Iterable, Mapping
from itertools import groupby

from verify.claims import built_in
from verify.proof.rules import RULES
from verify.render.cards import Address, lemma_card, prose, rule_card
from verify.render.names import PAPERS, RULES_PAGE, Cited, label, page_of, reference_address, title
from verify.render.reports import argument_of
from verify.statements.claim import Lemma

LEMMAS_PAGE = "lemmas"
CARD = re.compile(r'class="claim \w+" id="([^"]+)"')

_ABOUT_LEMMAS = """# Lemmas

A lemma is a piece of argument that proofs cite. It has no verdict of its own: the checker accepts it as
part of each proof that uses it. Every reason in a proof leads to a claim, to one of these lemmas or to a
[rule](rules.md).

A statement holds for all values of its variables, and in every dimension. A step adds up, with weights, the
facts that its reason names. It may also use the hypotheses and earlier steps, above all for signs and ranges.
On the way it may unfold definitions, split the last term off a sum, substitute or transpose equations,
split cases, argue by contradiction and multiply two inequalities.

- "At" gives a value to the variable of a fact that holds for all values. For M ⪰ 0, "at u" means uᵀMu ≥ 0.
- "Times" multiplies both sides, and "which gives" does the same thing to both sides of an equation.
- "With" gives values to the variables of a lemma. The others stand for themselves. The steps that are named
  after a lemma show its hypotheses.
- The steps under "Suppose" are indented. A later step that cites one of them cites it with that
  supposition, and for every value of a variable that the supposition brought in.
- An induction states what it shows, and then goes from one index to the next. The first case holds by the
  definitions and what is given, unless a fact is named for it. Empty sums are 0.
- A script capital is short for a long part of a formula, on that card only. Routine steps are in small type.
"""
_ABOUT_RULES = """# Rules

Proofs end here. These textbook facts are assumed, for all values of their variables. Besides them the checker
knows only logic, induction and the arithmetic of numbers, vectors and matrices.
"""


def lemmas_behind(cited: Iterable[Cited]) -> list[Lemma]:
    """The lemmas among these, and those that they cite in turn, with one for each address."""
    found: dict[Lemma, None] = {}
    pending = list(cited)
    while pending:
        if isinstance(lemma := pending.pop(), Lemma) and lemma not in found:
            found[lemma] = None
            pending += lemma.argument.cited
    return sorted({reference_address(each): each for each in found}.values(), key=_in_order)


def _in_order(lemma: Lemma) -> tuple[bool, str, int, str]:
    """The shared lemmas come first, and those of one file in the file's order."""
    line = getattr(lemma.proof, "__wrapped__", lemma.proof).__code__.co_firstlineno
    return ".claims." in lemma.proof.__module__, page_of(lemma), line, label(lemma)


def _subject(lemma: Lemma) -> str:
    """The first sentence of the file that holds it, after the paper whose section it names."""
    module = sys.modules[lemma.proof.__module__]
    about = " ".join((module.__doc__ or title(lemma)).split())
    paper = PAPERS.get(str(module.__package__).removeprefix("verify.claims."))
    return prose(f"{paper}. " * bool(paper) + re.split(r"\.(?: |$)", about)[0])


def homes(pages: Mapping[str, str]) -> dict[str, str]:
    """The page of each card, by its anchor. Of two pages that show it, this is the one that links lead to."""
    linked = {each for html in pages.values() for each in re.findall(r'href="([\w.-]+)\.html#([^"]+)', html)}
    places = [(name, anchor) for name, html in pages.items() for anchor in CARD.findall(html)]
    return {anchor: name for name, anchor in sorted(reversed(places), key=linked.__contains__)}


def reference_pages(chapters: Mapping[str, str]) -> dict[str, str]:
    """Markdown by the page's name, for all that lies behind the built-in claims that the chapters show."""
    home = homes(chapters)
    if not (claims := [each for each in built_in().values() if label(each) in home]):
        return {}

    def address(cited: Cited) -> str:
        if isinstance(cited, Lemma | str):
            return reference_address(cited)
        return f"{home[label(cited)]}.html#{label(cited)}" if label(cited) in home else ""

    lemmas = lemmas_behind(each for claim in claims for each in argument_of(claim).cited)
    groups = {name: list(group) for name, group in groupby(lemmas, page_of)}
    return {
        LEMMAS_PAGE: "\n".join([_ABOUT_LEMMAS, *(_listed(name, group) for name, group in groups.items())]),
        **{name: _page(group, address) for name, group in groups.items()},
        RULES_PAGE: "\n\n".join([_ABOUT_RULES, *map(rule_card, RULES)]),
    }


def _listed(name: str, lemmas: list[Lemma]) -> str:
    links = " · ".join(f'<a href="{reference_address(each)}">{prose(title(each))}</a>' for each in lemmas)
    return f'<p class="listing"><b><a href="{name}.html">{_subject(lemmas[0])}</a></b><br>{links}</p>\n'


def _page(lemmas: list[Lemma], address: Address) -> str:
    heading = f"---\norphan: true\n---\n\n# {_subject(lemmas[0])}"
    back = f'<p class="listing">Part of the <a href="{LEMMAS_PAGE}.html">lemmas</a>.</p>'
    return "\n\n".join([heading, back, *(lemma_card(each, address) for each in lemmas)])
