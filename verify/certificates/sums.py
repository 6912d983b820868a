"""A statement as sums of quadratic forms over the same steps, and the induction that telescopes them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

from tdcore import InputError
from verify.auto.certificate import Induction, Stages, stages
from verify.auto.errors import Undecided
from verify.auto.known import assumed
from verify.auto.linear import parameters_in, typical
from verify.auto.potentials import Horizon
from verify.auto.quadratics import has_degree
from verify.auto.setting import Setting
from verify.auto.terms import offset, only_scalars, plus, slack, summand, until, weighted, written
from verify.language import REAL, Term
from verify.proof.logic import meaning
from verify.proof.normal import ATOMS, key, normal
from verify.tactics.rewriting import fraction, number

Combination = Sequence[tuple[Fraction, Term]]  # of sums


class Unsuitable(InputError):
    """The statement is not of the kind that was asked for."""


class Sums:
    def __init__(self, hypotheses: Sequence[Term], goal: Term) -> None:
        self.setting = Setting([assumed(each) for each in hypotheses], goal)
        if goal.op != "<=" or not (horizon := Horizon.of(self.setting, even_if_fixed=True)):
            raise Unsuitable("the conclusion must end in `left <= right`, with a sum up to T in it")
        self.horizon, self.t, self.step = horizon, horizon.t, typical(self.setting, 1)

    def _settled(self, quantity: Term) -> Term:
        try:
            return self.step.settled(quantity)
        except Undecided as open_case:
            raise Unsuitable(f"it depends on whether {open_case.condition!s:.80}") from None

    def form(self, total: Term) -> Term:
        """The term at t of a sum, at the settings. It is a quadratic form in the sequences."""
        fold, horizon = meaning(total), self.horizon
        body, ends = summand(fold, self.t), [key(horizon.first), key(horizon.last)]
        if body is None or fold.sort != REAL or list(map(key, fold.args[2:])) != ends:
            raise Unsuitable("every sum must be of numbers, and run over the same steps")
        if names := parameters_in(form := self._settled(body)):
            raise Unsuitable(f"fix {names} with --set")
        if not has_degree(form, 2):
            raise Unsuitable(f"each summand must be a quadratic form in the sequences, unlike {body!s:.80}")
        return form

    def split(self, quantity: Term) -> tuple[Combination, Term]:
        """A quantity as a combination of sums with numbers for multiples, and the rest."""
        parts, rest = [], dict(normal(self._settled(quantity)))
        for monomial in [each for each in rest if any(ATOMS[atom].op == "fold" for atom in each[0])]:
            if len(monomial[0]) > 1:
                raise Unsuitable(f"{written({monomial: 1})!s:.80} is not a number times a sum")
            self.form(total := ATOMS[monomial[0][0]])
            parts.append((fraction(rest.pop(monomial)), total))
        return parts, written(rest)

    @cached_property
    def budgets(self) -> dict[Term, tuple[Combination, Term]]:
        """The inequalities that are assumed of the run as a whole, each with its slack split."""
        found = {}
        for known in self.setting.plain:
            if known.kind in ("<=", "<") and not only_scalars(known.formula):
                with suppress(Unsuitable):
                    found[known.formula] = self.split(slack(known.formula))
        return found

    def spent(self, shares: Sequence[Fraction]) -> tuple[Combination, Term]:
        """So much of each budget, split."""
        if len(shares) != len(self.budgets):
            raise InputError("the certificate was made for other hypotheses than this claim has")
        pairs = list(zip(shares, self.budgets.values(), strict=True))
        totals = [(share * c, total) for share, (parts, _) in pairs for c, total in parts]
        return totals, weighted((share, rest) for share, (_, rest) in pairs if number(rest) != 0)

    def at(self, totals: Combination, t: Term) -> Term:
        return weighted((c, summand(meaning(each), t)) for c, each in totals)  # type: ignore[misc]

    @property
    def unused(self) -> list[str]:
        """What the search for a factor had to leave out, and why."""
        step = typical(self.setting)
        if step.learner and not step.short:
            return [
                *step.unused,
                f"The update was not used: no hypothesis puts a number above {step.learner.rate}·‖x‖².",
            ]
        return list(step.unused)

    def stages(self, memory: int, tail: int) -> tuple[Stages, list[Term]]:
        """Those of an induction that leaves out steps at each end, and any hypothesis on T that it needs."""
        first, last = plus(self.horizon.first, memory - 1), plus(self.horizon.last, -tail)
        if (parts := stages(self.setting, self.t, first, last, memory, True)).end.holds(first <= last):
            return parts, []
        long_enough = plus(first, -(offset(last, self.horizon.T) or 0)) <= self.horizon.T
        return stages(self.setting.assuming(long_enough), self.t, first, last, memory, True), [long_enough]

    def telescope(
        self, parts: Stages, memory: int, totals: Combination, Phi: Callable[[Term], Term]
    ) -> Induction:
        """The totals grow by at least as much as the potential does. The step and the end are left empty."""

        def so_far(last: Term) -> Term:
            return weighted((c, until(meaning(each), last)) for c, each in totals)

        t, first = self.t, parts.first
        invariant = so_far(first) + Phi(plus(t, 1)) <= so_far(t) + Phi(plus(first, 1))
        return Induction(t, first, parts.last, invariant, [], [], [], memory, linear=True)
