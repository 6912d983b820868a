"""Section 6.2: the average-case bound."""

from verify.vocabulary.fw import *

from verify.claims.fw.exchangeability import average, expected_dimensions
from verify.claims.fw.section_6 import constant, thm_6_1
from verify.probability.iid import on_average

E, iid = on_average(thm_6_1, a=0)
_factor = Y**2 * constant
EXCHANGEABLE = (
    "The signals may depend on the instances in any way, as long as the outcomes lie in [−Y, Y]. Of the "
    "instances, the proof uses only that they are exchangeable. That, and that E is linear, normalised and "
    "monotone on bounded variables, are hypotheses. The attack draws the instances from m states."
)
_two_states = {"gamma": "1/2", "Y": 1, "odds": [1, 2], "worth": [1, "-1/2"]}
CASES = [
    {**_two_states, "states": [[1, 2], [1, 0]], "drift": [0, "1/4", -2]},
    {**_two_states, "gamma": 0, "states": [[1], [5]], "drift": [0, 0]},
]

cor_6_2 = Claim(
    "fw.cor-6.2",
    "The expected relative loss of TLS on i.i.d. instances",
    about=iid,
    given=[gamma >= 0, gamma < 1, Y >= 0, T >= 1],
    then=[
        E(substitute(relative_loss, {a: 0})) <= _factor * expected_dimensions(E),
        _factor * expected_dimensions(E) <= n * _factor * (1 + ln(T)),
    ],
    proof=lambda p: average(p, E, 0, _factor, lambda: p.use(thm_6_1, a=0)),
    reading=EXCHANGEABLE,
    examples=CASES,
    idea="Theorem 6.1 charges trial t for its leverage. Exchangeable instances have equal expected "
    "leverages at time t, and by Theorem 6.2 these add up to at most the dimension. So trial t has 1/t of "
    "it.",
)
