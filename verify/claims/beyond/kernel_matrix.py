"""The bound for kernel TLS in terms of the kernel matrix, in which the dimension does not appear."""

from typing import Any

import numpy as np

from verify.vocabulary.fw import *

import tdcore
from tdcore.linalg.kernels import rbf
from verify.claims.beyond.kernel_tls import kernel_tls
from verify.claims.fw.section_5 import STREAM
from verify.claims.fw.section_6 import constant

i, j = integer("i"), integer("j")
# Row s is x[s]. Every matrix is n by n, so the rows after the t-th are zero, and T ≤ n.
rows = define("Φ[#1]", t, sum_of(s, 1, t, outer(unit(s), x[s])), r"\Phi_{#1}")
kernel_matrix = define("K[#1]", t, rows[t] @ rows[t].T, "K_{#1}")

Phi, P, e, v = matrix("Phi"), matrix("P"), vector("e"), vector("v")
_gram, _grown = a * I + Phi.T @ Phi, Phi + outer(e, v)


@lemma(
    [a > 0, _gram @ P == I, P @ _gram == I, Phi.T @ e == 0 * e, e @ e == 1],
    det(I + _grown @ _grown.T / a) == det(I + Phi @ Phi.T / a) * (1 + v @ P @ v),
    title="The determinant with one more row",
)
def one_more_row(p: Proof) -> Facts:
    """The kernel matrix gains a column and then a row, which are two changes of rank one."""
    old, inverse, column = I + Phi @ Phi.T / a, I - Phi @ P @ Phi.T, Phi @ v / a
    solves = p.have(Phi.T @ Phi @ P == I - a * P)
    inverts = p.have(old @ inverse == I, solves.map(lambda z: Phi @ z @ Phi.T / a))
    first = p.rule("determinant-lemma", M=old, N=inverse, u=column, v=e)[1].since(inverts)
    half, half_inverse = old + outer(column, e), inverse - outer(inverse @ column, e)
    row = column + norm2(v) / a * e
    second = p.rule("determinant-lemma", M=half, N=half_inverse, u=e, v=row)[1].since(solves, inverts)
    same = p.have(I + _grown @ _grown.T / a == half + outer(e, row)).map(det)
    gain = p.have(row @ half_inverse @ e == v @ P @ v, solves, p.have(P @ Phi.T @ Phi == I - a * P))
    return [same, second.rewrite(gain, p.have(det(half) == det(old), first))]


@lemma(
    [a > 0, T >= 0, n >= T],
    det(I + kernel_matrix[T] / a) == det(A[T] / a),
    title="Sylvester's determinant identity",
)
def sylvester(p: Proof) -> Fact:
    def new_row() -> Facts:
        return [p.induct(i, 0, j - 1, rows[i].T @ unit(j) == 0 * unit(j)), p.have(unit(j) @ unit(j) == 1)]

    grams = p.induction(j, 0, T, a * I + rows[j].T @ rows[j] == A[j])(lambda _: new_row())
    base = p.have(I + kernel_matrix[0] / a == A[0] / a, p.have(a / a == 1) * I).map(det)

    @p.induction(j, 0, T, det(I + kernel_matrix[j] / a) == det(A[j] / a), base=base)
    def so_far(before: Fact) -> Facts:
        earlier, inverts = pinv(A[j - 1]), p.note(p.use(gram_is_invertible, t=j - 1))
        sides = [grams(j - 1).map(side) for side in (lambda z: z @ earlier, lambda z: earlier @ z)]
        theirs = p.use(one_more_row, [new_row(), sides], Phi=rows[j - 1], P=earlier, e=unit(j), v=x[j])
        unfolded = p.have(rows[j - 1] + outer(unit(j), x[j]) == rows[j]).map(lambda z: det(I + z @ z.T / a))
        scaled = p.have((A[j - 1] / a) @ (a * earlier) == I, inverts[0] * (a / a))
        ours = p.rule("determinant-lemma", M=A[j - 1] / a, N=a * earlier, u=x[j] / a, v=x[j])[1].since(scaled)
        return [theirs.rewrite(before), unfolded, ours]

    return so_far(T)


def _in_the_kernel_matrix(p: Proof) -> Facts:
    same = p.use(sylvester).flipped
    return [p.use(leverages_below_log_determinant)[1].rewrite(same), p.use(kernel_tls)[0].rewrite(same)]


_capacity = ln(det(I + kernel_matrix[T] / a))
in_the_kernel_matrix = Claim(
    "beyond.kernel-tls.matrix",
    "The bound for kernel TLS in terms of ln det(I + K/a), with the linear kernel only",
    about=kernel_tls.about,
    given=[*kernel_tls.given, n >= T],
    then=[total_leverage <= _capacity, relative_loss <= Y**2 * constant * _capacity],
    proof=_in_the_kernel_matrix,
    reading="Not in the papers. K has x[s]·x[t] in row s and column t. It is padded with zeros to n by n, so "
    "T ≤ n is assumed. Padding the instances with zeros meets that, and changes neither side.",
    examples=[
        {"gamma": "1/2", "a": "1/2", "Y": 2, "x": [[1, 2, 0], [2, 1, 1], [1, 2, 0]], "r": [1, -1, "1/2"]}
    ],
)

bandwidth = real("bandwidth")
volume, best_in_the_space = real("det(I + K/a)", r"\det(I + K/a)"), real("best_kernel_loss", r"L^{*}_{K}")


def _hindsight(value: Evaluator) -> list[Any]:
    """By elimination on aI + K. The least of Σ(y − f(x))² + a‖f‖² is a·y′(aI + K)⁻¹y."""
    instances, left, penalty = value(x).entries, value(y).entries[: value(T)], value.real(a)
    system = np.array([[rbf(one, other, value.real(bandwidth)) for one in instances] for other in instances])
    product, least = 1, 0
    while len(left):
        pivot = penalty + system[0, 0]
        product, least = product * pivot / penalty, least + penalty * left[0] ** 2 / pivot
        share = system[1:, 0] / pivot
        system, left = system[1:, 1:] - np.outer(share, system[0, 1:]), left[1:] - share * left[0]
    return [product, least]


with_the_rbf_kernel = Claim(
    "beyond.kernel-tls.rbf",
    "The bound for kernel TLS in terms of ln det(I + K/a), with the RBF kernel",
    about=[
        runs(tdcore.KernelTLS, a=a, Y=Y, kernel="rbf", bandwidth=bandwidth),
        Model(
            "the RBF kernel matrix K, and the best f of its space",
            [volume, best_in_the_space],
            [x, y, a, bandwidth],
            _hindsight,
        ),
    ],
    given=[*kernel_tls.given, bandwidth > 0],
    then=loss[T] - best_in_the_space <= Y**2 * constant * ln(volume),
    reading="Not in the papers. The comparator is any f in the kernel's Hilbert space, and pays a‖f‖².",
    missing="That the code with the RBF kernel predicts as it does with the linear kernel on the rows of a "
    "Φ with ΦΦ′ = K. Such a Φ exists because K is positive semidefinite, and the best f then loses what the "
    "best w does, by the representer theorem. Given these, the bound is beyond.kernel-tls.matrix.",
    examples=[{**STREAM, "a": "1/2", "Y": 1, "bandwidth": 1}],
    symbols={best_in_the_space: "the least penalised loss of any f", volume: "K is the kernel matrix"},
)
