"""Section 5: the TLS algorithm."""

from verify.vocabulary.fw import *

from tdcore import TLSTable2
from verify.claims.fw.section_2 import eq_2_1

j = integer("j")
STREAM = {"gamma": "1/2", "x": [[1, 2], [2, 4], [1, 0], [1, "1/2"]], "r": ["1/2", "2/3", "1/6", 1]}


def _splits(later: Term) -> Term:
    return y[s] == sum_of(k, s, later - 1, power(gamma, k - s) * r[k]) + power(gamma, later - s) * y[later]


def _outcome_splits(p: Proof) -> Fact:
    return p.for_all(s, 1, T + 1)(lambda: p.induction(t, s, T + 1, _splits(t))(lambda _: p.at(t - 1)))


eq_5_3 = Claim(
    "fw.eq-5.3",
    "An outcome splits at any later trial",
    about=discounted,
    given=setting,
    then=for_all(s, 1, T + 1, for_all(t, s, T + 1, _splits(t))),
    proof=_outcome_splits,
    examples=[{"gamma": "1/2", "r": STREAM["r"]}],
)


_before = pinv(A[t - 1])
_corrected = _before - outer(_before @ x[t], _before @ x[t]) / (1 + x[t] @ _before @ x[t])


@lemma([a > 0, t >= 1], _corrected == pinv(A[t]), title="The next inverse of A, by (2.5)")
def next_inverse(p: Proof) -> Fact:
    return p.use(eq_2_1, A=A[t - 1], x=x[t], because=p.use(gram_is_definite, t=t - 1))


def same_predictions(p: Proof, loop: Run) -> Fact:
    """The loop of Tables 2 and 4 keeps the inverse of A, and b̃."""
    corrected = p.for_all(t, 1, T)(lambda: p.use(next_inverse))
    first = p.use(gram_is_invertible, t=0)[0] * (1 / a)
    inverse = keeps(p, loop.step.A_inv, loop.state.A_inv[t] == _before, corrected, base=first)
    return predicts(p, loop, inverse, corrected, keeps_b_tilde(p, loop))


table_1 = for_all(t, 1, T, y_hat[t] == clip(unclipped_prediction(t), Y))
_loop = runs(TLSTable2, a=a, Y=Y)
table_2 = Claim(
    "fw.table-2",
    "Table 2 makes the predictions of Table 1",
    about=_loop,
    given=[*setting, a > 0, Y >= 0],
    then=table_1,
    proof=lambda p: same_predictions(p, _loop),
    reading="In exact arithmetic. In float64 Table 2 can lose every digit.",
    examples=[{**STREAM, "a": "1/2", "Y": 1}],
)
