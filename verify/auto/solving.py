"""Find the unknowns of a program as rational functions.

One equation is added at a time, and kept if the program stays feasible at every sample. The equations say
that an unknown is zero, which drops a fact or makes a square exact, or that it is a guessed formula.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from verify.auto.errors import Infeasible, NoFormula
from verify.auto.guessing import Vocabulary
from verify.auto.numeric import Instance, Sample, Samples
from verify.auto.program import CONSTANT, Program, Row
from verify.auto.ratios import ONE, Ratio
from verify.auto.sampling import Region
from verify.auto.units import Units

SAMPLES, CHECKS, COPIES = 6, 12, 3
RESTARTS = 6
# How far below zero an eigenvalue may seem to be: after a step of the search, and to begin with.
TOLERANCE, ROUGH = 2e-7, 5e-6


def _draw(
    program: Program, regions: Sequence[Region], random: Any, count: int, spread: float
) -> list[Sample]:
    """Each block in turn chooses the shared coefficients, so that each is in some sample."""
    samples, shared = [], sorted(program.shared)
    turns = [s % len(regions) if s < len(regions) else 0 for s in range(max(count, len(regions) + 2))]
    pools = {
        block: iter(regions[block].scattered(random, turns.count(block), None, spread))
        for block in set(turns)
    }
    for chooser in turns:
        if (first := next(pools[chooser], None)) is not None:
            fixed, sample = np.full(len(first), np.nan), {chooser: first[None]}
            fixed[shared] = first[shared]
            for block, region in enumerate(regions if shared or len(regions) > 1 else ()):
                varies = bool(set(region.positions) - program.shared)
                if len(points := region.scattered(random, COPIES if varies else 1, fixed, spread)):
                    sample[block] = points
            samples.append(sample)
    return samples


class Narrowing:
    """One run of the search, on one set of samples."""

    def __init__(self, program: Program, samples: Samples, wanted: Sequence[int]) -> None:
        self.samples, self.wanted = samples, wanted
        self._order = list(range(len(samples.samples)))
        cones = [each.entries for each in program.cones]
        self._diagonals = [row[i] for entries in cones for i, row in reversed(list(enumerate(entries)))]
        self._floors: dict[int, float] = {}
        if not self._accept(program):
            raise Infeasible
        self._floors = {s: 2 * min(each.margin, 0) - TOLERANCE for s, each in enumerate(self.instances)}

    def _accept(self, program: Program | None) -> bool:
        instances = {}
        for s in self._order if program else ():
            instances[s] = Instance(program, self.samples, s)  # type: ignore[arg-type]
            if instances[s].margin < self._floors.get(s, -ROUGH):
                self._order.sort(key=lambda each: each != s)  # the hardest sample is asked first
                return False
        if program:
            self._vocabularies: dict[int | None, Vocabulary] = {}
            self.program, self.instances = program, [instances[s] for s in sorted(instances)]
        return program is not None

    def _try(self, *rows: Row) -> bool:
        return self._accept(self.program.narrowed(rows))

    @property
    def done(self) -> bool:
        return all(map(self.program.is_known, self.wanted))

    def _open(self, unknowns: Sequence[int]) -> Iterator[int]:
        return (each for each in unknowns if not (self.done or self.program.is_known(each)))

    def _speaking(self, unknown: int) -> list[Instance]:
        return [each for each in self.instances if each.point(unknown) is not None]

    def _estimates(self, unknown: int) -> Any:
        return np.array([each.estimate(unknown) for each in self._speaking(unknown)])

    def _drop(self, unknowns: Sequence[int]) -> None:
        """Make as many zero as can be, the first ones first. Halving finds the few that are needed."""
        unknowns = list(self._open(unknowns))
        if unknowns and not self._try(*({each: ONE} for each in unknowns)) and len(unknowns) > 1:
            self._drop(unknowns[: len(unknowns) // 2])
            self._drop(unknowns[len(unknowns) // 2 :])

    def thin_out(self, dispensable: Sequence[int]) -> None:
        """`dispensable` are the unknowns that had better be zero, in that order."""
        self._drop([each for each in self._open(self._diagonals) if np.all(self._estimates(each) < 1e-5)])
        self._drop(dispensable)
        self._drop(self._diagonals)

    def fill_in(self) -> bool:
        """Whether each wanted unknown was given a formula."""
        shared = [each for each, block in enumerate(self.program.blocks) if block is None]
        cones = [each.entries for each in self.program.cones]
        others = [each for entries in cones for i, row in enumerate(entries) for each in row[i + 1 :]]
        everything = [*shared, *self._diagonals, *others]
        while not self.done:
            if not (self._recognise(everything) or self._choose(everything)):
                return False
        return True

    # Formulas

    def _vocabulary(self, unknown: int) -> Vocabulary:
        """The factors of the program's data, and ratios of its entries, to make an unknown of."""
        program, block = self.program, self.program.blocks[unknown]
        if block not in self._vocabularies:
            shared = block is None
            cones = [cone for cone in program.cones if shared or cone.block == block]
            rows = [
                program.value(each)
                for cone in cones
                for i, row in enumerate(cone.entries)
                for each in row[i:]
            ]
            rows = [{name: each for name, each in row.items() if each.size <= 12} for row in rows]
            data = list(dict.fromkeys(each for row in rows for each in row.values()))
            edges = [
                row[CONSTANT] / each
                for row in rows
                if CONSTANT in row and len(row) <= 3
                for each in row.values()
            ]
            algebras = program.algebras if block is None else [program.algebras[block]]
            counts = Counter(factor for each in 2 * data for factor in each.factors()[1])
            counts.update(
                {f for one in algebras for each in one.signs.hypotheses if each for f in each.factors()[1]}
            )
            factors = [
                Ratio(each)
                for each in sorted(counts, key=lambda each: (len(each) > 1, -counts[each], str(each)))
            ]
            allowed = program.shared if shared else set(algebras[0].signs.region.positions)
            parts = (
                [each for each in part if set() < each.positions <= allowed]
                for part in (factors, dict.fromkeys(edges + data))
            )
            points = np.array([each.point(unknown) for each in self._speaking(unknown)])
            self._vocabularies[block] = Vocabulary(*parts, points, self._units.of)  # type: ignore[call-arg, arg-type]
        return self._vocabularies[block]

    def _fit(self, unknown: int, low: Any, high: Any, radius: int, finest: float) -> bool:
        if not len(low) or not (np.isfinite(low).all() and np.isfinite(high).all()):
            return False
        guesses = self._vocabulary(unknown).formulas(low, high, self._units.wanted(unknown), radius, finest)
        return any(self._try({unknown: ONE, CONSTANT: -each}) for each in islice(guesses, 3))

    @cached_property
    def _units(self) -> Units:
        return Units(self.program)

    def _recognise(self, unknowns: Sequence[int]) -> bool:
        """A tight bound leaves an unknown no choice, so the solver's own value is that of a formula."""
        for unknown in self._open(unknowns):
            values = self._estimates(unknown)
            if np.all(abs(values) < 1e-3) and self._try({unknown: ONE}):
                return True
            if self._fit(unknown, values - 2e-3 * abs(values), values + 2e-3 * abs(values), 3, 64):
                return True
        return False

    def _choose(self, unknowns: Sequence[int]) -> bool:
        """Take the simplest formula that stays within an unknown's range at each sample."""
        ranges = {}
        for radius, finest in ((4, 100), (4, 1e12)):
            for unknown in self._open(unknowns):
                if unknown not in ranges:
                    ranges[unknown] = (
                        np.array([each.range(unknown) for each in self._speaking(unknown)]).reshape(-1, 2).T
                    )
                low, high = ranges[unknown]
                if np.all((low <= 1e-4) & (high >= -1e-4)) and self._try({unknown: ONE}):
                    return True
                if self._fit(unknown, low - 1e-5 * abs(low), high + 1e-5 * abs(high), radius, finest):
                    return True
        return False


def minima(program: Program, unknown: int) -> list[float]:
    """Roughly the least value of a shared unknown, at samples that come near the edges of the region."""
    regions = [each.signs.region for each in program.algebras]
    count = 2 * CHECKS if any(each.positions for each in regions) else 1
    samples, found = Samples(_draw(program, regions, np.random.default_rng(0), count, 1.2)), []
    for instance in (Instance(program, samples, s) for s in range(len(samples.samples))):
        if instance.margin >= -ROUGH:
            found.append(instance.range(unknown)[0])
        elif not instance.too_extreme:
            raise Infeasible
    if not (found and np.isfinite(found).all()):
        raise Infeasible
    return found


def solutions(program: Program, wanted: Sequence[int], dispensable: Sequence[int]) -> Iterator[Program]:
    """Programs in which the wanted unknowns are formulas, and which are feasible at fresh samples too."""
    random, regions = np.random.default_rng(0), [each.signs.region for each in program.algebras]
    samples = _draw(program, regions, random, SAMPLES, 0.7)

    def counterexamples(narrowed: Program) -> list[Sample]:
        fresh = Samples(_draw(program, regions, random, CHECKS, 1.2))
        failing = (
            each
            for s, each in enumerate(fresh.samples)
            if Instance(narrowed, fresh, s).margin < -TOLERANCE
            and not Instance(program, fresh, s).too_extreme
        )
        return list(islice(failing, 2))

    for _ in range(RESTARTS):
        try:
            run = Narrowing(program, drawn := Samples(samples), wanted)
        except Infeasible:  # near the edge of a range, as at β → 1, a weight may be too large for the solver
            moderate = [each for s, each in enumerate(samples) if not Instance(program, drawn, s).too_extreme]
            if not len(samples) / 2 <= len(moderate) < len(samples):
                raise
            samples = moderate
            continue
        run.thin_out(dispensable)
        harder = [] if run.done else counterexamples(run.program)
        if not harder:
            filled = run.fill_in()
            if not (harder := counterexamples(run.program)):
                if not filled:
                    break
                yield run.program
                harder = _draw(program, regions, random, SAMPLES, 1.6)
        samples = [*harder, *samples]
    raise NoFormula
