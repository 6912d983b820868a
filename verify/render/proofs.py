"""A proof as numbered lines, each with what it rests on."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from verify.language import Term, all_of, name_of, notation, symbol
from verify.language.printing import latex, printed_parts, text
from verify.language.symbols import Definition
from verify.language.tidying import tidied
from verify.proof.terms import BOOL
from verify.render.abbreviations import abbreviated
from verify.render.lines import Cite, Line, Part, as_text, joined
from verify.render.names import Cited
from verify.statements.claim import Argument, Lemma
from verify.tactics import Step
from verify.tactics.instances import unwrapped
from verify.tactics.steps import Ground

HYPOTHESIS = "the induction hypothesis"
LONGEST_GIVEN = 130  # characters. A longer hypothesis is not copied out, as the statement has it
_CASES = {"absolute": "absolute value", "maximum": "maximum", "minimum": "minimum", "clip": "clipping"}


def _bare(node: Term) -> Term:
    """The conclusion of a claim is a conjunction, even of one part."""
    return _bare(node.args[0]) if node.op == "and" and len(node.args) == 1 else node


def _is_empty(source: object) -> bool:
    """Whether it is what an argument about each t gives if it cites nothing."""
    return isinstance(source, Term) and notation(source) == "for_all" and source.args[1].args[1] is all_of()


def _says_itself(step: Step, ground: Ground) -> bool:
    """Whether the ground is only the step's own formula, which was shown with no steps of its own."""
    said = _bare(step.statement)
    is_plain = isinstance(ground.source, Term) and not (ground.how or ground.given)
    return is_plain and ground.source in {said, *(said.args[1:] if said.op == "implies" else ())}


def _repeated(step: Step) -> Step | None:
    """The earlier step that this one only says again, perhaps with what was supposed for it."""
    if len(step.grounds) != 1 or step.grounds[0].how or not isinstance(only := step.grounds[0].source, Step):
        return None
    said = _bare(step.statement)
    if said.op == "implies" and only.depth > step.depth:
        said = _bare(said.args[1])
    return only if said is _bare(only.statement) and not only.supposes else None


def _unwritten(steps: tuple[Step, ...]) -> dict[Step, list[Ground]]:
    """The steps that go without saying, each with the grounds that stand for it."""
    changed = {each.source for step in steps for each in step.grounds if each.how}
    found = {}
    for step, after in pairwise(steps):
        if step.reason == "induction" and step.routine and after.reason.startswith("sum over"):
            index = step.statement.args[1].args[0]
            unseen = {index - 1, index == step.statement.args[2]}  # they speak of an index that is not shown
            found[step] = [
                replace(each, how=tuple((word, by) for word, by in each.how if by not in unseen))
                for each in step.grounds[1:]  # the first is the induction hypothesis
            ]
        elif step.statement.op == "implies" and step.grounds and not step.reason and step not in changed:
            inner = [each.source for each in step.grounds if not each.how]
            deeper = [each.statement for each in inner if isinstance(each, Step) and each.depth > step.depth]
            if all_of(*deeper) is step.statement.args[1]:  # it only gathers what a supposition gave
                found[step] = list(step.grounds)
    return found


def _by_itself(statement: Term) -> str:
    """How a step that cites nothing follows."""
    parts = printed_parts([statement])
    kinds = {notation(each) for each in parts}
    cases = [words for kind, words in _CASES.items() if kind in kinds]
    if cases:
        return f"by the cases of each {' and '.join(cases)}, from what is known so far"
    is_defined = any(isinstance(each.data, Definition) for each in parts)
    return f"from {'the definitions and ' * is_defined}what is known so far"


class _Writer:
    def __init__(self, steps: tuple[Step, ...]) -> None:
        *self.steps, self.last = steps
        self.numbers: dict[Step, int] = {}
        self.said: dict[tuple[Term, tuple[Step, ...]], Step] = {}  # by statement and suppositions
        self.chosen: dict[Term, Term] = {}  # a name for each thing that a proof obtains from "for some"
        self.unwritten = _unwritten(steps)
        # An induction with steps of its own opens with two suppositions: the range, and the hypothesis.
        ranges = {step: before for before, step in pairwise(self.steps) if step.reason == HYPOTHESIS}
        self.inductions = {
            ranges[each.source]: step
            for step in self.steps
            if step.reason == "induction" and step not in self.unwritten
            for each in step.grounds[:1]
            if isinstance(each.source, Step) and each.source in ranges
        }

    def formula(self, node: Term) -> Term:
        for each in printed_parts([node]):
            if each.op == "choose" and each not in self.chosen:
                bound, count = each.args[0].args[0], len(self.chosen) + 1
                typeset = f"{{{latex(bound)}}}^{{[{count}]}}"
                self.chosen[each] = symbol(f"{name_of(bound)}[{count}]", each.sort, typeset)
        return tidied(_bare(node), self.chosen)

    def given(self, hypothesis: Term, how: tuple[tuple[str, Term], ...]) -> tuple[list[Part], int]:
        """The hypothesis at the index where it is used, and how much of `how` that has said."""
        is_instance = notation(hypothesis := unwrapped(hypothesis)) == "for_all" and how and how[0][0] == "at"
        shown = self.formula(hypothesis.args[1](how[0][1]) if is_instance else hypothesis)
        if len(text(shown)) > LONGEST_GIVEN:
            return ["what is given"], 0
        return ["the given ", shown], int(bool(is_instance))

    def ground(self, ground: Ground) -> list[Part]:
        source, said = ground.source, 0
        parts: list[Part]
        if isinstance(source, Step):
            if source not in self.numbers:  # a supposition with no line of its own
                return [source.reason]
            parts = [f"step {self.numbers[source]}"]
        elif not isinstance(source, Term):
            parts = ["what is given" if source is None else Cite(source)]
        elif ground.given:
            parts, said = self.given(source, ground.how)
        else:
            parts = [*["the definition of "] * (source.sort != BOOL), self.formula(source)]
        values = [(old, self.formula(new)) for old, new in ground.values if text(old) != text(new)]
        if values:
            parts += [" with ", *joined(([old, " := ", new] for old, new in values), ", ")]
        for k, (word, by) in enumerate(how := ground.how[said:]):
            pause = word in ("which gives", "for") or len(parts) > 1 or isinstance(source, Term)
            parts += [
                ", then " if k and how[k - 1][0] == word == "at" else f"{',' * pause} {word} ",
                self.formula(by),
            ]
        return parts

    def opened(self, grounds: Iterable[Ground]) -> Iterator[Ground]:
        """In place of a step that has no line, what it rests on."""
        for each in grounds:
            if isinstance(each.source, Step) and each.source in self.unwritten:
                yield from self.opened(self.unwritten[each.source])
            elif not _is_empty(each.source):
                yield each

    def grounds(self, grounds: Iterable[Ground], without: str = "") -> list[Part]:
        listed = {as_text(each): each for each in map(self.ground, self.opened(grounds))}
        listed.pop(without, None)
        plain = [words for words in listed if re.fullmatch(r"step \d+", words)]
        if len(plain) > 1:
            *others, last = sorted(int(words.split()[1]) for words in plain)
            listed = {words: parts for words, parts in listed.items() if words not in plain[1:]}
            listed[plain[0]] = [f"steps {', '.join(map(str, others))} and {last}"]
        return joined(listed.values(), "; ")

    def why(self, step: Step) -> list[Part]:
        if step.supposes:
            return [step.reason]
        if step.reason == "induction":
            listed = self.grounds(step.grounds, without=HYPOTHESIS)
            return ["by induction", *([", from ", *listed] if listed else [])]
        words = "" if step.reason == "conclusion" else step.reason
        if not (listed := self.grounds(each for each in step.grounds if not _says_itself(step, each))):
            return [words or _by_itself(step.statement)]
        return [f"{words}: from " if words else "by ", *listed]

    def line(self, step: Step, scopes: tuple[Step, ...]) -> Line | None:
        depth = len(scopes)
        if step.reason == HYPOTHESIS or step in self.unwritten:
            return None
        if step in self.numbers:  # an induction, which was stated before its steps
            return Line(["This completes the induction."], ["by ", *self.grounds(step.grounds)], depth + 1)
        in_force = (self.said.get((step.statement, scopes[:k])) for k in range(depth + 1))
        if not step.supposes and (earlier := _repeated(step) or next(filter(None, in_force), None)):
            self.numbers[step] = self.numbers[earlier]
            return None
        induction = self.inductions.get(step)
        number = self.numbers[induction or step] = max(self.numbers.values(), default=0) + 1
        shown = self.formula((induction or step).statement)
        if not induction:
            self.said |= {} if step.supposes else {(step.statement, scopes): step}
            return Line([*["Suppose "] * step.supposes, shown], self.why(step), depth, number)
        t = step.statement.args[0].args[1]
        why: list[Part] = [
            "by induction. Suppose ",
            self.formula(step.statement),
            ", and that it holds at ",
            t - 1,
        ]
        return Line([shown], why, depth, number)

    def lines(self) -> Iterator[Line]:
        if self.steps and _repeated(self.last) is self.steps[-1] and self.steps[-1].reason != "induction":
            self.last = replace(self.steps.pop(), depth=self.last.depth)  # the statement has said it
        scopes: tuple[Step, ...] = ()  # the suppositions that are in force
        for step, after in pairwise([*self.steps, self.last]):
            opens = step.supposes and step.reason != HYPOTHESIS
            if opens and after.depth < step.depth:  # nothing stands under it
                continue
            scopes = tuple(each for each in scopes if each.depth <= step.depth - opens)
            known = len(self.chosen)
            if line := self.line(step, scopes):
                shown = [line, *self.choices(known, line.depth)]
                yield from (replace(each, routine=step.routine) for each in shown)
            scopes += (step,) * opens
        known = len(self.chosen)
        yield Line(["The conclusion follows."], self.why(self.last))
        yield from self.choices(known, 0)

    def choices(self, known: int, depth: int) -> Iterator[Line]:
        for choice, name in list(self.chosen.items())[known:]:
            yield Line(["where ", name, " is chosen so that ", self.formula(choice.args[0](name))], (), depth)


def _own_rules(argument: Argument) -> list[str]:
    below = {rule for each in argument.cited if isinstance(each, Lemma) for rule in each.argument.rules}
    return [rule for rule in argument.rules if rule not in below]


def lines_in_full(argument: Argument) -> list[Line]:
    """The steps, and then any claim, lemma or rule that the proof uses and no step names."""
    if not argument.steps:
        return []
    lines = list(_Writer(argument.steps).lines())
    named = {each for line in lines for each in line.cites}
    used: list[Cited] = [*argument.cited, *_own_rules(argument)]
    if others := joined(([Cite(each)] for each in used if each not in named), ", "):
        lines.append(Line(["Signs and side conditions use ", *others, "."], routine=True))
    return lines


def proof_lines(argument: Argument) -> list[Line]:
    return [line for group in abbreviated(lines_in_full(argument)) for line in group]
