"""The look that every plot shares."""

import re
from collections.abc import Mapping
from functools import partial
from itertools import zip_longest
from math import ceil
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure
from pylatexenc.latex2text import LatexNodes2Text

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
BLUE, RED, GREEN, PINK, ORANGE, SKY = PALETTE
LEGEND: dict[str, Any] = {"frameon": False, "fontsize": 9}
# A phone shows this many inches in 360 pixels, so a point of type is about a pixel there.
WIDTH, DPI = 5.2, 125
LETTERS = 11.5  # of a title, in an inch of a panel's share of the width
_SCRIPTS = {
    "^": dict(zip("0123456789+-*⊤Tn", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻*ᵀᵀⁿ", strict=True)),
    "_": dict(zip("0123456789+-ijknst", "₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₖₙₛₜ", strict=True)),
}


def dress(ax: Any, title: str, **settings: Any) -> None:
    ax.set(prop_cycle=plt.cycler(color=PALETTE), **settings)
    ax.set_title(title, loc="left", fontsize=10)
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=9)


def _wrapped(title: str, letters: float) -> str:
    """Break at spaces, but not at an = or within $mathematics$, whose commands take little room."""
    lines: list[str] = []
    for given in title.split("\n"):
        lines.append("")
        for word in re.findall(r"(?:\\\$|\$[^$]*\$| = |\S)+", given):
            if lines[-1] and len(re.sub(r"\\[a-z]+|[$^_{}]", "", f"{lines[-1]} {word}")) > letters:
                lines.append("")
            lines[-1] = f"{lines[-1]} {word}".lstrip()
    return "\n".join(lines)


def panels(
    *titles: str, rows: int = 1, width: float = WIDTH, height: float = 2.8, **settings: Any
) -> tuple[Figure, list[Any]]:
    """A column of axes for each title, listed row by row. `settings`, such as xlabel, go to each.

    A single row of more than two panels is folded into pairs, and `height` is then that of a pair.
    """
    folds = ceil(len(titles) / 2) if rows == 1 else 1
    columns = 2 if folds > 1 else len(titles)
    figure = plt.figure(figsize=(width, height * (0.2 + 0.8 * folds)), dpi=DPI, layout="constrained")
    plt.close(figure)  # or a notebook would show it twice
    axes = list(figure.subplots(rows * folds, columns, squeeze=False, sharex=rows > 1 and "col").flat)
    if len(axes) > rows * len(titles):
        axes.pop().remove()
    for ax, title in zip_longest(axes, titles, fillvalue=""):
        dress(ax, _wrapped(title, LETTERS * width / columns), **settings)
    return described(figure, f"A plot: {'; '.join(titles)}."), axes  # until its maker says more


def with_legend(figure: Figure, columns: int = 4, alt: str = "", **style: Any) -> Figure:
    """Put one legend under the figure, with each label once, in as many of the `columns` as fit."""
    style = LEGEND | style
    lines = {
        label: line for ax in figure.axes for line, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    for fitting in range(columns, 0, -1):
        legend = figure.legend(lines.values(), lines, loc="outside lower center", ncols=fitting, **style)
        if fitting == 1 or legend.get_window_extent().width <= figure.bbox.width:
            break
        legend.remove()
    figure.set_figheight(figure.get_figheight() + 0.19 * (ceil(len(lines) / fitting) - 1))
    return described(figure, alt) if alt else figure


def _script(found: re.Match[str]) -> str:
    """An index or an exponent in small letters, if Unicode has them all."""
    mark, letters = found[1], found[2].strip("{}").replace(" ", "")
    if set(letters) <= _SCRIPTS[mark].keys():
        return "".join(_SCRIPTS[mark][each] for each in letters)
    return f"{mark}({letters})" if letters[1:] else mark + letters


def _spelt(words: str) -> str:
    """Words with their $mathematics$, and their numbers such as 3.2e+03, in Unicode."""
    words = re.sub(r"(?<=\d)e\+?(-?)0?(\d+)\b", r"×$10^{\1\2}$", words)
    parts = re.split(r"(?<!\\)\$(.+?)(?<!\\)\$", words)
    reader = LatexNodes2Text(keep_braced_groups=True, strict_latex_spaces="based-on-source")
    for i in range(1, len(parts), 2):
        glyphs = reader.latex_to_text(parts[i].replace(r"\|", "‖"))
        parts[i] = re.sub("[{}]", "", re.sub(r"([_^])(\{.*?\}|.)", _script, glyphs)).replace("-", "−")
    return " ".join("".join(parts).replace(r"\$", "$").split())


def described(figure: Figure, alt: str) -> Figure:
    """Say what the figure shows, for a reader who cannot see it. On paper this is its caption.

    The text is the figure's label, and a notebook stores it as the `alt` in the image's metadata.
    """
    alt = _spelt(alt)
    figure.set_label(alt)
    vars(figure)["_repr_mimebundle_"] = partial(_alt_metadata, alt)
    return figure


def last_values(curves: Mapping[str, Any]) -> str:
    """A sentence of alt text."""
    return "; ".join(f"{name} ends at {float(curve[-1]):.3g}" for name, curve in curves.items()) + "."


def _alt_metadata(alt: str, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    return {}, {"image/png": {"alt": alt}}
