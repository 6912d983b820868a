"""Section 3: no regret and stability together bound the prediction error."""

from verify.vocabulary.sb import *

from verify.lemmas.prediction_errors import E, standing

STREAM = {"gamma": "1/2", "r": [1, -1], "tail": 2}
OWN, OTHER = {"f": [0, 1, 1], "f_next": [2, -1]}, {"f_star": [1, 1, 0]}
CASE = STREAM | OWN | OTHER
# One step with no reward, after which f* is off by 1.
LATE_ERROR = {"gamma": "1/2", "r": [0], "tail": 0, "f_star": [0, 1]}

own_ends = (gamma**2 - gamma) * (e[T] ** 2 - e[0] ** 2)
printed_ends = (gamma + gamma**2) * (e_star[0] ** 2 - e_star[T] ** 2)
true_ends = (gamma + gamma**2) * (e_star[T] ** 2 - e_star[0] ** 2)


def _lemma_3_1(p: Proof) -> Fact:
    def step() -> Fact:
        difference = p.have(d[t] == e[t] - gamma * e[t + 1], p.at(t), why="v[t] = r[t] + γ v[t + 1]")
        return p.have(
            (1 - gamma) * (e[t] ** 2 - gamma * e[t + 1] ** 2) <= d[t] ** 2,
            difference.map(lambda z: z**2),
            gamma * p.square(e[t] - e[t + 1]),
            why="Young's inequality",
        )

    return summed(p, lemma_3_1.then[0], step)


lemma_3_1 = Claim(
    "sb.lemma-3.1",
    "The differences d bound the prediction error",
    about=discounted,
    given=setting,
    then=(1 - gamma) ** 2 * error + own_ends <= total(d[t] ** 2),
    proof=_lemma_3_1,
    examples=[STREAM | {"f": OWN["f"]}],
)


def _inequality_7(ends: Term) -> Term:
    return total(b_star[t] ** 2) <= (1 + gamma) ** 2 * error_star + ends


lemma_3_2 = Claim(
    "sb.lemma-3.2",
    "The prediction error bounds the Bellman error",
    about=discounted,
    given=setting,
    then=_inequality_7(printed_ends),
    erratum=Erratum(
        "misprint",
        "The boundary term of (7) has the wrong sign. Appendix B derives it with the right one.",
        "Write (e*[T])² − (e*[0])².",
        "The proof in Appendix B, and the limit (10), in which boundary terms vanish.",
        affects=["sb.eq-11", "sb.thm-3.3", "sb.eq-10"],
    ),
    examples=[LATE_ERROR],
)


def _lemma_3_2(p: Proof) -> Fact:
    def step() -> Fact:
        difference = p.have(
            b_star[t] == e_star[t] - gamma * e_star[t + 1], p.at(t), why="v[t] = r[t] + γ v[t + 1]"
        )
        return p.have(
            b_star[t] ** 2 <= (1 + gamma) * (e_star[t] ** 2 + gamma * e_star[t + 1] ** 2),
            difference.map(lambda z: z**2),
            gamma * p.square(e_star[t] + e_star[t + 1]),
            why="Young's inequality",
        )

    return summed(p, _inequality_7(true_ends), step)


lemma_3_2_fixed = Claim(
    "sb.lemma-3.2.fixed",
    "The prediction error bounds the Bellman error, as in Appendix B",
    about=discounted,
    given=setting,
    then=_inequality_7(true_ends),
    proof=_lemma_3_2,
    examples=[LATE_ERROR, STREAM | OTHER],
)


_young = d[t] ** 2 <= 2 * b[t] ** 2 + 2 * gamma**2 * epsilon[t] ** 2


@for_each(t, 0, T - 1)
def _eq_8(p: Proof) -> Fact:
    return p.have(_young, p.square(b[t] - gamma * epsilon[t]), why="Young's inequality")


eq_8 = Claim(
    "sb.eq-8",
    "d is b plus the change of predictor",
    given=setting,
    then=[each_step(d[t] == b[t] + gamma * epsilon[t]), each_step(_young)],
    proof=_eq_8,
    examples=[{"gamma": "1/2", "r": [1, -1], **OWN}],
)


def _inequality_11(ends: Term) -> Term:
    lower = (1 - gamma) ** 2 * error + own_ends - 2 * (1 + gamma) ** 2 * error_star - 2 * ends
    return lower <= total(d[t] ** 2) - 2 * total(b_star[t] ** 2)


eq_11 = Claim(
    "sb.eq-11",
    "Lemmas 3.1 and 3.2 combined",
    about=discounted,
    given=setting,
    then=_inequality_11(printed_ends),
    erratum=Erratum(
        "misprint",
        "It copies the sign of the boundary term from Lemma 3.2, and so does (12).",
        "Write (e*[T])² − (e*[0])².",
        "The argument, line for line.",
        affects=["sb.thm-3.3", "sb.eq-10"],
    ),
    examples=[LATE_ERROR | {"f": [0, 0]}],
)
eq_11_fixed = Claim(
    "sb.eq-11.fixed",
    "Lemmas 3.1 and 3.2 combined, with the sign corrected",
    about=discounted,
    given=setting,
    then=_inequality_11(true_ends),
    proof=lambda p: [p.use(lemma_3_1), p.use(lemma_3_2_fixed)],
    examples=[STREAM | OTHER | {"f": OWN["f"]}],
)


def _inequality_9(ends: Term) -> Term:
    M = define("M[#1]", T, 2 * ends - own_ends)[T]
    upper = 2 * regret + 2 * gamma**2 * instability + 2 * (1 + gamma) ** 2 * error_star + M
    return (1 - gamma) ** 2 * error <= upper


thm_3_3 = Claim(
    "sb.thm-3.3",
    "Regret and instability bound the prediction error",
    about=discounted,
    given=setting,
    then=_inequality_9(printed_ends),
    reading="This is inequality (9), and (12) rearranged. The theorem's second half is sb.eq-10. The sum "
    "before (12) is said to start at t = 1, and is read as starting at 0, like all the others.",
    erratum=Erratum(
        "misprint",
        "M takes the wrong sign from Lemma 3.2, so (9) can fail even when every f_t is f*.",
        "M = 2(γ + γ²)(e*[T]² − e*[0]²) − (γ² − γ)(e[T]² − e[0]²).",
        "The paper's main result, (10): M is bounded with either sign.",
        affects=["sb.eq-10"],
    ),
    examples=[LATE_ERROR | {"f": [0, 1], "f_next": [1]}],
)


def _thm_3_3(p: Proof) -> list[Fact]:
    young = p.use(eq_8)[1]
    differences = total(d[t] ** 2) - 2 * total(b_star[t] ** 2)
    return [
        summed(p, differences <= 2 * regret + 2 * gamma**2 * instability, lambda: young(t)),
        p.use(eq_11_fixed),
    ]


thm_3_3_fixed = Claim(
    "sb.thm-3.3.fixed",
    "Regret and instability bound the prediction error, with M corrected",
    about=discounted,
    given=setting,
    then=_inequality_9(true_ends),
    proof=_thm_3_3,
    examples=[LATE_ERROR | {"f": [0, 1], "f_next": [1]}, CASE],
    idea="The differences d_t = e_t − γe_{t+1} cannot be small unless the errors e_t are. Each d_t is the "
    "Bellman error plus γ times the change of predictor, so their squares are bounded by the Bellman "
    "loss and the instability. The Bellman loss is the regret plus the comparator's, which its own "
    "prediction errors bound.",
)

constant = 2 * (1 + gamma) ** 2 / (1 - gamma) ** 2
largest_M = gamma * (3 + gamma) * E**2
excess = (2 * regret + 2 * gamma**2 * instability + largest_M) / (1 - gamma) ** 2


def _at_the_horizon(p: Proof) -> Fact:
    last = p.use(errors_are_bounded, t=T)
    ends = p.have(
        2 * true_ends - own_ends <= largest_M,
        [gamma * (1 - gamma) * each for each in (last[0], p.square(e[0]))],
        [gamma * (1 + gamma) * each for each in (last[1], p.square(e_star[0]))],
        why="M is bounded",
    )
    scaled = [each * (1 / (1 - gamma) ** 2) for each in (p.use(thm_3_3_fixed)[0], ends)]
    return p.have(error <= constant * error_star + excess, scaled)


@lemma([gamma >= 0, gamma < 1, standing, no_regret, stable], error_within(constant))
def asymptotic_bound(p: Proof) -> Fact:
    """On a bounded run, no regret and stability give the limit (10)."""

    @every_horizon(p)
    def bound() -> Fact:
        p.note(p.given(standing)(T))
        return _at_the_horizon(p)

    scale = 1 / (1 - gamma) ** 2
    parts = [(2 * scale, p.given(no_regret)), (2 * gamma**2 * scale, p.given(stable))]
    return dominated(p, error - constant * error_star, bound, *parts, constant=largest_M * scale)


eq_10 = Claim(
    "sb.eq-10",
    "A stable no-regret learner predicts within a constant factor of the best",
    about=discounted,
    given=[*setting, *bounded],
    then=[
        implies(all_of(standing, no_regret, stable), error_within(constant)),
        error / T <= constant * error_star / T + excess / T,
    ],
    proof=lambda p: [_at_the_horizon(p) * (1 / T), p.use(asymptotic_bound, discharge=False)],
    reading="The limit of left minus right is a limit superior, and no regret is needed only against the one "
    "f*. The bound at each T, which a case can test, comes with it. Rewards within R give |v| ≤ R/(1 − γ).",
    examples=[CASE | {"P": 2, "R": 1}],
    idea="Divide the bound of Theorem 3.3 by T. The regret and the instability vanish by assumption, and "
    "the boundary term because the errors are bounded. Only the comparator's error is left.",
)
