"""Theorem 9.2's construction: example j of Appendix B is stretched over the j-th block of ℓ trials."""

from verify.lemmas.beta_lower_bound import *

length, d = integer("l", r"\ell"), integer("d")
block = define("J(#1)", t, floor((t - 1) / length) + 1)
to_go = block[t] * length - t
shrink = function(t, power(gamma, to_go))
instance = define("X[#1]", t, shrink[t] * x[block[t]], r"\tilde{x}_{#1}")
reward = define("R[#1]", t, cases(to_go == 0, (2 * y[block[t]] - 1) * Y, 0), r"\tilde{r}_{#1}")
outcome = define("V[#1]", t, shrink[t] * (2 * y[block[t]] - 1) * Y, r"\tilde{y}_{#1}")
prediction = function(t, L[t](instance)(reward))
comparator = function(t, shrink[t] * (2 * posterior(floor(T / length))(x[block[t]]) - 1) * Y)
blocks = floor(T / length)  # the finished ones
squares = sum_of(k, 0, length - 1, power(gamma, k) ** 2)  # 1 + γ² + ... + γ^(2l − 2)


@lemma(length >= 1, [(block[t] - 1) * length < t, t <= block[t] * length])
def within_its_block(p: Proof) -> list[Fact]:
    """A step lies within its block."""
    rule = p.rule("floor", p=(t - 1) / length)
    return [length * rule[0], length * rule[1]]


@lemma(length >= 1, [implies(t <= j * length, block[t] <= j), implies(j * length < t, j < block[t])])
def blocks_are_ordered(p: Proof) -> Fact:
    """A trial is in the first j blocks just when it is at most jℓ."""
    return p.use(within_its_block)


@lemma([length >= 1, T >= 0], [blocks >= 0, blocks * length <= T, (blocks + 1) * length > T])
def finished_blocks(p: Proof) -> list[Fact]:
    """The number of finished blocks is T/ℓ, rounded down."""
    rule = p.rule("floor", p=T / length)
    return [rule, p.sign(T / length), length * rule[0], length * rule[1]]


@lemma([length >= 1, t >= 1, t <= T], [block[t] >= 1, block[t] <= blocks + 1, to_go >= 0, to_go < length])
def block_in_range(p: Proof) -> list[Fact]:
    """A trial's block and its place in it are in range."""
    ends = p.use(blocks_are_ordered, j=0)[1], p.use(blocks_are_ordered, j=blocks + 1)[0]
    return [*ends, p.use(finished_blocks), p.use(within_its_block)]


@lemma(
    length >= 1,
    [implies(to_go > 0, block[t + 1] == block[t]), implies(to_go == 0, block[t + 1] == block[t] + 1)],
)
def next_block(p: Proof) -> list[Fact]:
    """The block changes just after its last trial."""
    order = [p.use(blocks_are_ordered, t=t + 1, j=block[t] + step) for step in (-1, 0, 1)]
    return [*order, p.use(within_its_block)]


@inductive_lemma([gamma >= 0, gamma <= 1, d >= 0], [power(gamma, d) >= 0, power(gamma, d) <= 1], k, 0, d)
def discounts_are_fractions(p: Proof, before: Fact) -> Facts:
    """A power of a number in [0, 1] is in [0, 1]."""
    return [gamma * before[0], gamma * before[1]]


profile, weight = symbol("profile", (INT, REAL)), symbol("weight", (INT, REAL))


def over_a_block(of: Term, last: Value = length - 1) -> Term:
    """A sum by how many trials of the block are to go."""
    return sum_of(k, 0, last, of(k))


def _over_trials(last: Value) -> Term:
    return sum_of(t, 1, last, profile(to_go) * weight[block[t]])


_begun = function(m, (over_a_block(profile) - over_a_block(profile, length - 1 - m)) * weight[j + 1])


_by_blocks = function(j, function(m, over_a_block(profile) * sum_of(s, 1, j, weight[s]) + _begun(m)))


@lemma([length >= 1, j >= 0, m >= 0, m <= length], _over_trials(j * length + m) == _by_blocks(j)(m))
def block_by_block(p: Proof) -> Facts:
    """A sum over trials, regrouped into j whole blocks and m trials of the next."""

    def next_trials(done: Term, count: Term) -> Fact:
        start = done * length
        p.note(p.sign(start))

        def one_trial() -> Fact:
            order = [p.use(blocks_are_ordered, t=start + d, j=each) for each in (done, done + 1)]
            same = p.have(block[start + d] == done + 1, order)
            return same.map(lambda z: profile(z * length - start - d) * weight[z])

        added = _by_blocks(done)(d) - _by_blocks(done)(0)
        return p.induct(d, 0, count, _over_trials(start + d) == _over_trials(start) + added, one_trial)

    whole = _over_trials(i * length) == _by_blocks(i)(0)
    return [p.induct(i, 0, j, whole, lambda: next_trials(i - 1, length)), next_trials(j, m)]


@lemma([is_a_learner, length >= 1, t >= 1], known(E.of(prediction[t]), block[t], block[t] - 1))
def nothing_is_revealed(p: Proof) -> Fact:
    """Until its block ends, the learner knows nothing of an example's outcome."""
    other = [substitute(each, {x: x2, y: y2}) for each in (instance, reward)]

    @p.for_any(x, y, x2, y2, given=agree(block[t], block[t] - 1))
    def unchanged() -> Fact:
        p.note(p.use(within_its_block))

        @p.for_all(s, 1, t)
        def same() -> Fact:
            p.note([p.use(blocks_are_ordered, t=s, j=each) for each in (0, block[t])])
            p.note(p.if_equal(block[s], block[t], lambda z: z * length))
            return p.have((instance[s] == other[0][s]) & implies(s < t, reward[s] == other[1][s]))

        return p.given(is_a_learner)(instance, reward, *other, t).since(same)

    return unchanged


def excess(predicted: Term) -> Term:
    return sum_of(t, 1, T, (outcome[t] - predicted) ** 2 - (outcome[t] - comparator[t]) ** 2)


@lemma(
    [*LAWS, is_a_learner, length >= 1, T >= 0, blocks + 1 <= N],
    squares * Y**2 * harmonic(blocks) <= E(excess(prediction[t])),
)
def bound_for_blocks(p: Proof) -> Facts:
    """Any learner's expected excess loss on the stretched examples, from below."""
    p.note(p.use(finished_blocks))
    facts = p.for_all(s, 1, T)(lambda: [p.use(block_in_range, t=s), p.use(nothing_is_revealed, t=s)])
    guess, shape = function(t, E.of(prediction[t])), function(k, power(gamma, k) ** 2)
    reduced = p.use(reduction, facts, m=blocks, guess=guess, example=block, factor=shrink, sigma=2 * Y, nu=-Y)
    # In the unfinished block, the comparator is the Bayes predictor.
    regrouped = p.use(block_by_block, j=blocks, m=T - blocks * length, profile=shape, weight=gap(blocks))
    gaps = sum_of(t, 1, blocks, gap(blocks)(t))
    regression = p.have(harmonic(blocks) <= 4 * gaps, p.use(total_gap, m=blocks), p.use(jensen, m=blocks))
    return [reduced, Y**2 * regrouped, (squares * Y**2) * regression]
