"""Hedged TLS against TLS, LSTD(λ) and TD(λ). Every method is tuned, and every one is told the same Y."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tdcore import LSTD, TD, TLS, Array, HedgedTLS, Stream, outcomes
from tdcore.worlds import acyclic_chain, boyan_chain, puddle_world, ring_walk
from verify.data import us_macro
from verify.experiments.contest import FIRST_TUNING_SEED, Contest, Size, contest, powers, squared_errors
from verify.experiments.least_squares import EPISODES, LAMBDAS
from verify.experiments.sentences import CLOSE
from verify.experiments.tables import Table

HEDGED, RIVALS = "hedged TLS", ("TLS", "LSTD(λ)", "TD(λ)")
WINS, LOSES = "wins", "loses"
RING, PUDDLE, BOYAN = "random walk, γ = 0.9", "PuddleWorld, γ = 0.9", "Boyan's chain, γ = 1"
NOISE = "noise, γ = 0.9"
SLACKS = {"tight": 1.01, "loose": 4.0}  # Y, over the stream's largest outcome
BLOCKS = 5  # of the later half of the US series

Results = dict[tuple[str, str], Contest]  # by world and kind of Y


def noise(T: int, gamma: float = 0.9, seed: int = 0) -> Stream:
    """Three Gaussian features, and Gaussian rewards that have nothing to do with them."""
    rng = np.random.default_rng(seed)
    return Stream(rng.normal(size=(T, 3)), rng.normal(size=T), gamma)


def _methods() -> dict[str, list[Any]]:
    penalties = powers(-3, 5, 1)
    return {
        HEDGED: [HedgedTLS(a) for a in penalties],
        "TLS": [TLS(a) for a in penalties],
        "LSTD(λ)": [LSTD(a, lam) for a in penalties for lam in LAMBDAS],
        "TD(λ)": [TD(step, lam) for step in powers(-5, 0) for lam in LAMBDAS],
    }


def _errors(learners: Sequence[Any], stream: Stream, slack: float) -> Array:
    """A row of squared errors for each learner, whose predictions are clipped to [−Y, Y]."""
    y = outcomes(stream)
    Y = slack * abs(y).max()
    told = (replace(learner, Y=Y) if isinstance(learner, TLS) else learner for learner in learners)
    return np.array([squared_errors(learner, stream, y, Y) for learner in told])


def _simulated(world: Callable[..., Stream], slack: float, learners: Sequence[Any], seed: int) -> Array:
    return _errors(learners, world(seed=seed), slack).mean(axis=1, keepdims=True)


def _economy(gamma: float, slack: float, learners: Sequence[Any], seed: int) -> Array:
    """The one series is tuned on its first half. The blocks of a fresh run on the rest are the trials."""
    whole, tuning = us_macro(gamma), seed >= FIRST_TUNING_SEED
    half = slice(whole.T // 2) if tuning else slice(whole.T // 2, None)
    errors = _errors(learners, Stream(whole.x[half], whole.r[half], gamma), slack)
    return (errors if tuning else np.array_split(errors, BLOCKS, axis=1)[seed]).mean(axis=1, keepdims=True)


def on_the_economy() -> Results:
    halves = Size("US", trials=BLOCKS, tuning=1, T=100)
    return {
        (f"US economy, γ = {gamma}", kind): contest(partial(_economy, gamma, slack), _methods(), halves)
        for gamma in (0.5, 0.9)
        for kind, slack in SLACKS.items()
    }


def in_simulation(size: Size) -> Results:
    worlds = {
        RING: partial(ring_walk, size.T),
        PUDDLE: partial(puddle_world, size.T // 2),
        BOYAN: partial(boyan_chain, EPISODES),
        "acyclic chains, γ = 1": partial(acyclic_chain, EPISODES, noise=1.0),
        NOISE: partial(noise, size.T),
    }
    return {
        (name, kind): contest(partial(_simulated, world, slack), _methods(), size, f"hedged: {name}, {kind}")
        for name, world in worlds.items()
        for kind, slack in SLACKS.items()
    }


def call(result: Contest, rival: str) -> str:
    """How hedged TLS fares. It is settled only if the 95% interval of the paired ratio leaves out 1."""
    return WINS if result.beats(HEDGED, rival) else LOSES if result.beats(rival, HEDGED) else CLOSE


def table(results: Mapping[tuple[str, str], Contest]) -> Table:
    """The loss of hedged TLS over each rival's."""
    rows = (
        [*setting, *(f"{call(result, rival)}: {result.ratio(HEDGED, rival).text()}" for rival in RIVALS)]
        for setting, result in results.items()
    )
    return Table(["Data", "Y", *(f"Against {rival}" for rival in RIVALS)], rows)
