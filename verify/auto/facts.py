"""The facts that a step may use: its hypotheses, and what is known of the sums and logarithms in it."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Any

from verify.auto.algebra import Algebra
from verify.auto.known import Known, cite, not_negative
from verify.auto.signs import is_strict
from verify.auto.situation import Situation
from verify.auto.terms import applies, is_entry, leaves, scalar_atoms, slack
from verify.language import REAL, VECTOR, Term, ln, norm2
from verify.lemmas.logarithms import logarithm_gains
from verify.lemmas.vectors import cauchy_schwarz
from verify.proof.logic import meaning
from verify.proof.normal import ATOMS, formula
from verify.proof.terms import ProofError, term


def cauchy(u: Term, v: Term) -> Known:
    return cite(cauchy_schwarz, u=u, v=v).so((u @ v) ** 2 <= norm2(u) * norm2(v))


class Library:
    """What bears on some terms, in a situation."""

    def __init__(self, situation: Situation, terms: Sequence[Term]) -> None:
        self.situation, self.terms = situation.ready, terms
        reduced = [situation.reduced(each) for each in terms]
        seen = set().union(*map(self._entries, [*reduced, *(each.formula for each in situation.central)]))
        for known in situation.facts:  # a hypothesis on one sum may speak of another
            if any(each.op == "fold" for each in self._entries(known.formula) & seen):
                seen |= self._entries(known.formula)
        self.hypotheses = [each for each in situation.facts if self._entries(each.formula) <= seen]
        reduced += [situation.reduced(slack(each.formula)) for each in self.hypotheses]
        self.hypotheses += (lemmas := situation.lemmas(reduced))
        reduced += [situation.reduced(slack(each.formula)) for each in lemmas]
        self._atoms = list(dict.fromkeys(atom for each in reduced for atom in scalar_atoms(each)))
        self._logarithms = [ATOMS[atom].args[1] for atom in self._atoms if applies(ATOMS[atom], ln)]

    def _entries(self, node: Term) -> set[Term]:
        if any(each.op == "fold" and each.sort == REAL for each in leaves(node)):
            node = self.situation.reduced(node)  # its last terms may be split off
        return {each for each in self.situation.mentions(node) if is_entry(each) or each.op == "fold"}

    def algebra(self, weights: Sequence[Term] = (), **sharing: Any) -> Algebra:
        weights = [*weights, *self._logarithms]
        self._algebra = Algebra(self.situation, self.hypotheses, self.terms, weights, **sharing)
        self.facts = [*self.hypotheses, *self._of_sums(), *self._of_logarithms()]
        return self._algebra

    def _of_sums(self) -> Iterator[Known]:
        sums = (ATOMS[atom] for atom in self._atoms if ATOMS[atom].op == "fold")
        return filter(None, map(self.situation.signed, sums))

    def _of_logarithms(self) -> Iterator[Known]:
        """The logarithm lies below its tangent at each of the other arguments, and at 1."""
        algebra, positive = self._algebra, {}
        for each in (*self._logarithms, term(1)) if self._logarithms else ():
            if (ratio := algebra.ratio(each)) and is_strict(sign := algebra.signs.of(ratio)) and sign:
                positive[each] = algebra.derived(each > 0, [[sign]])
        for low, high in permutations(positive, 2):
            yield cite(logarithm_gains, [positive[low], positive[high]], low=low, high=high)

    def justify(self, wanted: Term) -> Known:
        """A formula of a certificate: a square, Cauchy-Schwarz, or one of the facts."""
        if meaning(wanted).op == "<=":
            left, right = map(meaning, meaning(wanted).args)
            candidates = []
            if right.op == "power" or (right.op == "matmul" and right.args[0].sort == VECTOR):
                candidates.append(not_negative(right.args[0]))
                for window in self.situation.matrices.windows if right.op == "matmul" else ():
                    candidates += window.squares(right.args[1])
            if left.op == "power" and (inner := meaning(left.args[0])).op == "matmul":
                candidates.append(cauchy(*inner.args))
            for known in (each for each in candidates if formula(each.formula) == formula(wanted)):
                return known.so(wanted)
        for known in (*self.facts, *self.situation.facts):
            if formula(known.formula) == formula(wanted):
                return known.so(wanted)
        raise ProofError(f"{wanted} is neither a square nor a hypothesis of this step")
