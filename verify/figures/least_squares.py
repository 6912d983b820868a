"""The streams and plots that are particular to the chapters on Forster and Warmuth."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from tdcore import TLS, Array, InputError, Number, Stream, TLSTable2, best_linear, leverages, run
from tdcore.numbers.rationals import parse_exact
from verify.claims.beyond.tls_attained import best_constant
from verify.claims.fw.section_6 import constant
from verify.claims.fw.section_6_trace import thm_6_2
from verify.data import us_macro
from verify.figures.bounds import ROUNDING, typical, value_at, worst
from verify.figures.losses import horizons
from verify.fw import T, loss_of, w
from verify.loading import find_claim
from verify.support.style import last_values, panels, with_legend

US = "US economy, 1959 to 2009"
QUARTER = 7_889_238  # seconds


def growing(T: int, factor: float) -> Stream:
    """Regression in one dimension on x_t = factor^t, with outcomes 1, −1, 1, …"""
    return Stream(factor ** np.arange(T, dtype=float)[:, None], (-1.0) ** np.arange(T), 0)


def hindsight(stream: Stream) -> dict[str, Any]:
    """The best weights w, and the smallest K, W and X that a first-order learner could be told of them."""
    best, least = best_linear(stream, 0)
    sizes = {"K": least, "W": np.linalg.norm(best), "X": np.linalg.norm(stream.x, axis=1).max()}
    return {"w": best} | {name: size * (1 + ROUNDING) for name, size in sizes.items()}


def promises(stream: Stream) -> tuple[list[int], dict[str, Array]]:
    """The loss beyond that of the best weights which (4.1), tuned for each horizon, and Theorem 6.1 allow."""
    rows, first, second = horizons(stream.T, 7, first=30), [], []
    for row in rows:
        so_far = Stream(stream.x[:row], stream.r[:row], stream.gamma)
        known = hindsight(so_far)
        case = typical("fw.eq-4.1", so_far, "", **known)
        first.append(case.curve(case.ends[1] - loss_of(T)(w), [row])[0])
        case = typical("fw.thm-6.1", so_far, "", a=1)
        second.append(case.curve(case.ends[1], [row])[0] + known["W"] ** 2)  # (1.3) charges a‖w‖²
    return rows, {"TD*(1), by (4.1)": np.array(first), "TLS, by Theorem 6.1": np.array(second)}


def plot_curves(rows: Sequence[Any], curves: Mapping[str, Array], title: str, **settings: Any) -> Figure:
    figure, (ax,) = panels(title, **settings)
    for label, curve in curves.items():
        ax.plot(rows, curve, marker="o" if len(rows) < 20 else "", markersize=4, label=label)
    return with_legend(figure, alt=f"{title}, against {ax.get_xlabel()}: {last_values(curves)}")


def ratios_by_discount(gammas: Sequence[Number], T: int, seed: int) -> dict[str, Array]:
    """Left over right in Theorem 6.1, at each γ."""
    searched = [worst("fw.thm-6.1", 3000, seed, gamma=gamma, T=T, n=1, a=1, Y=1) for gamma in gammas]
    real = [typical("fw.thm-6.1", us_macro(gamma), US, a=1) for gamma in gammas]
    shares = [value_at(best_constant / constant, gamma=gamma) for gamma in gammas]
    return {
        f"searched worst case, $T = {T}$": np.array([each.ratio for each in searched]),
        US: np.array([each.ratio for each in real]),
        r"the best constant ÷ the paper's": np.array(shares),
    }


def with_clock(stream: Stream, T: int) -> Stream:
    """The first T quarters, with one more feature: a time in seconds, as a log might record it."""
    clock = 1.7e9 + QUARTER * np.arange(T)
    return Stream(np.column_stack([stream.x[:T], clock]), stream.r[:T], stream.gamma)


def rounding_errors(stream: Stream) -> dict[str, Array]:
    """The gap from float64 to Table 2 at 60 digits, as a share of the largest prediction, down to 1e-17."""
    truth = np.array(run(TLSTable2(), stream.to(60)).predictions, dtype=float)
    forms = {"Table 2 as printed": TLSTable2(), "the factored form, our default": TLS()}
    return {
        name: np.maximum(abs(run(form, stream, guard=False).predictions - truth) / abs(truth).max(), 1e-17)
        for name, form in forms.items()
    }


def unfolding(T: int, n: int, seed: int) -> Stream:
    """Small whole numbers in a subspace that gains a dimension at equal intervals, and stops at n − 1."""
    rng = np.random.default_rng(seed)
    awake = np.arange(n - 1) <= np.arange(T)[:, None] * (n - 1) // T
    x = rng.choice([-3, -2, -1, 1, 2, 3], (T, n - 1)) * awake
    return Stream(np.column_stack([x, x.sum(axis=1)]).tolist(), [0] * T, Fraction(0))


def plot_leverages(stream: Stream, penalties: Sequence[int]) -> Figure:
    """Each instance's leverage when it arrives, and the left side of the trace identity."""
    titles = r"On arrival: $h_t = x_t^\top A_t^+ x_t$", r"In hindsight: $\sum_s x_s^\top A_T^+ x_s$"
    figure, (arriving, settled) = panels(*titles)
    for a in penalties:
        case = typical(thm_6_2, stream, "", a=a)
        arriving.plot(range(1, stream.T + 1), leverages(stream, a), ".-", linewidth=0.8, label=f"$a = {a}$")
        settled.plot(case.rows, case.left, drawstyle="steps-post")
    settled.plot(case.rows, case.right, "k:", drawstyle="steps-post", label="dimension of the span")
    arriving.set_xlabel("trial $t$")
    settled.set_xlabel("horizon $T$")
    alt = (
        "Left: each instance's leverage, which jumps when the span gains a dimension and then decays. Right: "
        "the sum of the leverages in hindsight, which is that dimension at a = 0, and below it for a > 0."
    )
    return with_legend(figure, alt=alt)


def heavy_tailed(T: int, n: int, gamma: float, seed: Any) -> Stream:
    """I.i.d. Cauchy instances, which have no mean. The outcome is the sign of the first feature."""
    x = np.random.default_rng(seed).standard_cauchy((T, n))
    y = np.sign(x[:, 0])
    return Stream(x, y - gamma * np.append(y[1:], 0), gamma)


def _side(side: int, id: str, rows: Sequence[int], n: int, **values: Any) -> Array:
    """One side of a claim's last inequality, at each horizon."""
    return np.array([value_at(find_claim(id).then[-1].args[side], n, T=row, **values) for row in rows])


lower_bound, upper_bound = partial(_side, 0), partial(_side, 1)


def mean_bound(id: str, streams: Sequence[Stream], rows: Sequence[int], **values: Any) -> Array:
    """The mean, over the streams, of a bound that depends on the instances."""
    cases = (typical(id, stream, "", **values) for stream in streams)
    return np.mean([case.curve(case.ends[1], rows) for case in cases], axis=0)


def coin_flips(T: int, n: int, seed: Any) -> Stream:
    """One fixed distribution: x is a random unit vector, and y is ±1 with equal chances."""
    rng = np.random.default_rng(seed)
    return Stream(np.eye(n)[rng.integers(n, size=T)], rng.choice([-1.0, 1.0], T), 0)


def conditional_mean(stream: Stream) -> Array:
    """The predictions of a learner that was made for `coin_flips`."""
    return np.zeros(stream.T)


def repeated(x: Sequence[float], r: Sequence[float], episodes: int) -> Stream:
    """One episode in one dimension, over and over, at γ = 1."""
    labels = np.repeat(np.arange(episodes), len(r))
    return Stream(np.tile(x, episodes)[:, None].astype(float), np.tile(r, episodes).astype(float), 1, labels)


def discount(text: str) -> Fraction:
    """A notebook's parameter `gamma`, for a continuing task."""
    if not 0 <= (gamma := parse_exact(str(text))) < 1:
        raise InputError(f"gamma must be at least 0 and below 1, not {gamma}")
    return gamma
