"""Bogus proofs, each of which the checker must reject."""

import ast
from fractions import Fraction
from pathlib import Path

import pytest

import verify.proof
from verify.language import (
    INT,
    REAL,
    I,
    all_of,
    for_all,
    for_any,
    function,
    implies,
    integer,
    matrix,
    n,
    outer,
    pinv,
    real,
    substitute,
    sum_of,
    symbol,
    trace,
    vector,
)
from verify.proof import logic
from verify.proof.acceptance import Support, accept, closed, established
from verify.proof.normal import key
from verify.proof.terms import ProofError, make, term, variable
from verify.proving import attempt
from verify.statements.claim import Claim
from verify.verdict import check

p, q, t, s, T = real("p"), real("q"), integer("t"), integer("s"), integer("T")
u, v, M, N = vector("u"), vector("v"), matrix("M"), matrix("N")
ONE = Fraction(1)


def accepted(given, then, proof=lambda _: []):
    return attempt(Claim("test", given=given, then=then, proof=proof)).support is not None


def test_a_denominator_must_be_shown_not_to_be_zero():
    assert accepted([p > 0], p / p == 1)
    assert not accepted([p >= 0], p / p == 1)
    assert not accepted([], (p**2 - q**2) / (p - q) == p + q)
    # The checker itself asks for it, whatever the tactics do.
    conditional = logic.certificate(p / p == 1, [])
    with pytest.raises(ProofError):
        logic.tautology(p / p == 1, [conditional])


def test_a_denominator_inside_another_is_not_forgotten():
    assert accepted([p > 0], 1 / (1 / p) == p)
    with pytest.raises(ProofError):
        logic.tautology(1 / (1 / p) == p, [logic.certificate(1 / (1 / p) == p, [])])


def test_induction_needs_its_base_case():
    def by_induction(shift):
        def proof(script):
            return script.induction(t, 0, T, sum_of(s, 1, t, 1) == t + shift)(lambda _: [])(T)

        return accepted([T >= 0], sum_of(s, 1, T, 1) == T + shift, proof)

    assert by_induction(0)
    assert not by_induction(1)
    rule = logic.induction(function(t, t < t), term(0), T)
    with pytest.raises(ProofError):  # the step holds, since its premise is false
        logic.tautology(for_all(t, 0, T, t < t), [rule])


def test_induction_is_over_integers_only():
    with pytest.raises(ProofError):
        logic.induction(function(p, p >= 0), term(0), T)
    with pytest.raises(ProofError):
        logic.integer_gap(p, T)
    with pytest.raises(ProofError):
        logic.instance(for_any(t, (t <= 0) | (t >= 1)), term(Fraction(1, 2)))


def test_a_circle_of_citations_proves_nothing():
    first = Claim("test.first", then=p**4 >= 0, proof=lambda script: script.use(second))
    second = Claim("test.second", then=2 * p**4 >= 0, proof=lambda script: script.use(first))
    itself = Claim("test.itself", then=3 * p**4 >= 0, proof=lambda script: script.use(itself))
    assert [each.verdict for each in check(first, second, itself)] == ["undecided"] * 3
    graph = {
        "a": Support((), ("b",)),
        "b": Support((), ("a",)),
        "c": Support((), ()),
        "d": Support((), ("c",)),
    }
    assert established(graph) == {"c", "d"}


def test_a_hypothesis_must_be_discharged():
    assert not accepted([], p >= 0, lambda script: script.fact(logic.assume(p >= 0)))
    assert not accepted([], p >= 0, lambda script: script.fact(logic.assume(closed(p >= 0)))(p))
    cited = Claim("test.cited", given=p >= 1, then=p >= 0, proof=lambda _: [])
    assert accepted([q >= 2], q >= 0, lambda script: script.use(cited, p=q))
    assert not accepted([], q >= 0, lambda script: script.use(cited, p=q))


def test_a_variable_in_a_hypothesis_cannot_be_generalised():
    with pytest.raises(ProofError):
        logic.generalize(p, logic.assume(p >= 0))


def test_contradictory_hypotheses_never_give_proved():
    absurd = Claim("test.absurd", given=[p > 1, p < 0], then=p == 7, proof=lambda _: [])
    assert check(absurd)[0].verdict == "undecided"


def test_a_pseudoinverse_is_not_an_inverse():
    def penrose(script):
        return script.rule("penrose", M=outer(u, u))

    assert accepted([], outer(u, u) @ pinv(outer(u, u)) @ outer(u, u) == outer(u, u), penrose)
    assert not accepted([u @ u > 0], pinv(outer(u, u)) @ outer(u, u) == I, penrose)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (M @ N, N @ M),
        (M, M.T),
        (pinv(M), pinv(M).T),
        (u @ M @ v, v @ M @ u),
        (outer(u, v), outer(v, u)),
        (trace(M @ N), trace(M) * trace(N)),
        (trace(M @ M.T), trace(M @ M)),
        (trace(I), term(1)),
        (sum_of(t, 1, T, outer(u, t * v)), sum_of(t, 1, T, outer(u, t * v)).T),
        (sum_of(t, T, 1, t), -sum_of(t, 1, T, t)),
        (sum_of(t, 1, T, t), sum_of(s, 1, T, t)),
    ],
)
def test_different_things_have_different_normal_forms(left, right):
    assert key(left) != key(right)


def test_substitution_captures_no_index():
    assert key(substitute(sum_of(t, 1, T, t * s), {s: t})) == key(sum_of(s, 1, T, s * t))
    assert key(for_all(t, 1, t, t > 0)) == key(for_all(s, 1, t, s > 0))


def test_the_name_that_normal_forms_bind_cannot_be_captured():
    reserved, f = variable("bound", INT), symbol("f", (INT, REAL))
    assert key(for_any(t, f[reserved] >= 0)) != key(for_any(t, f[t] >= 0))


@pytest.mark.parametrize(
    ("goal", "parts"),
    [
        (p <= 0, [(-ONE, [p >= 0])]),  # a negative weight
        (p > 0, [(ONE, [p >= 0])]),  # strict from weak
        (p * q > 0, [(ONE, [p > 0, q >= 0])]),
        (term(0) == p, [(ONE, [p >= 0])]),  # an equation from an inequality
        (term(0) < 0, []),
        (term(0) < 0, [(Fraction(0), [])]),
        (p >= 0, [(1.0, [p >= 0])]),  # a float
        (p >= 0, [(ONE, [p >= 1])]),  # the wrong identity
        (term(0) <= 1, [(ONE, [0 * I == I])]),  # a matrix for a number
        (p >= 0, [(ONE, [~(p >= 0)])]),
    ],
)
def test_a_bad_certificate_is_rejected(goal, parts):
    with pytest.raises(ProofError):
        logic.certificate(goal, parts)


def test_only_the_rules_make_theorems():
    class Forged:
        hypotheses, conclusion = frozenset(), term(1) < 0

    with pytest.raises(ProofError):
        logic.Theorem(frozenset(), term(1) < 0)
    with pytest.raises(ProofError):
        accept(term(1) < 0, Forged(), {})
    with pytest.raises(ProofError):
        (p >= 0).op = "<"


def test_the_theorem_must_be_the_claims_own_statement():
    theorem = logic.generalize(p, logic.square(p))
    assert accept(closed(p**2 >= 0), theorem, {}) == Support((), ())
    with pytest.raises(ProofError):
        accept(closed(p**2 > 0), theorem, {})


def test_only_a_disproof_may_fix_the_dimension():
    one = logic.assume(n == 1)
    assert accept(n == 1, one, {}, dimension=1) == Support((), ())
    with pytest.raises(ProofError):
        accept(n == 1, one, {})
    with pytest.raises(ProofError):
        accept(n == 0, logic.assume(n == 0), {}, dimension=0)


@pytest.mark.parametrize(
    "build",
    [lambda: p + 0.5, lambda: u + p, lambda: u * v, lambda: u <= v, lambda: 0 <= p < 1, lambda: p**-1,
     lambda: make("if", p, 1, 2), lambda: all_of(p), lambda: implies(p > 0, q), lambda: pinv(u)],
)  # fmt: skip
def test_an_ill_formed_term_is_refused(build):
    with pytest.raises(ProofError):
        build()


def test_the_checker_imports_nothing_else_of_the_project():
    for file in Path(verify.proof.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert node.level == 1 or not node.module.startswith(("verify", "tdcore")), file
                assert node.level <= 1, file
            elif isinstance(node, ast.Import):
                assert not any(each.name.startswith(("verify", "tdcore")) for each in node.names), file
