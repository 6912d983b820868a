"""A claim at some settings, and the claims that certificates for it prove."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property

from verify.auto.potentials import outermost_folds
from verify.auto.quadratics import Forms, is_square, relations
from verify.auto.terms import plus, scalar_atoms, slack
from verify.certificates.sums import Sums, Unsuitable
from verify.language import REAL, Term, name_of, substitute
from verify.proof.logic import meaning
from verify.proof.normal import formula
from verify.statements.claim import Claim, Script, Values
from verify.support.settings import check_names
from verify.tactics.rewriting import number
from verify.tactics.script import conjuncts

SHORT = Fraction(1, 100_000)  # what μ‖x‖² is held below, where the claim leaves its bound open


def pinned(hypotheses: Sequence[Term]) -> dict[Term, Fraction]:
    """The parameters that hypotheses such as `gamma == 1/2` fix."""
    equations = (part.args for each in hypotheses for part in conjuncts(each) if part.op == "==")
    return {
        variable: value
        for sides in equations
        for variable, other in (sides, sides[::-1])
        if variable.op == "variable" and variable.sort == REAL and (value := number(other)) is not None
    }


class Question:
    def __init__(self, claim: Claim, settings: Mapping[str, Fraction]) -> None:
        self.claim, self.goal = claim, claim.checkable[-1]
        self.parameters = {name_of(each): each for each in claim.inputs if each.sort == REAL}
        check_names(settings, self.parameters)
        self.values = pinned(claim.given) | {self.parameters[name]: value for name, value in settings.items()}
        given = [part for each in claim.given for part in conjuncts(each)]
        self.broken = [each for each in given if formula(self.fix(each)) is False]
        self.given = [each for each in given if each not in set(self.broken)]
        self.follows = [each for model in claim.models for each in model.follows]

    @property
    def settings(self) -> dict[str, Fraction]:
        return {name_of(each): value for each, value in self.values.items()}

    def fix(self, node: Term) -> Term:
        return substitute(node, self.values)

    @property
    def as_written(self) -> list[Term]:
        """The claim's `given`, after each setting that is not among them."""
        stated = pinned(self.claim.given)
        return [
            *(v == value for v, value in self.values.items() if stated.get(v) != value),
            *self.claim.given,
        ]

    def hypotheses(self, given: Sequence[Term]) -> list[Term]:
        return [*given, *self.follows]

    @property
    def words(self) -> list[Term]:
        """The formulas whose names a certificate is written in."""
        return [self.goal, *self.hypotheses(self.as_written)]

    def claiming(
        self, given: Sequence[Term], goal: Term, proof: Script | None = None, examples: Sequence[Values] = ()
    ) -> Claim:
        """Another statement about the claim's models."""
        claim = self.claim
        inputs = set(Claim(claim.id, about=claim.about, given=given, then=goal).inputs)
        known = {"n", *map(name_of, inputs)}
        return Claim(
            f"{claim.id}.certified",
            about=claim.about,
            given=given,
            then=goal,
            proof=proof,
            examples=[{k: v for k, v in each.items() if k in known} for each in (*examples, *claim.examples)],
            draw={each: rule for each, rule in claim.draw.items() if each in inputs - self.values.keys()},
            origin=claim.origin,
        )

    # The smallest factor

    @cached_property
    def _whole(self) -> Sums:
        """The statement, without any hypothesis that the settings break."""
        return Sums(
            self.hypotheses([*(v == value for v, value in self.values.items()), *self.given]), self.goal
        )

    @property
    def has_open_factors(self) -> bool:
        """Whether a parameter that is not fixed multiplies a sum."""
        try:
            self._whole.split(slack(self.goal))
        except Unsuitable:
            return True
        return False

    @cached_property
    def sums(self) -> list[Term]:
        """The sum on the left, the main term, and the other sums that the main term does not bound."""
        t, step = self._whole.t, self._whole.step
        totals: dict[Term, Term] = {}
        for each in outermost_folds(self.goal):
            totals.setdefault(meaning(each), each)
        forms = {each: self._whole.form(each) for each in totals.values()}
        left, *rest = forms or [self.goal]
        squares = [each for each in rest if is_square(forms[each])]
        if not (squares and outermost_folds(self.goal.args[0]) and is_square(forms[left])):
            raise Unsuitable("a factor is sought between two sums of squares, one on each side")
        main = min(
            squares, key=lambda each: set(scalar_atoms(forms[each])).isdisjoint(scalar_atoms(forms[left]))
        )
        nearby = Forms([step.reduced(substitute(forms[main], {t: plus(t, k)})) for k in (-1, 0, 1)]).seen()
        seen = {each: Forms([step.reduced(forms[each])]).seen() for each in rest}
        return [left, main, *(k for k, own in seen.items() if len(relations(step, own, nearby)) < len(own))]

    @cached_property
    def for_a_factor(self) -> list[Term]:
        """The settings and hypotheses that still bear on something, and short steps if need be."""
        needs = [each for model in self.claim.models for each in model.needs]
        about_data = [each for each in self.given if any(v.sort != REAL for v in each.free)]
        used = frozenset().union(*(each.free for each in (*self.sums, *self.follows, *needs, *about_data)))
        given = [each for each in self.given if each.free & used and formula(self.fix(each)) is not True]
        bounds = [bound for _, bound, *_ in self._whole.step.bounds() if bound.free]
        short = {formula(bound <= SHORT): bound <= SHORT for bound in bounds}
        used = used.union(*(each.free for each in given))
        return [*(v == value for v, value in self.values.items() if v in used), *given, *short.values()]

    @cached_property
    def compared(self) -> Claim:
        """The sums under those hypotheses: what a cycle is a case of."""
        then = self.sums[0] <= sum(self.sums[2:], self.sums[1])
        return Claim(self.claim.id, about=self.claim.about, given=self.for_a_factor, then=then)

    @cached_property
    def reading(self) -> Sums:
        return Sums(self.compared.hypotheses, self.compared.then[0])
