"""Episodes: a smaller constant at γ = 1, and the averaged outcomes that section 10 leaves open."""

from verify.vocabulary.fw import *

from tdcore import AveragedVovk
from verify.claims.fw.section_7 import *

bound = relative_loss <= Y**2 * (2 * ell - 1) * total_leverage


def near_neighbours(p: Proof, discount: Term | int) -> Fact:
    """Without discount, a trial has ell − 1 neighbours in all."""
    count = substitute(geometric, {gamma: discount})
    plain = p.induction(j, 0, ell, (count[j] == j) & (power(discount, j) == 1))(lambda _: [])
    each = p.for_all(m, 0, ell - 1)(lambda: [plain(m), plain(ell - 1 - m)])
    return p.have(for_all(m, 0, ell - 1, count[m] + count[ell - 1 - m] <= ell - 1), each, why="neighbours")


episodic_constant = Claim(
    "beyond.episodic-constant",
    "At γ = 1, Theorem 7.1 holds with 2ℓ − 1 for 4ℓ − 3",
    about=tls,
    given=[T >= 1, gamma == 1, a >= 0, outcomes_bounded, episodes_short],
    then=bound,
    proof=lambda p: p.use(
        episodic_bound, C=(ell - 1) / 2, because=[near_neighbours(p, gamma), p.use(follows_table_3)]
    ),
    examples=CASES[:1],
    draw=tight_length,
    idea="Theorem 7.1 charges each trial for the trials before it in its episode, and for those after it, "
    "as if there were ℓ − 1 of each. There are at most ℓ − 1 in all.",
)

_b = function(m, b[m - 1])  # over the trials before m
_from_finished = function(t, b[start[t] - 1] @ pinv(A[t]) @ x[t])
_learner = runs(AveragedVovk, a=a, Y=Y, outcomes=averaged, episode=episode)


@lemma(
    [a >= 0, *averaged.follows, *_learner.follows], for_all(t, 1, T, y_hat[t] == clip(_from_finished(t), Y))
)
def keeps_the_finished_episodes(p: Proof) -> Fact:
    """The code predicts as Vovk's algorithm on the finished episodes, clipped."""
    state, step, matrix = _learner.state, _learner.step, keeps_A(p, _learner)
    length = keeps(p, step.episode_length, state.episode_length[t] == t - start[t])

    def added() -> Fact:
        """The code adds the episode's Σ y x, which projecting on the range of A does not change."""
        p.note(p.use(start_is_earlier))
        outcomes, earlier = p.given(averaged.follows[0])(t).since(), start[t] - 1
        holds = sum_of(s, start[t], j, average * x[s]) == b[j] - b[earlier]
        summed = p.induct(j, earlier, t, holds, lambda: outcomes(j) * x[j])
        projected, ranges = summed.map(lambda v: A[t] @ pinv(A[t]) @ v), [p.use(b_in_range, s=earlier)]
        return p.have(projected.left == summed.right, projected, ranges, p.use(b_in_range, s=t))

    ends = p.for_all(t, 1, T - 1)(lambda: p.assuming(~continues[t + 1])(added))
    holds, first = state.b[t] == _b(start[t]), p.have(start[1] == 1).map(_b)
    moved = by_episode_start(p, t, _b)
    finished = keeps(p, step.b, holds, matrix, length, base=first, by=lambda: [ends(t - 1), moved])
    return predicts(p, _learner, matrix, finished)


def _averaged(p: Proof) -> Facts:
    p.note(p.have(Y >= 0, p.given(outcomes_bounded)(1)))
    plain: dict[Term, Term | int] = {omega: y, gamma: 1}
    withheld, crosses = substitute(carry[j] * weighted[j - 1], plain), substitute(cross_term, plain)
    holds, first = b[j - 1] - _b(start[j]) == withheld, p.have(start[1] == 1).map(_b)
    unfinished = p.induction(j, 1, T, holds, first)(lambda _: by_episode_start(p, j, _b))
    holds = sum_of(t, 1, j, absolute(vovk_prediction(t) - _from_finished(t))) == sum_of(t, 1, j, crosses[t])
    distance = p.induct(j, 0, T, holds, lambda: unfinished(j).map(lambda v: absolute(v @ pinv(A[j]) @ x[j])))
    summed = p.use(cross_terms_in_episodes, omega=y, gamma=1, C=(ell - 1) / 2, because=near_neighbours(p, 1))
    near = p.use(near_vovk, guess=_from_finished, because=p.use(keeps_the_finished_episodes))
    return [near, distance, Y * summed]


averaged_outcomes = Claim(
    "beyond.averaged-outcomes",
    "A relative loss bound for averaged outcomes, in episodes of bounded length",
    about=_learner,
    given=[*setting, a >= 0, outcomes_bounded, episodes_short],
    then=bound,
    proof=_averaged,
    reading="The learner is Vovk's, with b over the finished episodes only, and clipped. The exponent in "
    "(10.1) is read as s − t.",
    examples=CASES,
    draw=tight_length,
    idea="The prediction differs from Vovk's only by the outcomes of the unfinished episode. That "
    "difference is a cross term of the kind that Theorem 7.1 bounds by the leverages.",
)
