"""Results as Markdown tables, which a notebook renders and `print` writes out."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from verify.experiments.benchmarks import HELICOPTER, PUDDLE, RING, Benchmark, Setting
from verify.experiments.contest import Contest, estimate, rounded
from verify.experiments.least_squares import Tightness
from verify.experiments.open_problems import STAYS, growth


class Table:
    def __init__(self, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        self.header, self.rows = header, list(rows)

    def __repr__(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        return "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)

    _repr_markdown_ = __repr__


def _cell(value: Any) -> str:
    return rounded(value) if isinstance(value, float) else str(value).replace("*", r"\*")


def _with_margin(result: Contest, method: str) -> str:
    if method not in result.scores:
        return ""
    mean, _, high = estimate(result.final(method))
    return f"{rounded(mean)} ± {rounded(high - mean, 2)}"


def _methods(panels: Mapping[str, Benchmark]) -> list[str]:
    return list(dict.fromkeys(method for panel in panels.values() for method in panel.scores))


def error_table(panels: Mapping[str, Benchmark]) -> Table:
    """The mean prediction error over the whole run, with the half-width of its 95% interval."""
    rows = ([m, *(_with_margin(panel, m) for panel in panels.values())] for m in _methods(panels))
    return Table(["Method", *panels], rows)


def tuning_table(panels: Mapping[str, Benchmark]) -> Table:
    """The parameters that the tuning seeds chose."""
    symbols = {"step": "c", "lam": "λ", "epsilon": "ε", "W": "W"}

    def chosen(learner: Any) -> str:
        values = {symbol: getattr(learner, name, None) for name, symbol in symbols.items()}
        return ", ".join(f"{symbol} = {rounded(v, 2)}" for symbol, v in values.items() if v is not None)

    rows = ([m, *(chosen(panel.chosen.get(m)) for panel in panels.values())] for m in _methods(panels))
    return Table(["Method", *panels], (row for row in rows if any(row[1:])))


def speed_table(results: Mapping[Setting, Mapping[str, Benchmark]]) -> Table:
    """The error of a short run over RG's, for the two methods that the paper calls fast."""
    methods = "ONS", "implicit OGD"
    rows = (
        [task, setting.gamma, *(panels[task].ratio(m, "RG").text() for m in methods)]
        for task in (HELICOPTER, PUDDLE, RING)
        for setting, panels in results.items()
        if setting.short and not setting.redraw_rewards
    )
    return Table(["Task", "γ", *(f"{m} over RG" for m in methods)], rows)


def noise_table(results: Mapping[str, Mapping[float, Contest]]) -> Table:
    """Loss over best loss: the worst trial without aI, and LSTD(λ) over TLS with it."""
    plain = "TLS, a = 0", "LSTD(λ), a = 0"
    rows = (
        [name, level, *(c.final(m).max() for m in plain), c.ratio("LSTD(λ)", "TLS").text()]
        for name, levels in results.items()
        for level, c in levels.items()
    )
    return Table(["Setting", "Noise", *(f"Worst {m}" for m in plain), "LSTD(λ) over TLS, tuned a"], rows)


def tightness_table(results: Iterable[Tightness]) -> Table:
    rows = ([gamma, loss, bound, f"{loss / bound:.1%}", weaker] for gamma, loss, bound, weaker, _ in results)
    return Table(["γ", "Relative loss", "Theorem 6.1", "Share used", "Corollary 6.1"], rows)


def growth_table(results: dict[int, Contest]) -> Table:
    """The mean relative loss at each horizon, and the exponent of its growth between the last two."""
    methods = next(iter(results.values())).scores
    return Table(
        ["Method", *(f"T = {T:,}" for T in results), "Grows like T to the"],
        ([m, *(_with_margin(c, m) for c in results.values()), f"{growth(results, m):.2f}"] for m in methods),
    )


def markov_table(results: Mapping[str, Any]) -> Table:
    """The mean relative loss over the bound of Corollary 6.2."""
    rows = ([name, *(estimate(column).text() for column in losses.T)] for name, losses in results.items())
    return Table(["Features", *(f"Mean stay {stay}" for stay in STAYS)], rows)
