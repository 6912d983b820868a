"""The explorer with a kernel behind it: any values, a sequence or a learner of your own, and the search."""

import re
from collections.abc import Callable
from html import escape
from io import BytesIO
from typing import Any

import ipywidgets as widgets

from tdcore import InputError, Learner, Stream
from tdcore.bellman import sequences
from tdcore.worlds import ring_walk
from verify import explorer, sb
from verify.explorer import Predictors
from verify.figures.bellman import explore

OFFSET, FADING, BLOCKS, TYPED, SEARCH = "level offset", "fading offset", "blocks of ±1", "typed in", "search"
LONGEST = 2000  # steps: the means are exact, and a longer sequence would stall the dials
COUNTS = {"T": 1, "growth": 0}  # the dials that take whole numbers, and the least for each
MEANS = {
    "error": sb.error,
    "error of f*": sb.error_star,
    "regret": sb.regret,
    "TD regret": sb.td_regret,
    "instability": sb.instability,
}
# Each dial's label and first value. They are text, so that 2/3 stays exact.
DIALS = {
    "gamma": ("γ", "2/3"),
    "T": ("steps T", "40"),
    "amplitude": ("amplitude a", "1"),
    "half_life": ("half-life", "10"),
    "growth": ("growth", "1"),
    "f": ("fₜ(xₜ), t = 0…T", "1 1 1 0 0 0 1 1 1"),
    "f_next": ("fₜ(xₜ₊₁), t < T", "3/2 3/2 3/2 0 0 0 3/2 3/2"),
    "budget": ("budget B", "1/4"),
}

Source = tuple[Callable[..., Predictors], list[str]]  # what makes a sequence, and the dials that it takes


def _typed(gamma: Any, f: list[str] | None, f_next: list[str] | None) -> Predictors:
    if f and f_next and len(f_next) != len(f) - 1:
        raise InputError(
            f"The first list has {len(f)} numbers, so the second needs {len(f) - 1}, and it has "
            f"{len(f_next)}. Leave it empty for a sequence with no instability."
        )
    return explorer.predictors(gamma, f or [], f_next)


def _blocks(gamma: Any, T: int, growth: int) -> Predictors:
    return explorer.played(*sequences.td_blocks(T, gamma, growth))


SOURCES: dict[str, Source] = {
    OFFSET: (explorer.offset, ["gamma", "T", "amplitude", "stability"]),
    FADING: (explorer.fading, ["gamma", "T", "amplitude", "half_life"]),
    BLOCKS: (_blocks, ["gamma", "T", "growth"]),
    TYPED: (_typed, ["gamma", "f", "f_next"]),
    SEARCH: (explorer.worst_within, ["gamma", "T", "amplitude", "budget"]),
}


def _source(name: str, own: Any, stream: Stream | None) -> Source:
    if isinstance(own, Predictors):
        return (lambda: own), []
    if not isinstance(own, Learner):
        raise InputError(f"{name} must be a learner or the result of `predictors`, not {type(own).__name__}")
    if stream is None:
        return (lambda gamma, T: explorer.played(own, ring_walk(T, gamma=gamma))), ["gamma", "T"]
    return (lambda: explorer.played(own, stream)), []


class Explorer(widgets.VBox):
    """Dials over the picture of `explore`. `sequence` is what it shows, as exact `Predictors`.

    Each keyword adds a learner or a sequence to the menu. Learners run on `stream`, or else
    on the ring walk at the γ and T of the dials.
    """

    def __init__(self, stream: Stream | None = None, **own: Learner | Predictors) -> None:
        self.sources = SOURCES | {name: _source(name, each, stream) for name, each in own.items()}
        look: dict[str, Any] = {"style": {"description_width": "8em"}}
        self.menu = widgets.Dropdown(options=list(self.sources), description="sequence", **look)
        self.dials = {
            name: widgets.Text(value, description=label, continuous_update=False, **look)
            for name, (label, value) in DIALS.items()
        }
        self.dials["stability"] = widgets.FloatSlider(
            max=1, step=0.01, description="stability", continuous_update=False, **look
        )
        self.button = widgets.Button(description="Find the worst sequence within B", layout={"width": "20em"})
        self.numbers = widgets.HTML()
        self.picture = widgets.Image(format="png", layout={"max_width": "100%", "align_self": "flex-start"})
        self.sequence: Predictors | None = None
        shaping = [self.menu, *(dial for name, dial in self.dials.items() if name != "budget")]
        rows = shaping, [self.dials["budget"], self.button]
        controls = (widgets.Box(row, layout={"flex_flow": "wrap"}) for row in rows)
        super().__init__([*controls, self.numbers, self.picture])
        for control in (self.menu, *self.dials.values()):
            control.observe(self._changed, "value")
        self.button.on_click(self._search)
        self._changed()

    def __repr__(self) -> str:
        return "<The live explorer: run this cell in Jupyter>"

    def _changed(self, _: Any = None) -> None:
        for name, dial in self.dials.items():
            shown = name == "budget" or name in self.sources[self.menu.value][1]
            dial.layout.display = None if shown else "none"
        if self.menu.value == SEARCH:  # which takes seconds, so it waits for the button
            self._clear("Press the button to search with these values.")
        else:
            self.numbers.value = "Working…"  # a learner's first run has to compile it
            self._show()

    def _search(self, _: Any) -> None:
        self.menu.value = SEARCH
        self._clear("Searching…")
        self._show()

    def _clear(self, message: str) -> None:
        """The old picture goes too, since it is not of the values on the dials."""
        self.sequence, self.numbers.value, self.picture.layout.display = None, escape(message), "none"

    def _value(self, name: str) -> Any:
        label, text = self.dials[name].description, str(self.dials[name].value)
        if name in ("f", "f_next"):
            return re.findall(r"[^\s,()\[\]]+", text) or None
        try:
            value = explorer.exact(text)
        except InputError as error:
            raise InputError(f"{label}: {error}") from None
        if name not in COUNTS:
            return value
        if value.denominator != 1 or not COUNTS[name] <= value <= LONGEST:
            raise InputError(f"{name} must be a whole number from {COUNTS[name]} to {LONGEST}, not {text}")
        return int(value)

    def _show(self) -> None:
        make, dials = self.sources[self.menu.value]
        try:
            sequence, png = make(**{name: self._value(name) for name in dials}), BytesIO()
            explore(sequence, td=True).savefig(png, format="png")
            means = ", ".join(
                f"{name} <b>{float(sequence.mean(each)):.4g}</b>" for name, each in MEANS.items()
            )
        except Exception as error:  # Jupyter hides what a callback raises, and the learner is the reader's
            self._clear(str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}")
            return
        self.sequence, self.picture.value, self.picture.layout.display = sequence, png.getvalue(), None
        self.numbers.value = f"Means: {means}. (9) {'holds' if sequence.satisfies() else 'fails'}."
