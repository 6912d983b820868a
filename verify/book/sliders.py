"""Sliders over precomputed frames. They need no kernel, so they work in the book as they do in Jupyter."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from html import escape
from io import BytesIO
from itertools import product
from json import dumps
from math import prod
from typing import TYPE_CHECKING, Any

from tdcore import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_FRAMES = 150  # each is about 20 kB of the notebook
_LETTERS = {"alpha": "α", "beta": "β", "gamma": "γ", "epsilon": "ε", "eta": "η", "lam": "λ", "mu": "μ"}

# The dials are the digits of the frame's number, the last one the fastest, as in itertools.product.
_ON_INPUT = (
    "let frame = 0;"
    "for (const dial of this.querySelectorAll('input')) {"
    " const labels = JSON.parse(dial.dataset.labels);"
    " frame = frame * labels.length + Number(dial.value);"
    " dial.nextElementSibling.textContent = labels[dial.value]; }"
    "this.querySelector('img').src = this.dataset.frames.split(' ')[frame];"
    "this.querySelector('img').alt = JSON.parse(this.dataset.alts)[frame];"
)


@dataclass(repr=False)
class Slider:
    labels: dict[str, list[str]]
    start: tuple[int, ...]
    frames: dict[tuple[int, ...], bytes]
    alts: dict[tuple[int, ...], str]

    def __repr__(self) -> str:
        return f"<Slider over {', '.join(self.labels)}: {len(self.frames)} frames>"

    def _repr_html_(self) -> str:
        urls = {at: "data:image/png;base64," + b64encode(png).decode() for at, png in self.frames.items()}
        dials = "".join(
            f'<label style="display: inline-block; margin-right: 2em">{escape(name)} '
            f'<input type="range" min="0" max="{len(labels) - 1}" value="{i}" autocomplete="off" '
            f'style="vertical-align: middle" data-labels="{escape(dumps(labels))}"> '
            f'<span style="display: inline-block; min-width: 3.5em">{escape(labels[i])}</span></label>'
            for (name, labels), i in zip(self.labels.items(), self.start, strict=True)
        )
        return (
            f'<div class="tdverify-slider" oninput="{_ON_INPUT}" data-frames="{" ".join(urls.values())}" '
            f'data-alts="{escape(dumps(list(self.alts.values())))}"><div>{dials}</div>'
            f'<img alt="{escape(self.alts[self.start])}" style="max-width: 100%" '
            f'src="{urls[self.start]}"></div>'
        )


def slider(
    draw: Callable[..., "Figure"], /, start: Mapping[str, Any] | None = None, **dials: Iterable[Any]
) -> Slider:
    """Call `draw` with every combination of the `dials`, and show its figures under one slider a dial.

    `slider(draw, gamma=[Fraction(1, 2), Fraction(9, 10)], T=[10, 100], start={"T": 100})` draws four frames.
    All are drawn now, so an assertion in `draw` fails the cell. By default a dial opens at its first value.
    A figure's label is its alt text.
    """
    values = {name: list(dial) for name, dial in dials.items()}
    count = prod(map(len, values.values())) if values else 0
    if not 1 <= count <= MAX_FRAMES:
        raise InputError(f"a slider takes 1 to {MAX_FRAMES} frames, and these dials make {count}")
    opening = dict.fromkeys(values, 0)
    for name, value in (start or {}).items():
        if value not in values.get(name, []):
            raise InputError(f"start has {name} = {value}, which is on no dial")
        opening[name] = values[name].index(value)
    frames, alts = {}, {}
    for at in product(*(range(len(dial)) for dial in values.values())):
        chosen = {name: values[name][i] for name, i in zip(values, at, strict=True)}
        figure = draw(**chosen)
        where = ", ".join(f"{_LETTERS.get(name, name)} = {value}" for name, value in chosen.items())
        frames[at], alts[at] = _png(figure), f"At {where}. {figure.get_label()}".strip()
    labels = {_LETTERS.get(name, name): [str(value) for value in dial] for name, dial in values.items()}
    return Slider(labels, tuple(opening.values()), frames, alts)


def _png(figure: "Figure") -> bytes:
    from matplotlib import pyplot
    from PIL import Image

    full, small = BytesIO(), BytesIO()
    figure.savefig(full, format="png", facecolor="white")
    pyplot.close(figure)
    # A palette makes a plot a third of the size.
    Image.open(full).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(small, "png")
    return small.getvalue()
