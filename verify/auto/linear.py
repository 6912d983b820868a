"""The steps of a linear learner, as quadratic facts about its predictions.

Usually the new weights are rewritten in terms of the old, and each step of memory doubles the degree. But if
the update is w′ = w + μ·s·φ and μ‖x‖² is below a number for each feature, three lemmas say what is needed of
it. The weights can then be left as they are, and everything stays quadratic.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from itertools import combinations
from typing import Any, NamedTuple

from verify.auto.errors import Undecided
from verify.auto.known import Known, argued, assumed, cite, follows, not_negative
from verify.auto.lemmas import descent, drift, reach
from verify.auto.rewriting import Rewriter
from verify.auto.setting import Setting
from verify.auto.situation import Situation, entered
from verify.auto.terms import (
    is_entry,
    is_length,
    letters,
    only_scalars,
    plus,
    scalar_atoms,
    slack,
    tidy,
    times,
    written,
)
from verify.language import REAL, VECTOR, Term, name_of, norm2, zero
from verify.proof.normal import ATOMS, key, normal
from verify.proof.terms import term
from verify.tactics import Proof
from verify.tactics.rewriting import CONSTANT, as_term, fraction, number
from verify.tactics.script import Facts

FAR = 4  # a typical step is at least this far from both ends of the run


def parameters_in(quantity: Term) -> str:
    atoms = (ATOMS[atom] for atom in scalar_atoms(quantity))
    return ", ".join(sorted({name_of(v) for each in atoms if only_scalars(each) for v in each.free}))


def is_update(equation: Term) -> bool:
    """Whether it gives a vector in terms of the data's numbers, as a learner's step does."""
    new, right = equation.args
    return (
        new.sort == VECTOR and is_entry(new) and not all(only_scalars(ATOMS[a]) for a in scalar_atoms(right))
    )


def _has_a_matrix(vector: Term) -> bool:
    return any(len(word) != 1 for _, word in normal(vector))


def implicit(update: Term) -> tuple[Term, Term]:
    """Write w′ = w + s·φ/(1 + y·φ) as w′ = w + (s − y·(w′ − w))·φ, and give the denominator.

    Any other update is returned as it is, with 1.
    """
    new, right = update.args
    old = new.args[0][plus(new.args[1], -1)]
    change = normal(right - old)
    lead, word = next(iter(change), ((), ()))
    inverses = [atom for atom in lead if ATOMS[atom].op == "divide" and not only_scalars(ATOMS[atom])]
    if len(inverses) != 1 or _has_a_matrix(right):
        return update, term(1)
    denominator = ATOMS[inverses[0]].args[1]
    above = as_term(
        {(tuple(a for a in m if a not in inverses), w): c for (m, w), c in change.items()}, VECTOR
    )
    phi = as_term({((), w): c / change[lead, word] for (m, w), c in change.items() if m == lead}, VECTOR)

    # Divide y·φ by φ, as polynomials in the features. φ's first feature comes first.
    first, y = ATOMS[word[0][1]], zero(VECTOR)
    features = (each for atom in scalar_atoms(denominator) for each in letters(atom) if each.sort == VECTOR)
    for feature in dict.fromkeys([first, *features]):
        (pair,), rest = scalar_atoms(first @ feature), normal(denominator - y @ phi).items()
        y += written({(tuple(a for a in m if a != pair), ()): c for (m, _), c in rest if pair in m}) * feature
    if normal(denominator - 1 - y @ phi) or normal(right - old - ATOMS[inverses[0]] * above):
        return update, term(1)
    return new == old + above - (y @ (new - old)) * phi, denominator


class Update:
    """An equation w′ = w + μ·s·φ, taken apart: the rate μ, the size s and the direction φ."""

    def __init__(self, known: Known) -> None:
        """Raises LookupError if it has another form."""
        if _has_a_matrix(known.right):
            raise LookupError
        relation, self.denominator = implicit(known.formula)
        self.known, (self.new, right) = known, relation.args
        self.weights = self.new.args[0]
        self.old = self.weights[plus(self.new.args[1], -1)]
        change = normal(right - self.old)
        (atoms, word), c = list(change.items())[0]  # noqa: RUF015  (an IndexError is a LookupError)
        parameters = [atom for atom in atoms if only_scalars(ATOMS[atom])]
        unit = 1 if parameters else abs(c)
        self.rate = times(term(fraction(unit)), *(ATOMS[atom] for atom in parameters))
        along_one = ((m, k) for (m, w), k in change.items() if w == word)
        self.size = written(
            {(tuple(a for a in m if a not in parameters), ()): k / unit for m, k in along_one}
        )
        self.parts = [(fraction(k / c), ATOMS[w[0][1]]) for (m, w), k in change.items() if m == atoms]
        self.direction = reduce(Term.__add__, (times(term(k), each) for k, each in self.parts))
        is_linear = all(len(m) == 1 for m, _ in normal(self.size)) and not parameters_in(self.size)
        if not is_linear or normal(right - self.old - self.rate * self.size * self.direction):
            raise LookupError


class Short(NamedTuple):
    """A feature x, with a number L and the fact μ‖x‖² ≤ L."""

    feature: Term
    cap: Fraction
    known: Known


class Linear(Situation):
    """A situation that rewrites no update, and no equation in which a parameter is left open."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.updates: list[Update] = []
        self.unused: dict[str, None] = {}  # for a reader, what was left out and why
        self._lengths: list[tuple[Term, Known]] = []  # each feature that a hypothesis bounds
        self._predictions: list[Known] = []  # the equations of numbers
        equations = (each for each in self.scalars if each.kind == "==")
        both_ways = (one for each in equations for one in (each, each.so(each.right == each.left)))
        self._pins = {
            each.left: each for each in both_ways if each.left.op == "variable" and not each.right.free
        }
        # It puts in the parameters that are fixed, and takes the branches that are certain.
        self.settled = Rewriter(self._certain, entered)

    def _certain(self, node: Term) -> Known | None:
        if node.op == "if":
            return self._rule(node)
        return self._pins.get(node) if node.sort == REAL else None

    def _equation(self, known: Known) -> None:
        if only_scalars(known.formula):
            return super()._equation(known)
        try:
            known = self.settled.rewritten(known)
        except Undecided as open_case:
            return self._leave(known, parameters_in(slack(open_case.condition)))
        if is_update(known.formula):
            with suppress(LookupError):
                update = Update(known)
                if (sign := self.signed(update.rate)) and sign.kind == "<":
                    return self.updates.append(update)
            self.unused[
                f"The update {tidy(known.formula)} is not w + μ·s·φ with μ > 0, and was not used."
            ] = None
        elif names := parameters_in(slack(known.formula)):
            self._leave(known, names)
        else:
            self._predictions += [known] * (known.left.sort == REAL)
            super()._equation(known)
        return None

    def _leave(self, known: Known, names: str) -> None:
        self.unused[f"{tidy(known.formula)} was not used{f': fix {names} with --set' * bool(names)}."] = None

    def _inequality(self, known: Known) -> None:
        data = [atom for atom in scalar_atoms(slack(known.formula)) if not only_scalars(ATOMS[atom])]
        if len(data) == 1 and is_length(data[0]) and is_entry(feature := letters(data[0])[0]):
            self._lengths.append((feature, self.settled.rewritten(known)))
        else:
            super()._inequality(known)

    @cached_property
    def learner(self) -> Update | None:
        """The update at a typical step."""
        return next(iter(typical(self.setting).updates), None)

    @cached_property
    def comparator(self) -> Term:
        return min((v for v in self.setting.variables if v.sort == VECTOR), key=name_of, default=zero(VECTOR))

    def _apart(self, weights: Term) -> Term:
        vectors = [each for each in (weights, self.comparator) if normal(each)]
        return reduce(Term.__sub__, vectors or [weights])

    def distance(self, weights: Term) -> Term:
        """‖w − w*‖²/μ, where there is a learner."""
        assert self.learner is not None
        return norm2(self._apart(weights)) / self.learner.rate

    def bounds(self) -> Iterator[tuple[Term, Term, Known, Term]]:
        """Each feature x with a bound on μ‖x‖², and the hypothesis and the multiple of it that say so."""
        for feature, known in self._lengths if self.learner else ():
            assert self.learner is not None
            (length,), gap = scalar_atoms(norm2(feature)), normal(slack(known.formula))
            ((rate, _), size), *_ = normal(self.learner.rate).items()
            ((atoms, _), c), *others = (item for item in gap.items() if length in item[0][0])
            spare, rest = list(rate), []
            for atom in atoms:
                spare.remove(atom) if atom in spare else rest.append(atom)
            if c < 0 and rest == [length] and not others:
                multiple = written({(tuple(spare), ()): -size / c})
                bound = multiple * written({m: k for m, k in gap.items() if length not in m[0]})
                yield feature, written(normal(bound)), known, multiple

    @cached_property
    def _settled_scalars(self) -> list[Known]:
        return [self.settled.rewritten(each) for each in self.scalars if each.kind in ("<=", "<")]

    def _cap(self, bound: Term) -> Fraction | None:
        """The least number that the hypotheses put above a term made of parameters."""
        if (value := number(bound)) is not None:
            return value
        lead, c = next(item for item in normal(bound).items() if item[0] != CONSTANT)
        gaps = [slack(each.formula) for each in self._settled_scalars]
        caps = [
            number(bound - fraction(c / normal(gap)[lead]) * gap)
            for gap in gaps
            if c * normal(gap).get(lead, 0) < 0
        ]
        return min((each for each in caps if each is not None), default=None)

    @cached_property
    def short(self) -> dict[object, Short]:
        found = {}
        for feature, bound, known, multiple in self.bounds():
            if self.learner and (cap := self._cap(bound)) is not None:

                def scaled(p: Proof, known: Known = known, multiple: Term = multiple) -> Facts:
                    return known.fact(p) * multiple

                shown = argued(self.learner.rate * norm2(feature) <= cap, scaled, *self._settled_scalars)
                found[key(feature)] = Short(feature, cap, shown)
        return found

    def _length_of(self, update: Update) -> Known | None:
        """μ‖φ‖² ≤ B: from the bound on a trace that φ is a multiple of, or else from those on its parts."""
        whole = normal(self.reduced(update.direction))
        for feature, cap, known in self.short.values() if len(update.parts) > 1 and whole else ():
            if lead := normal(self.reduced(feature)).get(next(iter(whole))):
                c = fraction(next(iter(whole.values())) / lead)
                if normal(self.reduced(c * feature)) == whole:
                    goal = update.rate * norm2(update.direction) <= c**2 * cap
                    return self.reduced.shown(
                        goal, follows(self.reduced(goal), self.reduced.rewritten(known))
                    )
        if any(key(each) not in self.short for _, each in update.parts):
            return None
        parts = [(c, self.short[key(each)]) for c, each in update.parts]
        most = sum(abs(c) for c, _ in parts) * sum(abs(c) * each.cap for c, each in parts)
        pairs = [(u, v) for (_, u), (_, v) in combinations(update.parts, 2)]
        return self._by_lengths(update.rate * norm2(update.direction) <= most, update, pairs)

    def _by_lengths(self, goal: Term, update: Update, pairs: Sequence[Sequence[Term]]) -> Known:
        """The goal, since the features are short and μ‖u ± v‖² ≥ 0 for each pair."""

        def squares(p: Proof) -> Facts:
            return [update.rate * not_negative(u + sign * v).fact(p) for u, v in pairs for sign in (1, -1)]

        features = [*(each for _, each in update.parts), *(each for pair in pairs for each in pair)]
        lengths = [self.short[key(each)].known for each in features if key(each) in self.short]
        return argued(goal, squares, *lengths, *self._settled_scalars)

    def _of_a_step(self, update: Update) -> Iterator[Known]:
        """The descent, then the drift of each prediction. Nothing, unless the features are short."""
        pairs = [pair for atom in scalar_atoms(update.denominator) if len(pair := letters(atom)) == 2]
        if (length := self._length_of(update)) and all(key(v) in self.short for pair in pairs for v in pair):
            step = {"mu": update.rate, "s": update.size, "phi": update.direction, "B": length.right}
            step |= {"old": update.old, "new": update.new}
            positive = [self._by_lengths(update.denominator > 0, update, pairs)] if pairs else []
            moves = update.new == update.old + update.rate * update.size * update.direction
            because = [
                follows(moves, update.known, *positive),
                length,
                *filter(None, [self.signed(update.rate)]),
            ]
            yield cite(descent, because, u=self.comparator, **step)
            for feature, cap, known in self.short.values():
                yield cite(drift, [*because, known], x=feature, L=cap, **step)

    def _at_rest(self, weights: Term) -> Iterator[Known]:
        """What is known of the distance from these weights to the comparator, with no step taken."""
        if self.learner and (sign := self.signed(rate := self.learner.rate)):
            distance = self.distance(weights)
            yield argued(distance >= 0, lambda p: p.sign(distance), sign)
            for feature, cap, known in self.short.values():
                yield cite(reach, [sign, known], mu=rate, u=self._apart(weights), x=feature, L=cap)

    @cached_property
    def _steps(self) -> list[tuple[Update, list[Known]]]:
        self.ready  # noqa: B018
        return [(each, list(self._of_a_step(each))) for each in self.updates]

    @property
    def descents(self) -> list[Known]:
        return [facts[0] for _, facts in self._steps if facts]

    def lemmas(self, terms: Sequence[Term]) -> list[Known]:
        """A fact about an inner product that nothing else mentions says nothing of use, and is left out."""

        def atoms(known: Known) -> set[int]:
            return {a for a in scalar_atoms(self.reduced(slack(known.formula))) if not only_scalars(ATOMS[a])}

        taken = set(map(key, self.steps))
        central = [facts for update, facts in self._steps if facts and key(update.old.args[1]) in taken]
        seen = set().union(*map(scalar_atoms, terms), *(atoms(facts[0]) for facts in central))
        predicted = seen.union(*(scalar_atoms(self.reduced(each.right)) for each in self._predictions))
        found = [each for facts in central for each in facts if atoms(each) <= predicted]
        others = [each for _, facts in self._steps if facts not in central for each in facts]
        is_an_end = self.latest is not None and self.latest.free <= self.setting.variables
        if self.learner and is_an_end:
            lengths = (letters(atom)[0] for atom in sorted(seen) if is_length(atom))
            weights = [each for each in lengths if is_entry(each) and each.args[0] is self.learner.weights]
            others += [known for each in (*weights, zero(VECTOR)) for known in self._at_rest(each)]
        return found + [each for each in others if atoms(each) <= seen]


@lru_cache(maxsize=8)
def typical(setting: Setting, around: int = 0) -> Linear:
    """A step that is far from both ends of the run, with as many on either side of it."""
    t, ranges = setting.t, dict.fromkeys((each.first, each.last) for each in setting.families)
    far = [assumed((first + FAR <= t) & (t + FAR <= last)) for first, last in ranges if last.free]
    situation = Linear(setting, [plus(t, k) for k in range(-around, around + 1)], [], None, t, far)
    situation.ready  # noqa: B018
    return situation
