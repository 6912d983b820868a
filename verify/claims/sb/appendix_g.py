"""Appendix G: the TD loss. Its conjecture is taken up in `verify.claims.beyond.td_loss`."""

from verify.vocabulary.sb import *

from verify.claims.sb.section_2 import no_regret_is_not_enough

thm_g_1 = Claim(
    "sb.thm-g.1",
    "No regret on the TD loss does not bound the prediction error",
    **no_regret_is_not_enough(td_regret, "TD"),
    idea="The predictors of Theorem 2.1 have no TD loss either, since their two offsets cancel. So they "
    "have no regret, and still miss by a at every step.",
)
