"""Section 2 and Appendix A: no regret alone does not bound the prediction error."""

from typing import Any

from verify.vocabulary.sb import *

a, C = real("a"), real("C")
OFFSET = {a: "how far each prediction is too high"}
STREAM = {"gamma": "1/2", "a": 2, "r": [1, -1], "tail": 2}


def _offset(value: Evaluator) -> list[Series]:
    outcomes = value(v).entries
    return [Series(outcomes + value.real(a), 0), Series(outcomes[1:] + value.real(a / gamma), 0)]


offset = Model(
    "the predictors of Appendix A",
    defines=[f, f_next],
    needs=[a, gamma],
    compute=_offset,
    follows=[each_state(f[t] == v[t] + a), each_step(f_next[t] == v[t + 1] + a / gamma)],
    after=[discounted],
)
hypotheses = [T >= 1, gamma > 0, gamma < 1, a > 0]


def _constant_error(p: Proof) -> Fact:
    return summed(p, error == a**2 * T, lambda: p.have(e[t] ** 2 == a**2, p.at(t)))


def _no_loss(p: Proof, total_regret: Term) -> Fact:
    """The regret is a sum of terms b² − (the comparator's residual)²."""
    residual = total_regret.args[1](t).args[1].args[0]

    def step() -> list[Fact]:
        vanishes = p.have(b[t] == 0, p.at(t), why="the two offsets cancel")
        return [vanishes.map(lambda z: z**2), p.square(residual)]

    return summed(p, total_regret <= 0, step)


def no_regret_is_not_enough(total_regret: Term, name: str) -> dict[str, Any]:
    """The fields of Theorems 2.1 and G.1, which differ only in the loss that the regret is measured by."""
    perfect = always(each_state(f_star[t] == v[t]))
    endless = always(recurrence, *offset.follows)
    failure = for_any(f_star, sublinear(total_regret) & implies(perfect, for_any(C, ~error_within(C))))

    @lemma(
        [gamma > 0, a > 0, endless],
        failure,
        title=f"Offset predictors have no {name} regret, yet meet no constant C",
    )
    def offsets_defeat_every_constant(p: Proof) -> Fact:
        @every_horizon(p)
        def regrets() -> Fact:
            p.note(p.given(endless)(T))
            return _no_loss(p, total_regret)

        def against_any_constant() -> Fact:
            @every_horizon(p)
            def grows() -> Fact:
                p.note(p.given(endless)(T))
                exact = p.given(perfect)(T)[0]
                flawless = summed(p, error_star == 0, lambda: exact(t).map(lambda z: (z - v[t]) ** 2))
                return p.have(a**2 * T <= error - C * error_star, _constant_error(p), flawless)

            return p.use(
                linear_is_not_sublinear, [grows, p.sign(a**2)], g=function(T, error - C * error_star), c=a**2
            )

        parts = [
            dominated(p, total_regret, regrets),
            p.assuming(perfect)(lambda: p.for_any(C)(against_any_constant)),
        ]
        return p.for_any(f_star)(lambda: parts)

    near = always(
        each_state(absolute(f[t] - v[t]) <= a), each_step(absolute(f_next[t] - v[t + 1]) <= a / gamma)
    )
    existence = exists(f, exists(f_next, near & failure))

    @lemma(
        [gamma > 0, a > 0, always(recurrence)],
        existence,
        title=f"Some predictors near v have no {name} regret, yet meet no constant C",
    )
    def such_predictors_exist(p: Proof) -> Fact:
        own, ahead = function(t, v[t] + a), function(t, v[t + 1] + a / gamma)
        p.note(p.sign(a / gamma))
        fails = p.use(offsets_defeat_every_constant, f=own, f_next=ahead)
        inner = p.witness(existence.args[1](own), ahead, fails)
        return p.witness(existence, own, inner)

    def proof(p: Proof) -> list[Fact]:
        return [_no_loss(p, total_regret), _constant_error(p), p.use(such_predictors_exist, discharge=False)]

    return dict(
        about=offset,
        given=hypotheses,
        then=[implies(always(recurrence), existence), error == a**2 * T, total_regret <= 0],
        proof=proof,
        reading="As in the paper's proof, the class holds a predictor with f*(x_t) = v_t, and f_t may take "
        "any two values at x_t and x_{t+1}, so these states differ. It also needs γ > 0: at γ = 0 the loss "
        "is the prediction error. The predictors stay within a/γ of v, so they are bounded.",
        examples=[STREAM | {"f_star": [1, 1, 0]}],
        symbols=OFFSET,
    )


thm_2_1 = Claim(
    "sb.thm-2.1",
    "No regret alone does not bound the prediction error",
    **no_regret_is_not_enough(regret, "Bellman"),
    idea="The Bellman error sees only f_t(x_t) − γf_t(x_{t+1}). A predictor that is too high by a at one "
    "state and by a/γ at the next has no Bellman error, and so no regret. Its prediction error is a "
    "at every step.",
)

appendix_a = Claim(
    "sb.app-a",
    "The mean error in the proof of Theorem 2.1",
    about=offset,
    given=hypotheses,
    then=error / T == a,
    erratum=Erratum(
        "misprint",
        "Appendix A gives the sum of the squared errors as Ta², and then their mean as a.",
        "The mean is a², as Appendix G has it.",
        "The proof, which needs only that the mean is positive.",
    ),
    examples=[{"gamma": "1/2", "a": 2, "r": [0], "tail": 0}],
    symbols=OFFSET,
)
appendix_a_fixed = Claim(
    "sb.app-a.fixed",
    "The mean error in the proof of Theorem 2.1 is a²",
    about=offset,
    given=hypotheses,
    then=error / T == a**2,
    proof=lambda p: _constant_error(p) * (1 / T),
    examples=[STREAM],
    symbols=OFFSET,
)
