"""Section 4.3 and Appendix E: the Bellman loss curves enough for the online Newton step."""

from verify.vocabulary.sb import *

from verify.claims.sb.section_4 import *

lam = real("lambda")
small_lambda = [lam > 0, lam <= 1 / (2 * B**2)]  # Appendix E, whose M is at most B²
_along = gradient(t)(u_other) @ (u - u_other)
_curves = loss(t)(u_other) + _along + lam / 2 * _along**2 <= loss(t)(u)


@lemma([*standing, *in_range, *small_lambda, norm2(u_other) <= W**2], _curves)
def loss_curves_along_its_gradient(p: Proof) -> Fact:
    """For a small λ, the Bellman loss curves along its gradient."""
    small = [lam * p.use(gradient_bound, u=u_other)[0], p.given(small_lambda[1]) * B**2]
    flat = p.have(2 * lam * residual(t)(u_other) ** 2 <= 1, small)
    return flat * p.square((u - u_other) @ phi[t])


_any_lambda = real("lambda_0", r"\lambda_0")
_bounded = all_of(T >= 1, states_bounded, rewards_bounded, norm2(u_other) <= W**2)
_everywhere = for_any([T, x, r, u, u_other], implies(_bounded, each_step(_curves)))
_one_lambda = exists(_any_lambda, (_any_lambda > 0) & substitute(_everywhere, {lam: _any_lambda}))


@lemma([each for each in standing if T not in each.free], _one_lambda)
def one_lambda_serves(p: Proof) -> Fact:
    """One λ serves every bounded stream."""
    largest = 1 / (2 * B**2)
    positive, values = p.sign(largest), {"lambda": largest}

    @p.for_any(T, x, r, u, u_other, given=_bounded)
    def every_stream() -> Fact:
        return p.for_all(t, 0, T - 1)(lambda: p.use(loss_curves_along_its_gradient, positive, True, **values))

    return p.witness(_one_lambda, largest, positive, every_stream)


lemma_4_3 = Claim(
    "sb.lemma-4.3",
    "The Bellman loss curves along its gradient",
    given=[*standing, *small_lambda, norm2(u_other) <= W**2],
    then=[_one_lambda, each_step(_curves)],
    proof=lambda p: [
        p.use(one_lambda_serves),
        p.for_all(t, 0, T - 1)(lambda: p.use(loss_curves_along_its_gradient)),
    ],
    reading="As in Appendix E, w′ has norm at most W, the gradient is the true one, and any λ ≤ 1/(2B²) "
    "serves.",
    examples=[BOUNDED | {"lambda": "2/25", "u": [2, 1], "u_other": ["-3/5", "4/5"]}],
    symbols=RADIUS | {lam: "how much the loss curves along its gradient"},
)
