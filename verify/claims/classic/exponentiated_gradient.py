"""Exponentiated gradient as EG±, on the L₁ ball, with gradients whose coordinates are at most G."""

from verify.vocabulary.oco import *

import tdcore
from verify.lemmas.multiplicative import *
from verify.lemmas.step_sizes import step, tuned, tuned_steps_are_no_regret, tuned_steps_move_little

run = runs(tdcore.EG, l1_ball, step=step, schedule="sqrt-T")
plus, minus = run.state.plus, run.state.minus
_push = tuned * g[t]
_raised = raised(plus[t], _push), raised(minus[t], -_push)
_mass = over_entries(absolute(_raised[0])) + over_entries(absolute(_raised[1]))
_divisor = maximum(1, _mass / W)
_starts = each_entry((entry(plus[0]) == W / (2 * n)) & (entry(minus[0]) == W / (2 * n)))
_difference = each_state(w[t] == plus[t] - minus[t])
_run = [T >= 1, W > 0, *run.follows]
_bounded_run = [*_run, step > 0, G > 0, coordinates_bounded, t >= 0, t <= T - 1]
_weight = function(t, norm1(plus[t]) + norm1(minus[t]))
_in_the_ball = function(t, positive(plus[t]) & positive(minus[t]) & (_weight[t] <= W))
# The halves of the weights, and those of w*.
_own = [entries(plus[t]), entries(minus[t])]
_stars = [function(i, (absolute(entry(w_star)) + sign * entry(w_star)) / 2) for sign in (1, -1)]
_potential = define("Φ[#1]", t, potential(plus[t], _stars[0]) + potential(minus[t], _stars[1]), r"\Phi_{#1}")
_radius = W * (1 + ln(2 * n))


def _on_both(p: Proof, about_one: Lemma, aims: list[Term], facts: Facts = (), **values: Term) -> list[Fact]:
    """A lemma on one step of one vector, for each half at step t, toward its own aim."""
    return [
        p.use(about_one, facts, True, old=half[t], new=half[t + 1], push=push, aim=aim, **values)
        for half, push, aim in zip((plus, minus), (_push, -_push), aims, strict=True)
    ]


def _projects(p: Proof, aims: list[Term], light: Fact) -> list[Fact]:
    """Step t stays in the ball. It is optimal against the aims, since by `light` they are in it too."""
    needed = p.use(dividing_only_when_needed, mass=_mass, divisor=_divisor)
    facts = [p.given(run.step.plus)(t), p.given(run.step.minus)(t)]
    up, down = _on_both(p, rescaling_projects, aims, facts, divisor=_divisor)
    sizes = [up[0] * ln(_divisor), down[0] * ln(_divisor), needed[3], light * needed[1]]
    optimal = p.have(up[1].right + down[1].right >= 0, up[1], down[1], sizes)
    return [p.have(_in_the_ball[t + 1], up, down, needed[2]), optimal]


@lemma(_run, [_starts, _difference])
def the_code_keeps_two_halves(p: Proof) -> list[Fact]:
    """The weights of EG± are the difference of two halves that start even."""
    nothing = entrywise(p, norm1(zero(VECTOR)) == 0)
    starts = p.have(_starts, [p.given(each).rewrite(nothing) for each in (run.start.plus, run.start.minus)])
    first = p.use(entries_decide, u=plus[0], v=minus[0])

    @p.induction(t, 0, T, w[t] == plus[t] - minus[t], first)
    def differ(_: Fact) -> Fact:
        steps = [p.given(each)(t - 1) for each in (run.step.plus, run.step.minus, run.step.w)]
        return p.use(entries_decide, steps, u=w[t], v=plus[t] - minus[t])

    return [starts, differ]


@lemma([W > 0, _starts], [_in_the_ball[0], _potential[0] <= W + ln(2 * n) * norm1(w_star)])
def an_even_start(p: Proof) -> list[Fact]:
    """An even start is in the ball, with a potential of order ln n."""
    even = W / (2 * n)
    p.note(p.sign(even))
    product = p.rule("logarithm-of-a-product", p=even, q=2 * n)
    ratio = p.have(ln(even) == ln(W) - ln(2 * n), product, p.have(even * (2 * n) == W).map(ln))

    def each_start() -> list[Fact]:
        starts = p.given(_starts)(i)
        return [ratio * absolute(entry(w_star)), *(starts[k].map(ln) * _stars[k][i] for k in (0, 1))]

    so_far = sum_of(i, 1, i, absolute(entry(plus[0]))) + sum_of(i, 1, i, absolute(entry(minus[0])))
    mass = p.induct(i, 0, n, so_far == i * W / n)
    shares = entrywise(p, _potential[0] == _weight[0] + ln(2 * n) * norm1(w_star), each_start)
    return [mass, shares]


@lemma(_run, each_state(_in_the_ball[t]))
def halves_stay_in_the_ball(p: Proof) -> Fact:
    """The halves of EG± stay positive, and together weigh at most W."""

    def stays() -> Fact:
        return p.assuming(_in_the_ball[t])(lambda: _projects(p, _own, p.given(_weight[t] <= W))[0])

    steps, start = p.for_all(t, 0, T - 1)(stays), p.use(an_even_start, p.use(the_code_keeps_two_halves))
    return p.induction(t, 0, T, _in_the_ball[t], start)(lambda before: steps(t - 1).since(before))


@lemma(_run, each_state(norm1(w[t]) <= W), title="The weights of EG± stay in the L₁ ball")
@for_each(t, 0, T)
def stays_in_the_set(p: Proof) -> list[Fact]:
    halves = p.use(the_code_keeps_two_halves)[1](t)
    lighter = entrywise(p, norm1(w[t]) <= _weight[t], lambda: halves.map(entry))
    return [lighter, p.use(halves_stay_in_the_ball)(t)]


@lemma(_bounded_run, [norm1(move) ** 2 <= (2 * tuned * G * W) ** 2, g[t] @ move <= 2 * tuned * G**2 * W])
def weights_move_little(p: Proof) -> Fact:
    """A step of EG± is short in the L₁ norm."""
    now, then = (p.note(p.use(halves_stay_in_the_ball)(time)) for time in (t, t + 1))
    p.note(p.sign(tuned))
    pace, halves = tuned * G, [p.use(the_code_keeps_two_halves)[1](time) for time in (t, t + 1)]
    both = norm1(plus[t] - plus[t + 1]) + norm1(minus[t] - minus[t + 1])
    shorter = entrywise(p, norm1(move) <= both, lambda: [each.map(entry) for each in halves])
    pushes = [each.map(lambda z: _push @ z) for each in halves]
    up = p.use(pinsker, old=plus[t], new=plus[t + 1], push=_push, eta=pace)
    down = p.use(pinsker, old=minus[t], new=minus[t + 1], push=-_push, eta=pace)
    spread = [up, down, _projects(p, _own, now[2])[1], pushes]
    facts = [spread, pace * shorter, pace**2 * now[2], pace**2 * then[2], p.given(coordinates_bounded)(t)]
    return p.use(entropic_step_is_short, facts, eta=tuned, old=w[t], new=w[t + 1], push=g[t])


_cost = 2 * G**2 * W


@lemma(
    [*_bounded_run, norm1(w_star) <= W],
    tangent <= (_potential[t] - _potential[t + 1]) / tuned + _cost * tuned,
)
def potential_pays(p: Proof) -> list[Fact]:
    """The fall of the entropy's potential pays for a step of EG±, up to a small cost."""
    p.note([p.use(halves_stay_in_the_ball)(time) for time in (t, t + 1)])
    sizes = over_entries(absolute(_stars[0][i])) + over_entries(absolute(_stars[1][i]))
    optimal = _projects(p, _stars, p.have(sizes <= W, entrywise(p, sizes <= norm1(w_star))))[1]
    product = p.use(inner_product_by_entries, u=_push, v=w_star)
    halved = over_entries(entry(_push) * _stars[0][i]) + over_entries(entry(-_push) * _stars[1][i])
    pushes = [
        product,
        entrywise(p, halved == product.right),
        p.use(the_code_keeps_two_halves)[1](t + 1).map(lambda z: _push @ z),
    ]
    closer = _push @ (w[t + 1] - w_star) <= _potential[t] - _potential[t + 1]
    paid = p.have(closer, _on_both(p, three_points, _stars), optimal, pushes)
    return [paid * (1 / tuned), p.use(weights_move_little)[1]]


def _both_bounds(p: Proof) -> list[Fact]:
    short = p.for_all(t, 0, T - 1)(lambda: [p.use(weights_move_little)[0], p.use(l2_below_l1, u=move)])
    paid = p.for_all(t, 0, T - 1)(lambda: p.use(potential_pays))
    p.note(p.have(ln(2 * n) >= 0, p.use(logarithm_is_monotone, low=1, high=2 * n)))
    first, known = p.use(an_even_start, p.use(the_code_keeps_two_halves)), p.use(halves_stay_in_the_ball)(T)
    last = [p.use(potential_is_not_negative, known, new=(plus, minus)[k][T], aim=_stars[k]) for k in (0, 1)]
    first = p.have(_potential[0] <= _radius, first, p.given(norm1(w_star) <= W) * ln(2 * n))
    return [
        p.use(tuned_steps_move_little, short, square=function(t, norm2(move)), speed=2 * G * W),
        p.use(tuned_steps_are_no_regret, [paid, first, last], gap=_potential, Delta=_radius, cost=_cost),
    ]


eg = Claim(
    "classic.eg",
    "EG± on the L₁ ball has a regret that grows only like ln n with the dimension",
    about=run,
    given=[*l1_ball.setting, G > 0, coordinates_bounded, step > 0],
    then=[movement <= (2 * step * G * W) ** 2, regret <= (_radius / step + step * _cost) * sqrt(T)],
    proof=_both_bounds,
    reading="The algorithm is Kivinen and Warmuth's (1997), from w = 0 with the step c/√T. The weights are "
    "the difference of two positive halves, which are scaled down when together they weigh more than W. "
    "The proof is that of mirror descent, and its constants are not the best.",
    examples=[
        {"g": [[1, -1], ["-3/5", "4/5"], [0, -1]], "G": 1, "W": 1, "step": 1, "w_star": ["-1/2", "1/2"]}
    ],
    idea="The potential is the relative entropy from the halves of w* to those of the weights, and it "
    "starts at order ln n. Its fall pays for each step's regret, up to a term that Pinsker's "
    "inequality makes small.",
)
