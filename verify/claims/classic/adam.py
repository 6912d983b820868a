"""Adam with the step α/√t, on a box. Its regret can be linear in T."""

from fractions import Fraction

from verify.vocabulary.oco import *

import tdcore

rate, lam = real("rate", r"\alpha"), real("lam", r"\lambda")
beta1, beta2 = real("beta1", r"\beta_1"), real("beta2", r"\beta_2")
adam = runs(tdcore.Adam, box, linear, step=rate, schedule="sqrt-t", beta1=beta1, beta2=beta2)
standing = [*box.setting, rate > 0, beta1 >= 0]

# Theorem 4.1, with the largest values that v̂ and the gradients' columns can take. The box has D² = n D_∞².
_ratio, _width = beta1**2 / sqrt(beta2), 2 * W
promised = (n / (1 - beta1)) * (
    n * _width**2 * G * sqrt(T) / (2 * rate)
    + rate * (1 + beta1) * G**2 * sqrt(T) / (sqrt(1 - beta2) * (1 - _ratio) ** 2)
    + _width**2 * G * sqrt(1 - beta2) / (2 * rate * (1 - lam) ** 2)
)
_SIZES = {"G": 1, "W": 1, "w_star": [-1], "rate": 2, "lam": "1/10"}

square_root_regret = Claim(
    "classic.adam",
    "Adam's regret on a box is of order √T, when β₁ < √β₂",
    about=adam,
    given=[*standing, beta1**2 < beta2, beta2 < 1, lam > 0, lam < 1, G >= 1, coordinates_bounded],
    then=regret <= promised,
    expect="refuted",
    reading="Kingma and Ba (2015), Theorem 4.1, weakened to its √T form by v̂ ≤ G². They ask only for "
    "β₁² < √β₂ and G > 0, but their middle term has G², so a small G would break the bound for a shallow "
    "reason. They let β₁ decay by a factor λ at each step, which the code does not: only a witness with "
    "β₁ = 0, like the example, speaks against their theorem. They assume bounded iterates and do not "
    "project. Here the box bounds them, as in Reddi, Kale and Kumar (2018), who found the fault.",
    examples=[_SIZES | {"g": [["-1/10"], ["-1/10"], [1]] * 16, "beta1": 0, "beta2": "1/10000"}],
    symbols={lam: "the factor by which Kingma and Ba let β₁ decay"},
)

# The lower bound

k, K = integer("k"), integer("K")
pattern = define("c[#1]", t, cases(t + 1 == 3 * floor((t + 1) / 3), 3, -1), "c_{#1}")
periodic = each_step(g[t] == pattern[t] * unit(1))
short_memory = [beta1 <= Fraction(1, 25), beta2 >= 0, beta2 <= Fraction(1, 25)]
UP, DOWN = Fraction(7, 10), Fraction(21, 20)  # the least and the most that it moves, in step sizes
x, step_size = function(t, unit(1) @ w[t]), function(t, rate / sqrt(t + 1))

m, v, c, power1, power2 = real("m"), real("v"), real("c"), real("power1", "p_1"), real("power2", "p_2")
_next = {m: beta1 * m + (1 - beta1) * c, v: beta2 * v + (1 - beta2) * c**2}
_next |= {power1: power1 * beta1, power2: power2 * beta2}
_m_hat, _v_hat = _next[m] / (1 - _next[power1]), _next[v] / (1 - _next[power2])
_H = sqrt(_v_hat) + Fraction(1, 10**8)
_of_m = [power1 >= 0, power1 <= 1, m <= 3 * (1 - power1)]
_of_v = [power2 >= 0, power2 <= 1, v >= 0, v <= 9 * (1 - power2)]
averages = all_of(*_of_m, *_of_v)
_one_step = [beta1 >= 0, *short_memory, averages, (c == -1) | (c == 3)]


def _decayed(p: Proof) -> Facts:
    return [p.given(each) * beta for some, beta in ((_of_m, beta1), (_of_v, beta2)) for each in some]


@lemma(_one_step, substitute(averages, _next), title="One step keeps Adam's m̂ at most 3, and its v̂ at most 9")
def averages_stay(p: Proof) -> Facts:
    return _decayed(p)


@lemma(_one_step, [_H > 0, _m_hat / _H <= cases(c == 3, DOWN, -UP)])
def steps_are_alike(p: Proof) -> Facts:
    """Adam rises by at least 7/10 of its step size, or falls by at most 21/20 of it."""
    products, after = _decayed(p), p.use(averages_stay)
    first, second = (1 - _next[each] for each in (power1, power2))
    p.note(p.have((first > 0) & (second > 0), products))
    p.note(p.have(_v_hat >= 0, after[5] * (1 / second)))
    root = p.rule("square-root", p=_v_hat)
    p.note(root[0])

    @p.assuming(c == 3)
    def down() -> Fact:
        large = p.have(Fraction(42, 5) * second <= _next[v], products) * (1 / second)
        long = p.use(below_the_root, large, c=3 / DOWN, q=_v_hat)
        pull = p.have(_m_hat <= DOWN * _H, after[2] * (1 / first), long)
        return p.have(_m_hat / _H <= DOWN, pull * (1 / _H))

    @p.assuming(c == -1)
    def up() -> Fact:
        small = p.have(_next[v] <= Fraction(7, 5) * second, products) * (1 / second)
        squared = [p.have(_v_hat <= Fraction(7, 5), small), root]
        short = p.use(root_within, squared, q=sqrt(_v_hat), c=Fraction(119, 100))
        push = p.have(_next[m] <= -Fraction(21, 25) * first, products) * (1 / first)
        return p.have(_m_hat / _H <= -UP, p.have(_m_hat <= -UP * _H, push, short) * (1 / _H))

    return [down, up]


@lemma(
    [rate > 0, t >= 0],
    [step_size[t + 1] <= step_size[t], implies(t >= 2, 3 * step_size[t] <= 4 * step_size[t + 2])],
)
def steps_shrink_slowly(p: Proof) -> Facts:
    """The step size α/√(t + 1) falls, but slowly."""
    now, soon, later = (sqrt(t + j) for j in (1, 2, 3))
    squares = [large_root(p, t + j) for j in (1, 2, 3)]
    ordered = p.use(root_within, squares, q=now, c=soon)[1] * (rate / now / soon)

    @p.assuming(t >= 2)
    def close() -> Fact:
        return p.use(root_within, squares, q=3 * later, c=4 * now)[1] * (rate / now / later)

    return [ordered, close]


def _state(when: Term) -> dict[Term, Term]:
    held = adam.state
    first, second = unit(1) @ held.m[when], unit(1) @ held.v[when]
    return {m: first, v: second, power1: held.beta1_t[when], power2: held.beta2_t[when]}


def _gradient(p: Proof, when: Term) -> Fact:
    return p.have(unit(1) @ g[when] == pattern[when], p.given(periodic)(when))


def _at(p: Proof, about: Lemma, when: Term, known: Fact) -> Fact:
    """A lemma about one step, at the learner's own state."""
    return p.use(about, [known, _gradient(p, when)], **by_names(_state(when)), c=unit(1) @ g[when])


def _moves(p: Proof) -> Fact:
    """How far each step takes w up, at least."""
    starts = [p.given(getattr(adam.start, name)) for name in ("m", "v", "beta1_t", "beta2_t")]

    @p.induction(t, 0, T, substitute(averages, _state(t)), base=starts)
    def kept(before: Fact) -> Facts:
        steps = [p.given(getattr(adam.step, name))(t - 1) for name in ("m", "beta1_t", "beta2_t")]
        return [_at(p, averages_stay, t - 1, before), steps, p.given(adam.step.v)(t - 1)(1)]

    count = counted(p, adam)

    @p.for_all(i, 1, n)
    def top() -> Fact:
        return p.have(absolute(entry(W * unit(1))) <= W, p.rule("coordinates")[1](i, 1))

    @p.for_all(t, 0, T - 1)
    def moved() -> Facts:
        large_root(p, t + 1)
        alike = _at(p, steps_are_alike, t, kept(t))
        H, direction = alike[0].right, alike[1].left
        p.note(alike[0])
        free = x[t] - step_size[t] * direction
        projected = nearer(p, adam, W * unit(1), top).rewrite(p.given(n == 1), count(t))
        inside = p.given(adam.step.w)(t)[0](1)

        @p.assuming(x[t + 1] < W)
        def short_of_the_edge() -> Fact:
            room = H * (W - x[t + 1])
            ordered = p.have(room * free <= room * x[t + 1], projected)
            return p.use(cancel, [ordered, p.sign(room)], d=room, q=free, c=x[t + 1])

        far = step_size[t] * alike[1]
        reached = (minimum(W, x[t] - far.right) <= x[t + 1]) & (x[t + 1] <= W)
        return p.have(reached, short_of_the_edge, inside, far).rewrite(_gradient(p, t))

    return moved


def _linear_regret(p: Proof) -> Facts:
    p.note(p.have(norm2(unit(1)) == 1, p.rule("coordinates")[1](1, 1)))
    moved = _moves(p)

    def step(when: Term, gradient: int) -> tuple[Fact, Fact]:
        """How far w moves at this step of the k-th period, and what it loses."""
        whole, rounded = floor((when + 1) / 3), p.rule("floor", p=(when + 1) / 3)
        nearest = k if gradient == 3 else k - 1
        exactly = p.have(whole == nearest, rounded)
        value = p.have(pattern[when] == gradient, exactly)
        least = x[when] - step_size[when] * (DOWN if gradient == 3 else -UP)
        loss = p.given(linear.follows[0])(when).rewrite(p.given(periodic)(when), value)
        return (
            p.have((minimum(W, least) <= x[when + 1]) & (x[when + 1] <= W), moved(when).rewrite(value)),
            p.have(excess[when] == gradient * (x[when] + W), loss),
        )

    high = (-2 * UP * step_size[3 * k + 1] <= x[3 * k]) & (x[3 * k] <= W)
    holds = (W * k <= sum_of(t, 0, 3 * k - 1, excess[t])) & high

    @p.induction(k, 0, K, holds, base=p.sign(step_size[1]))
    def periods(before: Fact) -> Facts:
        first, second, third = (3 * k - j for j in (3, 2, 1))
        (up, a), (up_again, b), (down, c) = step(first, -1), step(second, -1), step(third, 3)
        shrinks = [p.use(steps_shrink_slowly, t=first)[0], p.sign(step_size[second])]
        top = all_of(x[first] <= x[second], x[second] <= x[third], x[third] >= 0)
        risen = p.have(top, up, up_again, shrinks, before[1], before[2])
        slowly = [p.use(steps_shrink_slowly, t=third)[1].since(), p.sign(step_size[third])]
        return [p.have(high, down, risen, slowly), risen, a, b, c, p.unfold(sum_of(t, 0, second, excess[t]))]

    return periods(K)[0]


_LONGEST = {"beta1": "1/25", "beta2": "1/25"}

linear_regret = Claim(
    "classic.adam.linear-regret",
    "With β₁, β₂ ≤ 1/25 and any α, Adam loses W/3 a step on gradients that repeat −1, −1, 3",
    about=adam,
    given=[*standing, *short_memory, n == 1, T == 3 * K, periodic, w_star == -W * unit(1)],
    then=regret >= W * T / 3,
    proof=_linear_regret,
    reading="After Theorem 1 of Reddi, Kale and Kumar (2018), which has β₁ = 0 and no bias correction. This "
    "learner has momentum, the correction and its usual ε. The range includes pairs with β₁ < √β₂, but not "
    "the usual β₁ = 0.9 and β₂ = 0.999. Their Theorem 2 covers those with a longer period, and is not "
    "checked here.",
    examples=[_LONGEST | {"g": [[-1], [-1], [3]] * 2, "K": 2, "W": 1, "w_star": [-1], "rate": "1/10"}],
    idea="Adam's step has about the same length for each gradient, so two of −1 move w up by more than "
    "one of 3 moves it down. Then w is never below 0 when the 3 comes, although the best point is "
    "−W.",
    symbols={K: "the number of periods"},
)
