"""Verdicts for people to read: in a terminal, and as tables. cards.py sets the same lines in HTML."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rich.table import Table
from rich.text import Text

from verify.evaluation.models import Model
from verify.judgement import Judgement
from verify.language import Term, name_of, notation
from verify.language.printing import definitions_in, text
from verify.language.tidying import tidied
from verify.proof.rules import RULES
from verify.proof.terms import BOOL
from verify.proving import attempt
from verify.render.lines import Line
from verify.render.proofs import proof_lines
from verify.render.recurrence import legible
from verify.statements.claim import Argument, Claim
from verify.statements.display import as_text, quantities
from verify.support.terminal import out

COLOURS = {"proved": "green", "refuted": "red", "survived": "yellow", "undecided": "magenta"}
CAUTION = "a caution, and no fault of the paper"


def escape_markdown(words: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$&]", lambda match: f"&#{ord(match[0])};", re.sub(r"\s+", " ", words))


def escape_latex(words: str) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    return str(
        unicode_to_latex(" ".join(words.split()), unknown_char_policy="unihex", unknown_char_warning=False)
    )


def _words(words: str) -> Line:
    return Line([words])


def _formula(node: Term, remark: str = "") -> Line:
    return Line([node], [remark])


def definition(node: Term, remark: str = "") -> Line:
    body = node.args[0]
    if body.op == "fold" and notation(body) is None and not node.data.compute:  # a recursive sequence
        step, start, first, last = body.args
        before = node.data.at(last - 1) if len(node.data.parameters) == 1 else None
        if before is not None and last is node.args[1]:
            origin = first.args[0] if first.op == "add" else first - 1
            recursion = (node.data.at(origin) == start) & (node == step(last)(before))
            return Line([recursion], [remark], defines=[node])
    body = tidied(body, {})
    return Line([node, " means: ", body] if node.sort == BOOL else [node == body], [remark], defines=[node])


def closest_call(verdict: Judgement) -> str:
    """A negative ratio says nothing about tightness, so it is left out."""
    ratio = verdict.findings.ratio
    return "" if ratio is None or ratio < 0 else f"closest ratio {ratio:.3f}"


def remark(verdict: Judgement) -> str:
    """The verdict's line in a table."""
    claim, closest = verdict.claim, closest_call(verdict)
    if verdict.verdict == "refuted":
        if not claim.erratum or claim.scale != 1:
            return verdict.reason
        return (f"{CAUTION}; " if verdict.is_caution else f"{claim.erratum.kind}, ") + verdict.reason
    return "; ".join(filter(None, [verdict.reason.splitlines()[0][:200] if verdict.reason else "", closest]))


def _witness(verdict: Judgement) -> Iterator[Line]:
    if witness := verdict.findings.witness:
        for each, value in quantities(verdict.claim, witness.values).items():
            yield _words(f"{name_of(each)} = {as_text(value)}")
        yield _words(witness.sides())


def _variables(statement: Term) -> Iterator[Line]:
    """A formula does not show its variables' sorts, and what is true of integers can be false of reals."""

    def kind(sort: Any) -> str:
        return f"({kind(sort[0])} → {kind(sort[1])})" if isinstance(sort, tuple) else str(sort)

    sorts = {each.sort for each in statement.free}
    for sort in sorted(sorts, key=lambda sort: (len(kind(sort)), kind(sort))):
        names = sorted(text(each) for each in statement.free if each.sort == sort)
        yield _words(f"{', '.join(names)}: {kind(sort)}")


def _computed(claim: Claim) -> Iterator[Line]:
    """Variables that look free in the statement, and are not. A proof covers all their values anyway."""
    for model in claim.models:
        if not (model.follows or claim.proof):
            own = [each for each in (*model.defines, *model.keeps) if each in set(claim.defined)]
            yield _words(f"{', '.join(map(text, own))}, computed by the code of {model.name}")


def model_lines(models: Iterable[Model]) -> list[Line]:
    return [_formula(each, model.name) for model in models for each in legible(model)]


def erratum_parts(verdict: Judgement) -> dict[str, str]:
    """What is wrong, and what to do about it, by label. A caution affects nothing in the paper."""
    if not (erratum := verdict.claim.erratum):
        return {}
    if verdict.is_caution:
        labels = ["A tempting misreading", "Instead", "What stands"]
    else:
        labels = [erratum.kind.capitalize(), "Repair", "What survives", "Affects"]
    parts = erratum.what, erratum.repair, erratum.survives, ", ".join(erratum.affects) or "no later result"
    return {label: words for label, words in zip(labels, parts, strict=False) if words}


def argument_of(claim: Claim) -> Argument:
    return attempt(claim).argument if claim.proof or claim.disproof else Argument()


def sections(verdict: Judgement) -> dict[str, list[Line]]:
    """All that there is to say about a claim, in order. Empty sections are left out."""
    claim = verdict.claim
    steps = proof_lines(verdict.argument)
    named = definitions_in([claim.statement])
    shown = [each for step in steps for each in step.formulas]
    parts = {
        "Idea": [_words(claim.idea)] if claim.idea else [],
        "For all": list(_variables(claim.statement)),
        "Except": list(_computed(claim)),
        "If": [_formula(each) for each in claim.given],
        "With": model_lines(claim.models),
        "Not read": [_words(each) for each in claim.unread],
        "Then": [_formula(each) for each in claim.then],
        "Where": [definition(each) for each in named],
        "Reading": [_words(claim.reading)] if claim.reading else [],
        "Witness": list(_witness(verdict)),
        "Caution" if verdict.is_caution else "Erratum": [
            _words(f"{label}: {words}") for label, words in erratum_parts(verdict).items()
        ],
        "Disproof" if claim.disproof else "Proof": steps,
        "In which": [definition(each) for each in definitions_in(shown) if each not in set(named)],
        "Missing step": [_words(claim.missing)] if claim.missing else [],
        "Depends on": [_words(", ".join(verdict.depends_on))] if verdict.depends_on else [],
        "Assumes": [_formula(RULES[name], name) for name in verdict.assumes],
        "Takes on trust": [_words(each) for each in verdict.trusts],
    }
    return {heading: lines for heading, lines in parts.items() if lines}


def _headline(verdict: Judgement) -> str:
    closest = remark(verdict) if verdict.verdict != "undecided" else verdict.reason
    return verdict.verdict + (f" ({closest})" if closest else "")


def sections_text(verdict: Judgement) -> str:
    lines = [f"{verdict.id}: {verdict.claim.title}".rstrip(": "), f"Verdict: {_headline(verdict)}"]
    for heading, section in sections(verdict).items():
        lines += ["", heading, *("  " * (1 + line.depth) + line.text for line in section)]
    return "\n".join(lines)


def _label(verdict: Judgement) -> str:
    return f"{verdict.id} {verdict.variant}".rstrip()


def verdict_text(verdict: Judgement) -> str:
    headline = f"{_label(verdict)}: {_headline(verdict)}"
    return "\n  ".join([headline, *(line.text for line in _witness(verdict))])


def summary(verdicts: Sequence[Judgement]) -> str:
    counts = Counter(each.verdict for each in verdicts)
    surprises = [
        f"{_label(each)} (declared {each.claim.expected})" for each in verdicts if not each.as_expected
    ]
    notes = dict.fromkeys(COLOURS, "")
    if cautions := sum(each.is_caution and each.verdict == "refuted" for each in verdicts):
        notes["refuted"] = " (1 is a caution)" if cautions == 1 else f" ({cautions} are cautions)"
    tally = ", ".join(f"{counts[name]} {name}{notes[name]}" for name in COLOURS if counts[name])
    return f"{tally}. " + (f"Not as declared: {', '.join(surprises)}." if surprises else "All as declared.")


def print_table(verdicts: Sequence[Judgement]) -> None:
    table = Table("claim", "verdict", "statement", "remark", box=None, pad_edge=False)
    table.columns[0].no_wrap = table.columns[1].no_wrap = True
    for name, verdict, title, words in _rows(verdicts):
        table.add_row(name, Text(verdict, style=COLOURS[verdict]), title, words)
    out.print(table)
    for each in verdicts:
        if not each.as_expected:
            out.print("\n" + verdict_text(each), soft_wrap=True)
            if each.verdict == "refuted":  # what stops the reader may be the slip that broke the claim
                for refusal in each.claim.unread:
                    out.print(Text(f"  Note: {refusal}"), soft_wrap=True)
    out.print("\n" + summary(verdicts))


def _rows(verdicts: Sequence[Judgement]) -> list[tuple[str, ...]]:
    return [
        (each.id, each.verdict, ", ".join(filter(None, [each.claim.title, each.variant])), remark(each))
        for each in verdicts
    ]


def table_markdown(verdicts: Sequence[Judgement]) -> str:
    rows = [" | ".join(map(escape_markdown, row)) for row in _rows(verdicts)]
    return "\n".join(
        f"| {row} |" for row in ["Claim | Verdict | Statement | Remark", "--- | --- | --- | ---", *rows]
    )


def table_latex(verdicts: Sequence[Judgement]) -> str:
    """A `tabular` that needs no package."""
    rows = ["{}" + " & ".join(map(escape_latex, row)) + r" \\" for row in _rows(verdicts)]
    head = [r"\begin{tabular}{llp{0.34\linewidth}p{0.22\linewidth}}", r"\hline"]
    head += [r"Claim & Verdict & Statement & Remark \\", r"\hline"]
    return "\n".join([*head, *rows, r"\hline", r"\end{tabular}", ""])
