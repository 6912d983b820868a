"""A claim, a lemma or a rule as a card in HTML: the statement in view, and the proof folded away.

A card has no blank line, so it is also one block of Markdown.
"""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import cycle

from verify.claims import PARTS, built_in, with_id
from verify.evaluation import Series, is_finite_statement
from verify.evaluation.models import Model
from verify.judgement import Judgement
from verify.language import Term, all_of, name_of
from verify.language.printing import definitions_in, is_relation, latex
from verify.language.tidying import tidied
from verify.proof.rules import RULES
from verify.reading.runs import Run
from verify.render.abbreviations import IN_RECURRENCES, abbreviated
from verify.render.lines import Cite, Line, Part
from verify.render.names import PAPERS, Cited, in_the_paper, label, spoken, title
from verify.render.proofs import lines_in_full, proof_lines
from verify.render.recurrence import legible
from verify.render.reports import CAUTION, closest_call, definition, erratum_parts, model_lines
from verify.render.reports import escape_markdown as escape
from verify.render.symbols import names_of_definitions, symbol_lines
from verify.render.typeset import chains, inline, math
from verify.statements.claim import Claim, Lemma
from verify.statements.display import as_latex, quantities
from verify.tactics.instances import conjuncts

LONG, LONG_RECURRENCE = 330, 560  # characters of LaTeX
Address = Callable[[Cited], str]  # where a reference leads. With an empty address it is no link

_CODE_OR_ID = re.compile(rf"`([^`]+)`|\b((?:{'|'.join(PARTS)})\.[\w.-]*\w)")
_INDEX = r"_\{([^}]*)\}|_([\w∞])(?!\w)|\[(\w(?: [−+] 1)?)\]"
_EXPONENT = r"\^(?:\{([^}]*)\}|\(([^)]*)\)|(⌊.*?⌋|\d+|\w))"
_SCRIPT = re.compile(rf"(?<=[^\s(])(?:{_INDEX}|{_EXPONENT})")


def nowhere(_: Cited) -> str:
    return ""


def searched(html: str) -> str:
    """Mark what depends on the path of the search in floats, and so on the machine. nbval passes over it."""
    return f'<span class="searched">{html}</span>'


def badge(verdict: Judgement) -> str:
    return f'<b class="verdict {verdict.verdict}">{verdict.verdict}</b>'


def _lowered(words: str) -> str:
    escaped = [escape(each or "") for each in _SCRIPT.split(spoken(words))]
    tags = cycle(["", "sub", "sub", "sub", "sup", "sup", "sup"])  # of the text, and of each group of _SCRIPT
    tagged = zip(escaped, tags, strict=False)
    return "".join(f"<{tag}>{each}</{tag}>" if tag else each for each, tag in tagged if each)


def prose(words: str, address: Address = nowhere) -> str:
    """Plain text, with `code` as code, ids as links, and f_t, x_{t+1}, e*[T] and T^(3/4) typeset."""
    parts = _CODE_OR_ID.split(words)
    shown = _lowered(parts[0])
    for code, id, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if code:
            shown += f"<code>{escape(code)}</code>"
        else:
            shown += _link(claim, address) if (claim := with_id(id)) else escape(id)
        shown += _lowered(after)
    return shown


def _link(cited: Cited, address: Address) -> str:
    words = _lowered(title(cited))
    if isinstance(cited, Claim):
        words = escape(in_the_paper(cited.id) or cited.id)
    kind = "the rule " if isinstance(cited, str) else "the lemma " * isinstance(cited, Lemma)
    target = address(cited)
    return kind + (f'<a class="cite" href="{target}">{words}</a>' if target else f"<cite>{words}</cite>")


def _set(parts: Iterable[Part], address: Address) -> str:
    def html(part: Part) -> str:
        if isinstance(part, Cite):
            return _link(part.target, address)
        if isinstance(part, str):
            return prose(part, address)
        if part.op == "and" and part.args and all(each.op in ("<=", "<", "==") for each in conjuncts(part)):
            return " and ".join(map(inline, chains(conjuncts(part))))
        return inline(latex(part))

    return "".join(map(html, parts))


def _list(items: Iterable[str], kind: str = "formulas") -> str:
    return "\n".join([f'<ul class="{kind}">', *(f"<li>{each}</li>" for each in items), "</ul>"])


def _line(line: Line, address: Address) -> str:
    why = _set(line.why, address)
    return _set(line.parts, address) + f' <span class="why">{why}</span>' * bool(why)


def _folded(summary: str, body: str, attributes: str = "") -> str:
    return f"<details{attributes}><summary>{summary}</summary>\n{body}\n</details>"


def _paragraph(heading: str, html: str) -> str:
    return f"<p><b>{heading}.</b> {html}</p>"


# The parts that claims and lemmas share


def _conclusions(formulas: Sequence[Term], word: str) -> Iterator[str]:
    shown = [*map(inline, chains(formulas))]
    # In a row, an "and" after an implication or a quantifier would read as a part of it.
    if len(shown) == 1 or (0 < sum(map(len, shown)) < LONG and all(map(is_relation, formulas))):
        yield f"<p>{word}{'&ensp;and&ensp;'.join(shown)}</p>"
    elif shown:
        yield f"<p>{word}</p>" * bool(word) + _list(shown)


def _definitions(nodes: Iterable[Term], own: Mapping[Term, str]) -> list[Line]:
    names = names_of_definitions(own)
    return [definition(each, names.get(each.data, "")) for each in nodes]


def _explained(lines: Iterable[Line], kind: str, address: Address) -> str:
    """On paper, a line that the chapter has had already shrinks to the symbols that it defines."""
    rows = [
        f'<li data-defines="{escape(", ".join(map(latex, each.defines)))}">{_line(each, address)}</li>'
        for each in lines
    ]
    return "\n".join([f'<ul class="{kind}">', *rows, "</ul>"]) if rows else ""


def _notation(definitions: list[Line], symbols: list[Line], address: Address) -> str:
    lists = _explained(definitions, "definitions", address) + _explained(symbols, "symbols", address)
    return _folded("Definitions and symbols", lists, ' class="notation"') * bool(lists)


def _steps(lines: Iterable[Line], address: Address) -> str:
    rows = [
        f'<li style="margin-left: {line.depth}em{"; font-size: 0.88em" * line.routine}">'
        + f'<b class="step">{line.number}.</b> ' * bool(line.number)
        + f"{_line(line, address)}</li>"
        for line in lines
    ]
    return "\n".join(['<ul class="steps" style="list-style: none">', *rows, "</ul>"])


def _proof(lines: list[Line], statement: Term, own: Mapping[Term, str], address: Address) -> str:
    """The definitions that the steps bring in, and the steps."""
    stated = set(definitions_in([statement]))
    more = [each for each in definitions_in(_formulas(lines)) if each not in stated]
    return _explained(_definitions(more, own), "definitions", address) + _steps(lines, address)


def _formulas(lines: Iterable[Line]) -> list[Term]:
    return [each for line in lines for each in line.formulas]


def _card(kind: str, id: str, headline: str, blocks: Iterable[str], folded: bool = False) -> str:
    body, attributes = "\n".join(filter(None, blocks)), f' class="claim {kind}" id="{id}"'
    if folded:
        return _folded(headline, body, attributes)
    return f"<div{attributes}><p>{headline}</p>\n{body}\n</div>"


# Claims


def _headline(verdict: Judgement) -> str:
    remark = prose(verdict.reason.partition("\n")[0])
    if verdict.verdict in ("proved", "survived"):
        remark = searched("; ".join(filter(None, [remark, closest_call(verdict)])))
    if verdict.is_caution:
        remark = f"{CAUTION}; {remark}"
    if name := in_the_paper(verdict.id):
        name = f' <span class="source">{PAPERS[verdict.id[:2]]}, {name}</span>'
    return (
        f'<b class="title">{_lowered(verdict.claim.title)}</b>{name} <code>{escape(verdict.id)}</code> '
        f"{badge(verdict)} <small>{remark}</small>"
    )


def _long_parts(claim: Claim) -> list[Term]:
    """Conclusions that spell out a limit or an existence. The reading says them better."""
    long = [each for each in claim.then if not is_finite_statement(each) and len(latex(each)) > LONG]
    # Left alone in view, a true part of a refuted claim would look like the false one.
    return list(claim.then) if long and claim.disproof else long


def _learner(run: Run) -> Iterator[str]:
    """What it predicts, and then a line for each part of its state: the first value and the step."""
    groups = abbreviated([Line([each]) for each in legible(run)], IN_RECURRENCES)
    name, formulas = prose(run.name), [latex(first.formulas[0]) for first, *_ in groups]
    letters = [_line(each, nowhere) for group in groups for each in group[1:]]
    shown = [*map(inline, formulas)]
    if run.described:
        heading, lines = f"and {name} is taken to follow", shown
    else:
        count = len(run.recurrence.predicts)
        if count:  # an optimiser predicts nothing
            yield f"<p><i>and {name} predicts</i> {';&ensp;'.join(shown[:count])}</p>"
        heading = f"{'from' if count else f'and {name} has'} this state, as read from its code"
        lines = [";&ensp;".join(shown[k : k + 2]) for k in range(count, len(shown), 2)]
    lines += letters
    if letters or sum(map(len, formulas)) > LONG_RECURRENCE:
        yield _folded(heading, _list(lines))
    elif lines:
        yield f"<p><i>{heading}:</i></p>{_list(lines)}"


def _statement(claim: Claim, address: Address) -> Iterator[str]:
    learners = [run for run in claim.runs if run.follows]
    premises = [*map(inline, chains(claim.given))]
    premises += [
        f"<i>with {prose(model.name, address)}</i>" for model in claim.models if model not in learners
    ]
    if premises:
        yield f"<p>{'<i>If</i> ' * bool(claim.given)}{',&ensp;'.join(premises)}</p>"
    for run in learners:
        yield from _learner(run)
    long = _long_parts(claim)
    short = [each for each in claim.then if each not in set(long)]
    yield from _conclusions(short, "<i>then</i> " * bool(claim.given))
    if long:
        is_first = len(long) == 1 and long[0] is claim.then[0]
        more = "and a long formula" + ", which the reading calls the first" * is_first
        summary = more if short else "then a long formula"
        yield _folded(summary, _list(inline(latex(each)) for each in long))


def _witness(verdict: Judgement) -> Iterator[str]:
    """The inputs, what the models make of them, and the comparison that fails."""
    if not (case := verdict.findings.witness):
        return
    claim, values = verdict.claim, quantities(verdict.claim, case.values)
    used = frozenset().union(*(each.free for each in claim.checkable)) & set(claim.defined)
    written = {each: as_latex(value).replace(", ", r", \allowbreak ") for each, value in values.items()}
    equations = {each: inline(f"{latex(each)} = {value}") for each, value in written.items()}
    given = [shown for each, shown in equations.items() if name_of(each) in {"T", *case.values}]
    derived = [
        shown for each, shown in equations.items() if each in used and isinstance(values[each], Series)
    ]
    words = ["Take " + ",&ensp;".join(given) + "."]
    words += ["Then " + ",&ensp;".join(derived) + "."] * bool(derived)
    if case.left is not None:
        left, right = math(as_latex(case.left)), math(as_latex(case.right))
        words += [f"The left side is {left} and the right side is {right}."]
    yield _paragraph("Witness", " ".join(words))


def _repair(claim: Claim, fixed: Claim, address: Address) -> Iterator[str]:
    """What the repaired claim says, with the hypotheses and definitions in which it differs."""
    hypotheses = [each for each in fixed.given if each not in set(claim.given)]
    added = ",&ensp;".join(map(inline, chains(hypotheses)))
    models = [model.name for model in fixed.about if model not in claim.models]
    of = f" (with {prose(' and '.join(models))}, as given there)" * bool(models)
    yield f'<div class="repair"><p><b>What holds</b> is {_link(fixed, address)}{of}, where it is proved:</p>'
    if {*claim.given} <= {*fixed.given}:
        yield f"<p><i>If also</i> {added}</p>" * bool(added)
    else:
        yield f"<p><i>If</i> {',&ensp;'.join(map(inline, chains(fixed.given)))}</p>" * bool(fixed.given)
    if not (short := [each for each in fixed.then if each not in set(_long_parts(fixed))]):
        short = list(fixed.then)
    yield from _conclusions(short, "")
    old = {definition(each).text for each in definitions_in([claim.statement])}
    new = [each for each in map(definition, definitions_in(short)) if each.text not in old]
    yield f"<p><i>where</i> {';&ensp;'.join(_line(each, address) for each in new)}</p>" * bool(new) + "</div>"


def _erratum(verdict: Judgement, address: Address) -> Iterator[str]:
    claim = verdict.claim
    for heading, words in erratum_parts(verdict).items():
        yield _paragraph(heading, prose(words, address))
        if heading in ("Repair", "Instead") and (fixed := with_id(f"{claim.id}.fixed")):
            yield "".join(_repair(claim, fixed, address))


def _trust(verdict: Judgement, address: Address) -> Iterator[str]:
    rules = "; ".join(_link(each, address).removeprefix("the rule ") for each in verdict.assumes)
    if lines := [f"The rules that it rests on: {rules}."] * bool(rules) + [
        f"As for {prose(each)}." for each in verdict.trusts
    ]:
        yield _folded("What it takes on trust", "".join(f"<p>{each}</p>" for each in lines), ' class="trust"')


def card(verdict: Judgement, folded: bool = False, address: Address = nowhere) -> str:
    """With `folded`, only the headline shows until it is opened."""
    claim, steps = verdict.claim, proof_lines(verdict.argument)
    reading = prose(claim.reading, address)
    in_words = [_paragraph("Reading", reading)] * bool(reading and _long_parts(claim))
    blocks = [_paragraph("Idea", prose(claim.idea, address))] * bool(claim.idea)
    blocks += [*_statement(claim, address), *in_words, *_witness(verdict), *_erratum(verdict, address)]
    if claim.missing:
        blocks.append(_paragraph("Missing step", prose(claim.missing, address)))
    definitions = _definitions(definitions_in([claim.statement]), claim.symbols)
    definitions += model_lines(model for model in claim.models if model not in claim.runs)
    variables = [*claim.statement.free, *(claim.inputs if verdict.findings.witness else ())]
    symbols = symbol_lines(variables, [claim.statement, *_formulas(steps)], claim.models, claim.symbols)
    blocks.append(_notation(definitions, symbols, address))
    if reading and not in_words:
        blocks.append(_folded("How the statement is read", f"<p>{reading}</p>"))
    if steps:
        heading = f"{'Disproof' if claim.disproof else 'Proof'}, step by step"
        blocks.append(
            _folded(heading, _proof(steps, claim.statement, claim.symbols, address), ' class="proof"')
        )
    blocks += _trust(verdict, address)
    return _card(verdict.verdict, label(claim), _headline(verdict), blocks, folded)


# Lemmas and rules


def _implication(given: Sequence[Term], then: Sequence[Term], models: Sequence[str] = ()) -> Iterator[str]:
    premises = [*map(inline, chains(given))]
    opening = "<i>If</i> " * bool(premises)
    if sum(map(len, premises)) > 2 * LONG:
        yield f"<p>{opening}</p>{_list(premises)}"
        opening, premises = "", []
    word = "<i>then</i> " * bool(given or models)
    yield from _conclusions(then, opening + ",&ensp;".join([*premises, *models, word]))


@cache
def _long_models() -> list[tuple[frozenset[Term], Model, Claim]]:
    """What proofs know of each learner and distribution, with the first claim that prints it."""
    first = {model: claim for claim in reversed(built_in().values()) for model in claim.models}
    found = [(frozenset(conjuncts(all_of(*each.follows))), each, claim) for each, claim in first.items()]
    long = [each for each in found if sum(len(latex(part)) for part in each[0]) > LONG]
    return sorted(long, key=lambda each: -len(each[0]))


def _hypotheses(lemma: Lemma, address: Address) -> tuple[list[Term], list[str]]:
    """Its own hypotheses, and references for those that only copy out a learner or a distribution."""
    given, references = conjuncts(all_of(*lemma.given)), []
    for follows, model, claim in _long_models():
        if follows <= set(given) and address(claim):
            given = [each for each in given if each not in follows]
            references.append(f"<i>with {prose(model.name)}</i> as described in {_link(claim, address)}")
    return given, references


def _symbols_beside(lemma: Lemma) -> dict[Term, str]:
    """What the claims in its file say of its symbols, where they agree."""
    file = getattr(sys.modules.get(lemma.proof.__module__), "__file__", "")  # a notebook has none
    said = {
        pair for claim in built_in().values() if claim.origin[0] == file for pair in claim.symbols.items()
    }
    counts = Counter(each for each, _ in said)
    return {each: words for each, words in said if counts[each] == 1 and each.free <= lemma.statement.free}


def lemma_card(lemma: Lemma, address: Address) -> str:
    """It has no verdict: it is checked as part of each proof that cites it."""
    (given, references), statement = _hypotheses(lemma, address), tidied(lemma.statement, {})
    stated = [Line([tidied(each, {}) for each in side]) for side in (given, conjuncts(lemma.then))]
    premises, conclusions, *groups = abbreviated([*stated, *lines_in_full(lemma.argument)])
    steps, letters = [line for each in groups for line in each], [*premises[1:], *conclusions[1:]]
    blocks = [f"<p>{prose(gloss, address)}</p>" for gloss in [lemma.gloss] if gloss]
    own = _symbols_beside(lemma)
    symbols = symbol_lines(statement.free, [statement, *_formulas(steps)], (), own)
    blocks += [
        *_implication(premises[0].formulas, conclusions[0].formulas, references),
        *[_list(_line(each, address) for each in letters)] * bool(letters),
        _notation(_definitions(definitions_in([statement]), own), symbols, address),
        _folded("Proof, step by step", _proof(steps, statement, own, address), ' class="proof"'),
    ]
    return _card("lemma", label(lemma), f'<b class="title">{_lowered(title(lemma))}</b>', blocks)


def rule_card(name: str) -> str:
    rule = RULES[name]
    given, then = rule.args if rule.op == "implies" else (all_of(), rule)
    blocks = [
        *_implication(conjuncts(given), conjuncts(then)),
        _notation([], symbol_lines(rule.free, [rule], (), {}), nowhere),
    ]
    headline = f'<b class="title">{title(name)}</b> <code>{name}</code> <small>assumed</small>'
    return _card("rule", label(name), headline, blocks)
