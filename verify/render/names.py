"""What a reader calls each claim, lemma and rule, and where in the book a lemma or a rule stands."""

import re
from functools import cache
from hashlib import sha256

from verify.language.printing import definitions_in, text
from verify.statements.claim import Lemma
from verify.tactics.steps import Citable

Cited = Citable | str  # a claim or a lemma, or the name of a rule
RULES_PAGE = "rules"
BOOK = "../book/"  # from the notebooks to the pages of lemmas and rules, which only the built book has
PAPERS = {"fw": "Forster and Warmuth", "sb": "Sun and Bagnell"}
_KINDS = {
    "thm": "Theorem",
    "lemma": "Lemma",
    "cor": "Corollary",
    "sec": "Section",
    "app": "Appendix",
    "table": "Table",
    "eq": "Equation",
}
# How to spell the words that a Python name has to write in lower case.
_NAMES = (
    "AdaGrad Adam AMSGrad Bayes Bellman Bregman Cauchy–Schwarz Chebyshev Frank–Wolfe Hadamard Hoeffding "
    "Jensen Kantorovich Lipschitz LSTD Newton Penrose Pinsker Sherman–Morrison Sylvester TD TLS Vovk Young"
)
_SPELLINGS = {each.lower().replace("–", " "): each for each in _NAMES.split()} | {
    "am gm": "AM–GM",
    "b tilde": "b̃",
    "eta": "η",
    "gram": "the Gram matrix",
    "hoelder": "Hölder",
    "jensens": "Jensen's",
    "l1": "L₁",
    "l2": "L₂",
    "lambda": "λ",
    "phi": "φ",
    "van trees": "van Trees",
}
_SPELT = re.compile(rf"\b({'|'.join(_SPELLINGS)})\b")

# What a reader calls the built-in learners whose Python names are not words.
_SPOKEN = {
    "AveragedVovk": "Vovk's algorithm on averaged outcomes",
    "HarmonicSteps": "gradient descent with harmonic steps",
    "HedgedTLS": "hedged TLS",
    "KernelImplicit": "the implicit step with a kernel",
    "KernelOGD": "kernel OGD",
    "KernelTLS": "kernel TLS",
    "LeadingHistory": "the mix of restarted copies",
    "NormalisedLMS": "normalised LMS",
    "PassiveAggressive": "the passive-aggressive algorithm",
    "RegularisedLeader": "the regularised leader",
    "ResidualGradient": "residual gradient",
    "ResidualMix": "Baird's mix",
    "RestartedVovk": "the restarted Vovk's algorithm",
    "TDStar": "TD*",
    "TLSTable2": "the printed implementation of TLS",
    "TrueOnlineTD": "true online TD(λ)",
    "WidrowHoff": "Widrow–Hoff",
}
_UNSPOKEN = re.compile(rf"\b({'|'.join(_SPOKEN)})\b")


def spoken(words: str) -> str:
    return _UNSPOKEN.sub(lambda match: _SPOKEN[match[0]], words)


def anchor(id: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", id)


def in_the_paper(id: str) -> str:
    """The paper's name for a statement, such as "Theorem 6.1" for fw.thm-6.1. Empty if it has none."""
    found = re.match(rf"(?:{'|'.join(PAPERS)})\.({'|'.join(_KINDS)})-((?:\d+|[a-z]\b)(?:\.\d+)*)", id)
    if not found:
        return ""
    kind, number = _KINDS[found[1]], found[2].upper()
    if kind == "Equation":
        kind, number = (kind, f"({number})") if number[-1].isdigit() else ("Appendix", number)
    part = re.search(r"-(i+)$", id)
    return f"{kind} {number}" + (f"({part[1]})" if part else "") + ", repaired" * id.endswith(".fixed")


def _in_words(name: str) -> str:
    words = _SPELT.sub(lambda match: _SPELLINGS[match[0]], name.replace("-", " ").strip())
    is_symbol = len(words.partition(" ")[0]) == 1 and not words.startswith("a ")
    return words if is_symbol or words.startswith("b̃") else words[:1].upper() + words[1:]


def title(cited: Cited) -> str:
    if isinstance(cited, str):
        return _in_words(cited)
    return getattr(cited, "title", "") or (_in_words(cited.id) if isinstance(cited, Lemma) else cited.id)


def page_of(lemma: Lemma) -> str:
    """The lemmas of one source file share a page."""
    return "lemmas-" + anchor(lemma.proof.__module__.removeprefix("verify.").removeprefix("lemmas."))


@cache
def label(cited: Cited) -> str:
    """Its anchor. The lemmas of a family have one name, so a lemma's ends in a digest of its statement."""
    if isinstance(cited, str):
        return f"rule-{cited}"
    if isinstance(cited, Lemma):
        # One name in a statement, such as "slack", may stand for another quantity in each member.
        formulas = [cited.statement, *(each.args[0] for each in definitions_in([cited.statement]))]
        digest = sha256("\n".join([cited.title, *map(text, formulas)]).encode()).hexdigest()
        return f"{anchor(cited.id).strip('-')}-{digest[:6]}"
    return anchor(cited.id)


def reference_address(cited: Lemma | str) -> str:
    return f"{RULES_PAGE if isinstance(cited, str) else page_of(cited)}.html#{label(cited)}"
