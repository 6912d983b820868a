"""Short names for the large parts that long lines repeat. They are letters for the eye, and nothing more."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce

from verify.language import Term, notation, symbol
from verify.language.printing import latex, text
from verify.language.symbols import Definition
from verify.language.tidying import tidied
from verify.proof.terms import BOOL, INT
from verify.render.lines import Line, Part

IN_PROOFS, IN_RECURRENCES = "PQSUVWJKNGZX", "ACDY"  # the letters, which are set in script
LONG_LINE, SMALLEST, LEAST_SAVED = 260, 30, 110  # in characters
MOST_PARAMETERS = 2


def _occurrences(node: Term, bound: frozenset[str] = frozenset()) -> Iterator[tuple[Term, frozenset[str]]]:
    """Each printed part, as often as it is printed, with the letters that are bound around it."""
    yield node, bound
    if node.op == "lambda":
        yield from _occurrences(node.args[1], bound | {text(node.args[0])})
        return
    for part in node.args[node.op == "named" :]:
        inner = bound
        while part.op == "lambda" and not isinstance(node.data, Definition):  # the body of a sum, say
            if notation(node) != "expectation":  # whose variables go without saying
                inner |= {text(part.args[0])}
            part = part.args[1]
        yield from _occurrences(part, inner)


def _indices_first(each: Term) -> tuple[bool, str]:
    return each.sort != INT, text(each)


def _most_repeated(formulas: Iterable[Term], everywhere: Iterable[Term]) -> tuple[Term, list[Term]] | None:
    """The part whose name would save most, and its variables that a sum or a quantifier binds anywhere."""
    counts = Counter(part for each in formulas for part, _ in _occurrences(each))
    sizes = {part: len(text(part)) for part, count in counts.items() if count > 1}
    saved = {part: (counts[part] - 1) * size for part, size in sizes.items() if size >= SMALLEST}
    worthy = [
        part for part in sorted(saved, key=saved.__getitem__, reverse=True) if saved[part] >= LEAST_SAVED
    ]
    places = [place for each in everywhere for place in _occurrences(each)] if worthy else []
    for part in worthy:
        bound = {letter for other, letters in places if other is part for letter in letters}
        parameters = sorted((each for each in part.free if text(each) in bound), key=_indices_first)
        if len({*map(text, parameters)}) == len(parameters) <= MOST_PARAMETERS:
            return part, parameters
    return None


def _renamed(line: Line, names: dict[Term, Term]) -> Line:
    def short(parts: Iterable[Part]) -> list[Part]:
        return [tidied(each, names) if isinstance(each, Term) else each for each in parts]

    return replace(line, parts=short(line.parts), why=short(line.why))


def _is_long(line: Line) -> bool:
    return sum(len(text(each)) for each in line.formulas) > LONG_LINE


def abbreviated(lines: Sequence[Line], letters: str = IN_PROOFS) -> list[list[Line]]:
    """Each line in short, followed by the meanings of the letters that it is the first to use."""
    lines, long = list(lines), [i for i, line in enumerate(lines) if _is_long(line)]
    in_use = "".join(latex(each) for line in lines for each in line.formulas) if long else ""
    meanings: dict[Term, Line] = {}
    for letter in (each for each in letters if rf"\mathcal{{{each}}}" not in in_use):
        bodies = [each.formulas[-1] for each in meanings.values()]
        found = _most_repeated(
            [*(each for i in long for each in lines[i].formulas), *bodies],
            [*(each for line in lines for each in line.formulas), *bodies],
        )
        if not found:
            break
        part, parameters = found
        sort = reduce(lambda sort, each: (each.sort, sort), reversed(parameters), part.sort)
        head = symbol(
            unicodedata.lookup(f"MATHEMATICAL SCRIPT CAPITAL {letter}"), sort, rf"\mathcal{{{letter}}}"
        )
        name = reduce(lambda name, each: name(each), parameters, head)
        lines = [_renamed(each, {part: name}) for each in lines]
        meanings = {other: _renamed(each, {part: name}) for other, each in meanings.items()}
        meanings[head] = Line(["where ", name, " means " if part.sort == BOOL else " = ", part])

    def explained(line: Line) -> list[Line]:
        for head, (_, name, _, part) in [(head, each.parts) for head, each in meanings.items()]:
            if line.number and line.parts[-1] is name:  # the whole step has a name
                line = replace(line, parts=[*line.parts[:-1], part, ", for short ", name])
                del meanings[head]
                break
        used = dict.fromkeys(part for each in line.formulas for part, _ in _occurrences(each))
        first_used = [meanings.pop(each) for each in used if each in meanings]
        below = (replace(each, depth=line.depth, routine=line.routine) for each in first_used)
        return [line, *(more for each in below for more in explained(each))]

    return [explained(line) for line in lines]
