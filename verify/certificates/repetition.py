"""One exact run, lengthened by N more periods in its middle, and proofs about it for every N at once.

The longer run is a table look-up: its entry at t is the short run's entry at place(t). The place is t itself
before the stretch that repeats, goes round one period inside it, and is t − N·period after it. So a step of
the longer run is one of finitely many kinds, and each kind is checked by putting numbers in. The checker
trusts nothing here.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from tdcore import FRACTION
from verify.evaluation import Evaluator
from verify.language import Term, all_of, cases, floor, for_any, function, implies, index, integer, name_of
from verify.proof import logic
from verify.proof.terms import ProofError, make, term
from verify.statements.claim import Lemma
from verify.tactics import Fact, Proof
from verify.tactics.rewriting import number

Table = Mapping[int, Term]  # a sequence's entries in the short run, as constant terms
N = index("N", "a cycle")
t = index("t", "a cycle")


def parts_of(node: Term, wanted: Callable[[Term], bool]) -> Iterator[Term]:
    """The outermost parts that are wanted, but for those under a quantifier or inside a sum."""
    if wanted(node):
        yield node
    elif node.op != "lambda":
        for arg in node.args[:1] if node.op == "named" else node.args:
            yield from parts_of(arg, wanted)


def _branches_taken(p: Proof, node: Term) -> Term:
    """The term with each `cases` replaced by the branch that holds in this scope."""
    if node.op == "if":
        try:
            p.show(node.args[0], [])
        except ProofError:
            return _branches_taken(p, node.args[2])
        return _branches_taken(p, node.args[1])
    return make(node.op, *(_branches_taken(p, arg) for arg in node.args), data=node.data)


def _has_denominator(node: Term) -> bool:
    return node.op == "divide" and number(node.args[1]) is None


class Repetition:
    """The sequences `tables`, in n dimensions, whose entries at `stretch` repeat with the period."""

    def __init__(self, tables: Mapping[Term, Table], n: int, period: int, stretch: range) -> None:
        self.tables, self.n, self.period, self.stretch = tables, n, period, stretch
        self.added = period * N
        self._looked_up: dict[tuple[Term, int], Fact] = {}
        self.definitions = {each: for_any(t, each[t] == self.lengthened(each)(t)) for each in tables}

        time, phase, laps = integer("time"), integer("phase"), integer("laps")
        inside = [stretch.start <= time, time < stretch.stop + self.added]
        in_phase = [time == phase + period * laps, stretch.start <= phase, phase < stretch.start + period]

        def goes_round(p: Proof) -> Fact:
            done, bounds = self.laps(time), self._floor(p, time)
            return p.have(done == laps, p.have(done < laps + 1, bounds), p.have(laps < done + 1, bounds))

        self._goes_round = Lemma("a phase", [*inside, *in_phase], self.place(time) == phase, goes_round)

    def laps(self, time: Term) -> Term:
        return floor((time - self.stretch.start) / self.period)

    def _floor(self, p: Proof, time: Term) -> Fact:
        return p.rule("floor", p=(time - self.stretch.start) / self.period)

    def place(self, time: Term) -> Term:
        inside = time - self.period * self.laps(time)
        after = cases(time < self.stretch.stop + self.added, inside, time - self.added)
        return cases(time < self.stretch.start, time, after)

    def _places(self, sequence: Term) -> list[int]:
        later_laps = range(self.stretch.start + self.period, self.stretch.stop)
        return [k for k in sorted(self.tables[sequence]) if k not in later_laps]

    def _table(self, sequence: Term, place: Term) -> Term:
        def among(keys: list[int]) -> Term:
            if len(keys) == 1:
                return self.tables[sequence][keys[0]]
            half = len(keys) // 2
            return cases(place < keys[half], among(keys[:half]), among(keys[half:]))

        return among(self._places(sequence))

    def lengthened(self, sequence: Term) -> Term:
        return function(t, self._table(sequence, self.place(t)))

    def cite(self, p: Proof, lemma: Lemma) -> Fact:
        """A lemma that assumes the `definitions`, with the longer run put in for its sequences."""
        sequences: dict[str, Any] = {name_of(each): self.lengthened(each) for each in self.tables}
        return p.use(lemma, **sequences)

    def entries_in(self, formula: Term) -> list[Term]:
        found = parts_of(formula, lambda node: node.op == "apply" and node.args[0] in self.tables)
        return list(dict.fromkeys(found))

    def _placed(self, p: Proof, time: Term, now: Term | None) -> tuple[int, Fact]:
        """The place of a time, and the fact that says so. In this scope, t equals `now`."""
        known = time if now is None else function(t, time)(now)
        for laps in (term(0), N, self.laps(t)):
            if (k := number(known - self.period * laps)) is not None:
                break
        else:
            raise ProofError(f"the index {time} is not a fixed distance from t or from an end")
        if (laps is term(0) and k < self.stretch.start) or (laps is N and k >= self.stretch.stop):
            return int(k), p.have(self.place(time) == k)
        more, phase = divmod(int(k) - self.stretch.start, self.period)
        phase += self.stretch.start
        return phase, p.use(self._goes_round, time=time, phase=phase, laps=laps + more)

    def values(self, p: Proof, entries: Sequence[Term], now: Term | None = None) -> dict[Term, Fact]:
        """For each entry, the equation that gives its value."""
        places = {time: self._placed(p, time, now) for time in {each.args[1]: None for each in entries}}
        found = {}
        for entry in entries:
            (sequence, time), (k, placed) = entry.args, places[entry.args[1]]
            if (sequence, k) not in self._looked_up:
                first, *later = self._places(sequence)  # beyond its ends, a table has its nearest entry
                nearest = self.tables[sequence][max((each for each in later if each <= k), default=first)]
                self._looked_up[sequence, k] = Proof().have(self._table(sequence, term(k)) == nearest)
            defined = p.given(self.definitions[sequence])(time)
            found[entry] = defined.rewrite(placed, self._looked_up[sequence, k])
        return found

    def by_numbers(self, p: Proof, goal: Term, equations: Sequence[Fact], *reasons: Fact) -> Fact:
        """Put the equations' right sides into the goal first: `have` multiplies out before it substitutes."""
        denied = p.fact(logic.assume(~goal)).rewrite(equations)
        for each in dict.fromkeys(parts_of(denied.formula, _has_denominator)):
            if not (below := _branches_taken(p, each.args[1])).free:
                denied = denied.rewrite(p.have(each.args[1] == Evaluator({}, self.n, FRACTION)(below)))
        shown = p.show(denied.formula.args[0], reasons)
        absurd = logic.discharge(~goal, logic.tautology(goal, [denied.theorem, shown]))
        return p.fact(logic.tautology(goal, [absurd]))

    def at_each_step(self, p: Proof, formulas: Sequence[Term]) -> list[Fact]:
        """Prove formulas that are `for_all` over the run, but for a fixed number of steps at its ends."""
        steps = [(each.args[2], each.args[3], each.args[1](t)) for each in formulas]
        goals = [implies((first <= t) & (t <= last), formula) for first, last, formula in steps]
        entries = self.entries_in(all_of(*goals))
        reach = max(abs(int(number(each.args[1] - t) or 0)) for each in entries) + 1
        firsts, lasts = [number(each[0]) for each in steps], [number(each[1] - self.added) for each in steps]
        if None in (*firsts, *lasts):
            raise ProofError("a hypothesis or a sum does not range over the whole run")
        start, stop = self.stretch.start + reach, self.stretch.stop - reach
        middle = (start <= t) & (t < stop + self.added)
        early = [term(k) for k in range(int(min(firsts)), start)]
        late = [k + self.added for k in range(stop, int(max(lasts)) + 1)]
        phases = [self.stretch.start + k + self.period * self.laps(t) for k in range(self.period)]

        def of_one_kind(now: Term) -> list[Fact]:
            known = self.values(p, entries, now)
            return [self.by_numbers(p, g, [known[each] for each in self.entries_in(g)]) for g in goals]

        kinds = {t == now: now for now in (*early, *late)} | {middle & (t == now): now for now in phases}
        shown = [p.assuming(kind)(partial(of_one_kind, now)).theorem for kind, now in kinds.items()]
        within = (min(firsts) <= t) & (t <= max(lasts) + self.added)
        some_kind = p.have(implies(within, ~all_of(*(~kind for kind in kinds))), self._floor(p, t))
        results = []
        for goal in goals:
            covered = p.have(implies(goal.args[0], within))
            theorem = logic.tautology(goal, [covered.theorem, some_kind.theorem, *shown])
            results.append(p.fact(logic.generalize(t, theorem)))
        return results
