"""When every instance is a multiple ξ[t] of the first unit vector, least squares is scalar arithmetic."""

from verify.fw import *
from verify.lemmas.words import *

axis, M, c, j = unit(1), matrix("M"), real("c"), integer("j")
xi = symbol("xi", (INT, REAL), r"\xi")


@lemma([c > 0, M @ axis == c * axis, M.T @ axis == c * axis], axis @ pinv(M) @ axis == 1 / c)
def inverse_on_the_axis(p: Proof) -> Fact:
    """The pseudoinverse inverts an eigenvalue on the first axis."""
    penrose = p.rule("penrose", M=M)[0].map(lambda K: axis @ K @ axis)
    return p.have(c**2 * (axis @ pinv(M) @ axis) == c, penrose) * (1 / c**2)


# A[t], b[t] and z[t] along the axis.
S = recursive("S[#1]", 0, a, lambda t, before: before + xi[t] ** 2, "S_{#1}")
B = recursive("B[#1]", 0, 0, lambda t, before: before + y[t] * xi[t], "B_{#1}")
Z = recursive("Z[#1]", 0, 0, lambda t, before: gamma * before + xi[t], "Z_{#1}")
collinear = for_all(t, 1, T, x[t] == xi[t] * axis)


@lemma(
    [a > 0, collinear, s >= 0, s <= T],
    [S[s] > 0, axis @ pinv(A[s]) @ axis == 1 / S[s], b[s] == B[s] * axis, z[s] == Z[s] * axis],
)
def along_the_axis(p: Proof) -> Facts:
    """On collinear instances, A, b and z reduce to numbers."""
    holds = (S[j] > 0) & (A[j] @ axis == S[j] * axis) & (b[j] == B[j] * axis) & (z[j] == Z[j] * axis)
    now = p.induct(j, 0, s, holds, lambda: [p.square(xi[j]), p.given(collinear)(j)])
    return [now, p.use(inverse_on_the_axis, M=A[s], c=S[s], because=[now[0], now[1]])]
