"""True online TD(λ) computes, at O(n) a trial, the weights of the online λ-return algorithm."""

from verify.vocabulary.sb import *

from tdcore import TrueOnlineTD

step, lam = real("step", r"\eta"), real("lambda")
h, i, j, k = integer("h"), integer("i"), integer("j"), integer("k")
decay = gamma * lam
true_online = runs(TrueOnlineTD, after=[], step=step, lam=lam)

# The return from step k that bootstraps at state j, and the λ-return from k that stops at the horizon h.
_rewards = sum_of(i, k, j - 1, power(gamma, i - k) * r[i])
G = define("G[#1, #2]", [k, j], _rewards + power(gamma, j - k) * (w[j - 1] @ x[j]), "G_{#1:#2}")
_shorter = (1 - lam) * sum_of(j, k + 1, h - 1, power(lam, j - k - 1) * G(k)(j))
G_lambda = define("Gλ[#1, #2]", [k, h], _shorter + power(lam, h - k - 1) * G(k)(h), r"G^{\lambda}_{#1:#2}")
# At each horizon h the forward view starts again from 0, and regresses on those λ-returns, one at a time.
forward = recursive(
    "θ[#1]",
    0,
    zero(VECTOR),
    lambda k, u: u + step * (G_lambda(k - 1)(T) - u @ x[k - 1]) * x[k - 1],
    r"\theta_{#1}",
)


def _at_horizon(h: Term) -> Term:
    return substitute(forward, {T: h})


def _surprise(h: Term) -> Term:
    """The TD error of step h, but with the previous weights' prediction for x_h."""
    return r[h] + gamma * (w[h] @ x[h + 1]) - w[h - 1] @ x[h]


@inductive_lemma(h >= 0, power(decay, h) == power(gamma, h) * power(lam, h), j, 0, h)
def power_of_a_product(p: Proof, _: Fact) -> Facts:
    """A power of γλ is the product of the powers."""
    return []


@lemma(k < h, G_lambda(k)(h + 1) == G_lambda(k)(h) + power(decay, h - k) * _surprise(h))
def one_more_step_of_the_return(p: Proof) -> Facts:
    """A later horizon adds one decayed TD error to the λ-return."""
    return p.use(power_of_a_product, h=h - k)


def _equivalence(p: Proof) -> Facts:
    z = true_online.state.z

    @p.induction(h, 0, T, w[h] == _at_horizon(h)[h])
    def same(before: Fact) -> Facts:
        now, earlier, last = _at_horizon(h), _at_horizon(h - 1), h - 1
        # The new reward changes every earlier target, and the dutch trace adds up what that does.
        holds = now[k] == earlier[k] + step * _surprise(last) * power(decay, h - k) * z[k]

        @p.induction(k, 0, last, holds)
        def revised(_: Fact) -> Facts:
            longer = p.use(one_more_step_of_the_return, k=k - 1, h=last)
            return [longer, p.given(true_online.step.z)(k - 1)]

        kept = p.assuming(last >= 1)(lambda: p.given(true_online.step.old)(last - 1))
        first = p.if_equal(last, 0, lambda index: z[index])
        return [revised(last), p.given(true_online.step.w)(last), kept, first]

    return same(T)


_STREAM = {"gamma": "9/10", "x": [[1, 0], [1, 1], [-1, 2], [0, 1]], "r": [1, -1, 2]}
true_online_td = Claim(
    "classic.true-online-td",
    "True online TD(λ) has exactly the weights of the online λ-return algorithm",
    about=true_online,
    given=[*setting, step >= 0, lam >= 0, lam <= 1],
    then=w[T] == forward[T],
    proof=_equivalence,
    reading="Van Seijen and Sutton (2014), on one episode from w = 0, at any constant step size. θ is the "
    "forward view at the horizon T. Its returns bootstrap from the learner's earlier weights, which are the "
    "forward view's own, by this claim at the earlier horizons.",
    examples=[_STREAM | {"step": "1/4", "lambda": "1/2"}],
)
