"""The constant of (10) for Baird's mix of TD(0) and residual gradient, with short steps."""

from fractions import Fraction

from verify.vocabulary.sb import *

from tdcore import ResidualMix
from verify.lemmas.short_steps import *

beta, drag, pull, length = map(real, ("beta", "drag", "pull", "length"))
mix, c = runs(ResidualMix, step=step, mix=beta), beta * gamma
m, direction = lift(c), define("ψ[#1]", t, x[t] - c * x[t + 1], r"\psi_{#1}")[t]
short = each_state(step * norm2(x[t]) <= kappa)

# A step multiplies b by 1 + γ·across to give e[t] − γe[t + 1].
across, stride = step * (direction @ x[t + 1]), step * norm2(direction)
mixed_miss = define("u[#1]", t, miss[t] - c * miss[t + 1], "u_{#1}")[t]

_share, _tilt = beta / (1 + beta), gamma**2 * (1 + beta)
_owed = function(t, _share * (m * miss[t] - _tilt * e[t]) ** 2 + _tilt * (1 - beta * gamma**2) * e[t] ** 2)
Psi = define("Ψ[#1]", t, -_owed[t], r"\Psi_{#1}")


@lemma(
    [step > 0, c >= 0, c <= 1, short.args[1](t), short.args[1](t + 1)],
    [stride <= 4 * kappa, *within(across, 2 * kappa)],
)
def direction_is_short(p: Proof) -> Facts:
    """If both states are short, so is the direction of Baird's mix."""
    smaller = p.use(share_of_a_square, share=c, y=1) * (step * norm2(x[t + 1]))
    long = p.have(stride <= 4 * kappa, step * p.square(x[t] + c * x[t + 1]), smaller)
    return [long, p.use(short_vectors, long, one=direction / 2, other=x[t + 1], most=kappa)]


@lemma(
    [*within(drag, 2 * kappa), pull <= 2 * kappa, length <= 4 * kappa],
    2 * (1 + drag) * own * z
    <= 2 * own * (z - pull * own) - length * own**2 + kappa * (10 * own**2 + 2 * z**2),
)
def moving_costs_little(p: Proof) -> Facts:
    """The weights' move changes a step's linearised regret by a multiple of κ."""
    cross = p.use(small_cross_term, share=drag, most=2 * kappa, y=own)
    return [cross, p.have(2 * pull + length <= 8 * kappa) * own**2]


def _linearised_regret(p: Proof, gain: Term) -> Fact:
    known = [p.given(mix.step.w)(t), values_of_the_step(p)]
    lag = p.have(e[t] - gamma * e[t + 1] == (1 + gamma * across) * b[t], known)
    descent = p.have(progress == 2 * b[t] * (mixed_miss - c * across * b[t]) - stride * b[t] ** 2, known)
    with p.quietly():
        small = p.use(direction_is_short, [p.given(short)(time) for time in (t, t + 1)])
        shares = [
            p.use(share_of_a_small_number, small, share=k, y=across, most=2 * kappa) for k in (gamma, c)
        ]
        moves = {drag: gamma * across, pull: c * across, length: stride}
        cheap = p.use(moving_costs_little, [small, shares], b=b[t], z=mixed_miss, **by_names(moves))
        sizes = p.have(
            20 * b[t] ** 2 + 4 * mixed_miss**2 <= size[t] + size[t + 1],
            p.use(bellman_error_is_bounded, [lag, shares], y=e[t], z=e[t + 1], b=b[t], share=gamma * across),
            p.use(share_of_a_square, share=c, y=miss[t + 1]),
            p.square(miss[t] + c * miss[t + 1]),
            [p.square(e[time] + e_star[time]) for time in (t, t + 1)],
        )
    facts = [cheap, descent, lag * mixed_miss, kappa * sizes]
    return p.have(gain <= progress + waste / 2, facts, why="the linearised regret of a short step")


def _ends(p: Proof) -> Fact:
    half = p.have(_share <= Fraction(1, 2), p.given(beta <= 1) * (1 / (1 + beta)))
    return p.have(
        small_at_the_ends(Psi),
        p.sign(_owed[0]),
        _share * p.square(m * miss[T] + _tilt * e[T]),
        p.sign(_tilt * (1 - beta * gamma**2) * e[T] ** 2),
        p.have(_tilt <= 2) * e[T] ** 2,
        half * (m * miss[T]) ** 2,
        p.have(m**2 <= 4, p.have(m <= 2) * (m + 2)) * miss[T] ** 2,
    )


def _bound(p: Proof) -> Facts:
    with p.quietly():
        p.note(p.use(share_of_the_discount, share=beta))
        below_one = [p.square(gamma), p.sign((1 - gamma**2) * c**2)]
        p.note(p.have(all_of(*tiny), p.given(short)(0), step * p.square(x[0]), below_one))

    def one_step() -> Facts:
        gain = 2 * (e[t] - gamma * e[t + 1]) * mixed_miss
        identity = p.have(
            damping(c) * e[t] ** 2 <= m**2 * e_star[t] ** 2 + m * gain + Psi[t] - Psi[t + 1],
            _share * p.square(m * miss[t + 1] - (gamma + c) * e[t]),
            1 / (1 + beta) * p.square(m * miss[t] - (gamma + c) * e[t + 1]),
            why="the gap is a sum of two squares",
        )
        return [identity, m * _linearised_regret(p, gain), p.have(m <= 2) * p.sign(waste)]

    p.note([_ends(p), p.given(short)(T)])
    return add_up(p, c, m, Psi, one_step)


LIMIT = (
    "from w = 0, with a constant step and no projection. The ratio of the two factors tends to the constant "
    "as κ tends to 0, and the rest does not grow with T while e* is bounded"
)
SHORT = {kappa: "how short the steps are: step·‖x‖² is at most this"}
CASE = {"gamma": "1/2", "x": [[1, 0], [0, 1], [-1, 0]], "r": [1, -1], "tail": 2, "w_star": [1, "1/2"]}
CASE |= {"step": "1/1000", "kappa": "1/400"}
mix_constant = Claim(
    "beyond.mix-constant",
    "As steps shorten, the constant of Baird's mix β is at most (1 + βγ²)²/((1 − γ²)(1 − β²γ²))",
    about=mix,
    given=[*setting, beta >= 0, beta <= 1, step > 0, short, 120 * kappa <= damping(c)],
    then=short_step_bound(c),
    proof=_bound,
    reading=f"Baird's residual algorithm {LIMIT}. At β = 0 this is TD(0), and at β = 1 residual gradient.",
    examples=[CASE | {"beta": "1/2"}],
    idea="The squared distance from w* pays for the learner's linearised regret. If the weights stood "
    "still, that regret and a potential in the two errors would bound the error, with two squares to "
    "spare. Their moving costs a multiple of κ.",
    symbols=SHORT,
)
