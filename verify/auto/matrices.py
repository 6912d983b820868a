"""Rewriting with the inverses and determinants of second-order learners.

Inverses at neighbouring steps are written in terms of one of them, by the Sherman-Morrison formula. The
leverage h = v'A⁺v is then one more coefficient, and all that is left is quadratic.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Protocol

from verify.auto.grams import Gram, restated
from verify.auto.known import Known, argued, cite, follows
from verify.auto.lemmas import earlier_inverse, first_determinant, first_inverse, later_inverse
from verify.auto.rewriting import Rewriter
from verify.auto.setting import Setting
from verify.auto.terms import (
    applies,
    k,
    letters,
    nodes,
    offset,
    only_scalars,
    plus,
    scalar_atoms,
    spelled,
    until,
)
from verify.language import MATRIX, I, Term, det, for_all, function, index, n, norm2, pinv
from verify.lemmas.determinants import (
    determinant_step,
    leverages_below_log_determinant,
    log_determinant_bound,
)
from verify.lemmas.gram import (
    b_in_range,
    gram_grows,
    gram_is_definite,
    gram_is_invertible,
    gram_is_semidefinite,
    instance_in_range,
    leverage_between_0_and_1,
)
from verify.lemmas.least_squares import leverage_of_a_short_instance, rank_one_update
from verify.proof import logic
from verify.proof.logic import meaning
from verify.proof.normal import ATOMS, flip, key, normal, spell
from verify.proof.terms import term
from verify.statements.claim import Lemma
from verify.tactics import Proof
from verify.tactics.rewriting import inside
from verify.tactics.script import Facts

DEEPEST = 4  # how many steps back a matrix is recognised
_s = index("s", "a bound")


class Steps(Protocol):
    """What is needed here of a `Situation`, which is built on this."""

    setting: Setting
    anchor: Term | None
    latest: Term | None
    facts: list[Known]
    scalars: list[Known]
    reduced: Rewriter

    def holds(self, wanted: Term) -> Known | None: ...
    def signed(self, quantity: Term) -> Known | None: ...


class Window:
    """One family of matrices at the steps of a situation, the latest first."""

    def __init__(self, situation: Steps, gram: Gram, latest: Term) -> None:
        self.situation, self.gram = situation, gram
        self.definite = situation.signed(gram.a)
        self.steps: list[Term] = []
        for step in (plus(latest, -back) for back in range(DEEPEST)):
            early = situation.anchor is not None and (offset(step, situation.anchor) or 0) < 0
            if self.definite and not early and situation.holds(gram.first - 1 <= step):
                self.steps.append(step)
        self.is_definite = self.definite is not None and self.definite.kind == "<"
        self.matrices = [situation.reduced(gram.at(each)) for each in self.steps]
        self.vectors = [situation.reduced(gram.v(each)) for each in self.steps[:-1]]
        # At the start of the run the matrices are written out, and there is no sum in them.
        self.sum = (
            next(
                (each for each in nodes(self.matrices[0]) if each.op == "fold" and each.sort == MATRIX), None
            )
            if self.steps
            else None
        )

    def _equal(self, written: Term) -> Known:
        """A term is what it is rewritten to."""
        equation = written == self.situation.reduced(written)
        return Known(equation, lambda: logic.tautology(equation, self.situation.reduced.steps(equation)[1]))

    def cite(self, result: Lemma, i: int, *because: Known, of: int | None = None, **values: Term) -> Known:
        """A lemma about the i-th matrix, as it was written."""
        assert self.definite is not None
        using = [self.definite, *self.situation.scalars, *because]
        return self.gram.cite(result, self.steps[i], using, of, **values)

    def _reduced(self, known: Known, i: int) -> Known:
        """With the i-th matrix, the one before it and their vector as they are rewritten."""
        written = [self.gram.at(each) for each in self.steps[i : i + 2]]
        written += [self.gram.v(self.steps[i])] if i < len(self.vectors) else []
        return restated(known, [self._equal(each) for each in written])

    def _step(self, result: Lemma, i: int) -> Known:
        """A lemma on N = M + vv′, for the i-th matrix and the one before it."""
        definite = [self._reduced(self.cite(gram_is_definite, each), each) for each in (i, i + 1)]
        return cite(result, definite, N=self.matrices[i], M=self.matrices[i + 1], v=self.vectors[i])

    def leverage(self, i: int) -> Term:
        return self.vectors[i] @ pinv(self.matrices[i]) @ self.vectors[i]

    def _position(self, matrix: Term, scale: Term | int = 1) -> int | None:
        return next((i for i, each in enumerate(self.matrices) if not normal(matrix - each / scale)), None)

    # Equations

    def inverse(self, node: Term) -> Known | None:
        if not self.is_definite or (i := self._position(node.args[1])) is None:
            return None
        if self.sum is not None:
            return self._step(earlier_inverse, i - 1).parts()[0] if i else None
        if i < len(self.vectors):
            return self._step(later_inverse, i).parts()[0]
        return cite(first_inverse, [self.definite], c=self.gram.a)  # type: ignore[list-item]

    def determinant(self, node: Term) -> Known | None:
        if not self.is_definite or (i := self._position(node.args[1], self.gram.a)) is None:
            return None
        if not normal(self.matrices[i] - self.gram.a * I):
            return cite(first_determinant, [self.definite], c=self.gram.a)  # type: ignore[list-item]
        return (
            self._reduced(self.cite(determinant_step, i - 1), i - 1) if i and self.sum is not None else None
        )

    def _in_range(self, of: int, i: int, j: int) -> Known:
        """The sum of vectors, up to the j-th step, is in the range of the i-th matrix."""
        total = until(self.gram.sums[of][0], self.steps[j])
        known = self.cite(b_in_range, i, of=of, s=plus(self.steps[j], self.gram.shift))
        return restated(self._reduced(known, i), [self._equal(total)])

    @cached_property
    def _singular_steps(self) -> list[list[Known]]:
        """What is left of Sherman-Morrison where A may be singular: its effect on each sum of vectors."""
        found = []
        for of, (total, _) in enumerate(self.gram.sums if self.vectors and not self.is_definite else ()):
            newest = self._reduced(self.cite(instance_in_range, 0).parts()[0], 0)
            ranges = [self._in_range(of, 0, 1), self._in_range(of, 1, 1), newest]
            u = self.situation.reduced(until(total, self.steps[1]))
            values = {"N": self.matrices[0], "M": self.matrices[1], "u": u, "v": self.vectors[0]}
            found.append(cite(rank_one_update, ranges, **values).parts())
        return found

    def product(self, atom: int) -> Known | None:
        """The equation for an inner product that holds A·A⁺, or that a singular step changes."""
        node = ATOMS[atom]
        for shrinks, drop, _ in self._singular_steps:
            if key(shrinks.left) == key(node):
                return shrinks
            if key(drop.left.args[1]) == key(node):
                return follows(node == drop.left.args[0] - drop.right, drop)
        if self.sum is None:
            return None
        N, wanted = self.matrices[0], (key(self.sum), key(pinv(self.matrices[0])))
        for word in (inside(atom)[1], flip(inside(atom)[1])):
            for i in range(1, len(word) - 2):
                if (key(ATOMS[word[i][1]]), key(ATOMS[word[i + 1][1]])) == wanted:
                    left, right = spell(word[:i]), spell(word[i + 2 :])
                    if solves := self._solves(right):
                        new = left @ right
                        if normal(N - self.sum):  # which is aI
                            new -= left @ spelled(N - self.sum) @ pinv(N) @ right
                        return follows(node == new, solves.map(left.__matmul__))
        return None

    def _solves(self, vector: Term) -> Known | None:
        """A·A⁺·vector = vector."""
        if self.is_definite:
            return self._reduced(self.cite(gram_is_invertible, 0).parts()[0], 0).map(lambda z: z @ vector)
        ranges = (self._in_range(of, 0, 0) for of in range(len(self.gram.sums)))
        return next((each for each in ranges if key(each.right) == key(vector)), None)

    # Inequalities

    def signs(self) -> Iterator[Known]:
        """Of the leverages and the determinants."""
        for i in range(len(self.vectors)):
            if self.is_definite:
                yield from self._step(earlier_inverse, i).parts()[1:]
            else:
                yield from self.cite(leverage_between_0_and_1, i).parts()
            for cap in self.situation.facts:
                if key(cap.left) == key(norm2(self.gram.v(self.steps[i]))) and only_scalars(cap.right):
                    yield self.cite(leverage_of_a_short_instance, i, cap, R=cap.right)
        if self.is_definite and self.steps:
            yield self.cite(leverages_below_log_determinant, 0).parts()[0]

    def facts(self) -> Iterator[Known]:
        for _, drop, squared in self._singular_steps:
            yield follows(drop.right == squared.right, drop, squared)
        setting = self.situation.setting
        if (
            self.is_definite
            and self.steps
            and setting.t not in self.steps[0].free
            and n in set(nodes(setting.goal))
        ):
            last, shift = self.steps[0], self.gram.shift
            for family in setting.families:
                cap = meaning(family.formula(k))
                if (
                    cap.op == "<="
                    and key(cap.args[0]) == key(norm2(self.gram.v(k)))
                    and k not in cap.args[1].free
                ):
                    each = function(k, cap)(_s - shift)

                    def renumbered(p: Proof, source: Known = family.source, each: Term = each) -> Facts:
                        return p.for_all(_s, 1, last + shift)(
                            lambda: p.have(each, source.fact(p)(_s - shift))
                        )

                    if self.situation.holds((family.first <= self.gram.first) & (last <= family.last)):
                        short = argued(
                            for_all(_s, 1, last + shift, each), renumbered, *self.situation.scalars
                        )
                        yield self.cite(log_determinant_bound, 0, short, R=cap.args[1])

    @property
    def norms(self) -> list[Term]:
        """The latest matrix, and its part above aI. Both are semidefinite."""
        return [latest := self.gram.at(self.steps[0]), latest - self.gram.a * I]

    def squares(self, vector: Term) -> list[Known]:
        """That the vector's length in each of `norms` is not negative."""
        grows = self.cite(gram_grows, 0, s=term(0)).at(vector)
        whole = self.cite(gram_is_semidefinite, 0).parts()[1].at(vector)
        return [whole, follows(vector @ self.norms[1] @ vector >= 0, grows)]

    def measured(self, atoms: Sequence[int]) -> list[Term]:
        """What may be squared in the norm of A: the vectors beside A, and A⁺ times those beside A⁺."""
        found, inverse = [], pinv(self.matrices[0])
        for word in (letters(atom) for atom in atoms):
            if len(word) == 3 and self.sum is not None and key(word[1]) == key(self.sum):
                found += [word[0], word[2]]
            elif len(word) == 3 and key(word[1]) == key(inverse):
                found += [pinv(self.gram.at(self.steps[0])) @ each for each in (word[0], word[2])]
        return found


class Matrices:
    """The windows of all the families of a statement."""

    def __init__(self, situation: Steps) -> None:
        self.situation = situation

    @cached_property
    def windows(self) -> list[Window]:
        situation = self.situation
        self.windows: list[Window] = []  # a window rewrites its own terms as it is made
        found = [
            Window(situation, each, situation.latest)
            for each in situation.setting.grams
            if situation.latest is not None
        ]
        return [each for each in found if each.steps]

    def rule(self, node: Term) -> Known | None:
        if applies(node, pinv) or applies(node, det):
            found = (
                each.inverse(node) if applies(node, pinv) else each.determinant(node) for each in self.windows
            )
            return next((each for each in found if each and key(each.right) != key(node)), None)
        if node.op != "matmul" or node.sort != "real" or not self.situation.setting.grams:
            return None
        long = [atom for atom in scalar_atoms(node) if len(letters(atom)) > 2]
        for atom, equation in ((atom, each.product(atom)) for atom in long for each in self.windows):
            if equation:
                return equation if key(node) == key(ATOMS[atom]) else follows(node == spelled(node))
        return None

    def coefficients(self) -> list[Term]:
        """The leverages and the determinants."""
        found = [each.leverage(i) for each in self.windows for i in range(len(each.vectors))]
        return found + [det(each.matrices[0] / each.gram.a) for each in self.windows if each.is_definite]

    def signs(self) -> list[Known]:
        return [known for each in self.windows for known in each.signs()]

    def facts(self) -> list[Known]:
        return [known for each in self.windows for known in each.facts()]
