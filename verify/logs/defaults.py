"""The steps that `tdverify run` chooses: the theorems' own, at the scale of the whole log."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, ROUND_UP, Context
from fractions import Fraction
from typing import Any

import numpy as np

import tdcore
from tdcore import EXACT, FLOAT, Array, Learner, Stream

STEPS = {"step", "L"}  # a user who sets one of these has tuned the learner, and so nothing else is chosen


def rounded(value: Any, digits: int = 2, up: bool = False) -> Fraction:
    """Few enough digits to be printed and typed again."""
    if not 0 < value < math.inf:
        raise OverflowError("a scale is beyond float64")
    return Fraction(Context(digits, ROUND_UP if up else ROUND_DOWN).create_decimal(repr(float(value))))


def largest_norm2(stream: Stream) -> float:
    return float(stream.squared_norms.max())


@dataclass(frozen=True)
class Scale:
    """What the theorems tune by. w is the best linear predictor in hindsight, and K is its loss."""

    stream: Stream
    gamma: float
    X: float
    R: float
    w: Array
    K: float
    typical: float  # the norm of weights whose predictions can be as large as the outcomes, on average

    @classmethod
    def of(cls, stream: Stream, y: Array, w: Array) -> "Scale":
        y, w, gamma = FLOAT.array(y), FLOAT.array(w), float(stream.gamma)
        # Episodes that are joined into one stream have rewards of up to γ|y| between them.
        R = max(float(abs(stream.r).max()), stream.episodic * gamma * abs(y).max())
        size, fitted = stream.squared_norms[: stream.T].sum() ** 0.5, stream.to(FLOAT).values(w)[: stream.T]
        X, K = largest_norm2(stream) ** 0.5 if size or stream.peak else 1, ((y - fitted) ** 2).sum()
        return cls(stream, gamma, X, R or 1, w, K, float((np.linalg.norm(y) or 1) / (size or 1)))


def _schapire_warmuth(learner: Any, log: Scale) -> dict[str, Any]:
    """η = 1/(C² + C√K/W) of (3.3), (4.1) and (4.2), with C = X at λ = 0 and C = Xc_γ at λ = 1.

    K and W are upper bounds, so √K/W may be raised. From C on, a step removes at most half of an error.
    """
    decay = log.gamma * float(getattr(learner, "lam", 0))
    trace = 1 / (1 - decay) if decay < 1 else log.stream.episode_lengths.max()
    C = log.X * (1 + decay) * trace
    W = max(np.linalg.norm(log.w), log.typical)
    return {"step": rounded(1 / (C**2 + C * max(C, log.K**0.5 / W)))}


def _residual_gradient(learner: Any, log: Scale) -> dict[str, Any]:
    """The longest step that beyond.rg-constant allows."""
    horizon = log.stream.T**0.5 if learner.schedule == "sqrt-T" else 1
    return {"step": rounded(0.999 * horizon / (8 * _X(learner, log) ** 2))}


def _X(learner: Any, log: Scale) -> float:
    return 1 if getattr(learner, "kernel", None) == "rbf" else log.X


def _sizes(learner: Any, log: Scale) -> tuple[float, float, float, float]:
    """Bounds on ‖w‖, on ‖φ‖, on a Bellman error and on a gradient: W, Φ, B and G."""
    X = _X(learner, log)
    W = float(learner.W or _radius(learner, log)) * (log.stream.n**0.5 if learner.ball == "box" else 1)
    phi, B = X * (1 + log.gamma * (learner.loss == "bellman")), (1 + log.gamma) * W * X + log.R
    return W, phi, B, 2 * phi * B


def _radius(learner: Any, log: Scale) -> Fraction:
    """Enough to hold w. Frank-Wolfe's steps are as long as the set is wide, so its set must be smaller."""
    W = np.linalg.norm(log.w, {"l2": 2, "box": np.inf}.get(learner.ball, 1)) or log.typical
    return rounded(min(W, log.typical) if isinstance(learner, tdcore.OFW) else W, up=True)


def _descent(learner: Any, log: Scale) -> dict[str, Any]:
    """The step that minimises the bound on the regret."""
    W, _, _, G = _sizes(learner, log)
    if isinstance(learner, tdcore.EG):
        step = ((1 + math.log(2 * log.stream.n)) / 2) ** 0.5 / G  # beyond.signed-eg
    elif isinstance(learner, tdcore.FTRL):
        step = float(learner.sigma) * W / G  # sb.sec-4.1
    else:
        step = (1 if isinstance(learner, tdcore.Implicit) else 2) * W / G  # sb.sec-4.2.fixed, sb.sec-4.1.1
    return {"step": rounded(step / log.stream.T**0.5 if learner.schedule == "constant" else step)}


def _newton(learner: Any, log: Scale) -> dict[str, Any]:
    """λ as beyond.ons.* allow. ε minimises sb.sec-4.3, unless that would let the first steps overshoot."""
    W, phi, B, _ = _sizes(learner, log)
    share = (1 - log.gamma**2) / 2 if learner.loss == "td" and log.gamma < 1 else 0.999
    lam = rounded(share / (2 * B**2))
    epsilon = max(log.stream.n / (2 * float(lam) * W) ** 2, 2 * phi**2 / float(lam))
    return {"lam": lam, "epsilon": rounded(epsilon, up=True)}


def _frank_wolfe(learner: Any, log: Scale) -> dict[str, Any]:
    return {"L": rounded(1.001 * _sizes(learner, log)[3], up=True)}


def _adagrad(learner: Any, log: Scale) -> dict[str, Any]:
    """η minimises the bound on the regret. That on the movement has 1/δ, and with δ = G it is like OGD's."""
    W, _, _, G = _sizes(learner, log)
    return {"step": rounded(2**0.5 * W), "delta": rounded(G, up=True)}


def _adam(learner: Any, log: Scale) -> dict[str, Any]:
    """Adam has no theorem. Its step is a distance, and √T of them should reach weights of a typical size."""
    return {"step": rounded(log.typical / (log.stream.T**0.5 if learner.schedule == "constant" else 1))}


RULES: dict[str, Callable[[Any, Scale], dict[str, Any]]] = {
    **dict.fromkeys(["widrow-hoff", "td", "td-star", "true-online-td", "residual-mix"], _schapire_warmuth),
    **dict.fromkeys(["ogd", "kernel-ogd", "implicit", "kernel-implicit", "eg", "ftrl"], _descent),
    "rg": _residual_gradient,
    "ons": _newton,
    "ofw": _frank_wolfe,
    "adagrad": _adagrad,
    "adam": _adam,
}
IN_A_BALL = {"ogd", "implicit", "eg", "ftrl", "ons", "ofw", "adagrad"}
SCHEDULES = {"ogd": "sqrt-T", "eg": "sqrt-T", "implicit": "sqrt-t", "kernel-implicit": "sqrt-t"}


def is_open(learner: Learner, given: Collection[str]) -> bool:
    """Whether this is a built-in learner with a step, which the user has left to be chosen."""
    built_in = type(learner).__module__.startswith("tdcore.") and learner.name in RULES
    return built_in and not ({"lam"} if learner.name == "ons" else STEPS).intersection(given)


def choose_defaults(learner: Any, given: Collection[str], log: Scale) -> dict[str, Any]:
    """Values for the fields that the learner's guarantee depends on, other than those that are given."""
    chosen: dict[str, Any] = {}
    if log.stream.arithmetic is not EXACT:  # a projection or a schedule takes a square root
        if learner.name in IN_A_BALL and not getattr(learner, "kernel", None):
            chosen["W"] = _radius(learner, log)
        # A claim covers episodes only if the run does not change when steps are added between them.
        if learner.name in SCHEDULES and not (log.stream.episodic and learner.loss == "td"):
            chosen["schedule"] = SCHEDULES[learner.name]
    chosen = {key: value for key, value in chosen.items() if key not in given}
    steps = RULES[learner.name](replace(learner, **chosen), log)
    return chosen | {key: value for key, value in steps.items() if key not in given}
