"""Formulas for the PDF. Terms print as LaTeX, and this spells that for Typst, one symbol for another.

Nothing is guessed or dropped: a command that is not known here is an error.
"""

import re
from collections import deque
from functools import cache

from pylatexenc.latex2text import LatexNodes2Text

_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\*?\}|\\[a-zA-Z]+|\\.|\d+(?:\.\d+)?|:=|.", re.S)
_SAME_NAME = "ln log exp det dim max min sup inf lim limsup arg sin cos sum quad"
_SYMBOLS = {
    **{rf"\{name}": name for name in _SAME_NAME.split()},
    **dict.fromkeys([r"\displaystyle", r"\textstyle", r"\allowbreak", r"\!", r"\limits"], ""),
    **dict.fromkeys([r"\ ", "~"], "space"),
    **dict.fromkeys([r"\|", r"\Vert"], 'class("normal", ‖)'),
    "|": r'class("normal", \|)', r"\lvert": r'class("opening", \|)', r"\rvert": r'class("closing", \|)',
    r"\lVert": 'class("opening", ‖)', r"\rVert": 'class("closing", ‖)',
    r"\,": "thin", r"\;": "med", r"\qquad": "wide", r"\prod": "product", r"\bmod": "mod", "&": "&",
    r"\lt": "<", r"\gt": ">", r"\le": "≤", r"\ge": "≥", r"\ne": "≠", r"\neg": "¬",
    r"\succ": "≻", r"\succeq": "⪰", r"\perp": "⟂", r"\to": "→", r"\cdot": "⋅", r"\mid": "∣", r"\pm": "±",
    r"\colon": 'class("punctuation", :)', r"\epsilon": "ϵ", r"\varepsilon": "ε", r"\phi": "ϕ", r"\ell": "ℓ",
    "+": "+", "=": "=", "-": "-", "*": "*", ":=": ":=", "/": r'class("normal", \/)', r"\{": r"\{",
    r"\}": r"\}", r"\_": r"\_", r"\%": r"\%", r"\top": 'class("normal", ⊤)',
}  # fmt: skip
_OF_ONE = {
    r"\hat": "hat({})", r"\tilde": "tilde({})", r"\bar": "macron({})", r"\overline": "overline({})",
    r"\sqrt": "sqrt({})", r"\mathbf": "bold(upright({}))", r"\mathbb": "bb({})", r"\mathcal": "cal({})",
    r"\mathrm": "upright({})", r"\mathsf": "sans(upright({}))", r"\mathit": "italic({})",
    r"\underbrace": "limits(underbrace({}))", r"\overbrace": "limits(overbrace({}))",
}  # fmt: skip
_OF_TWO = {r"\frac": "frac({}, {})", r"\dfrac": "display(frac({}, {}))", r"\tfrac": "inline(frac({}, {}))"}
_OF_WORDS = {r"\text": "{}", r"\textrm": "{}", r"\operatorname": "op({})"}
_SIZES = {r"\big": 1.2, r"\Big": 1.8, r"\bigl": 1.2, r"\bigr": 1.2, r"\Bigl": 1.8, r"\Bigr": 1.8}
_FENCES = {"|": r"\|", r"\|": "‖", ".": ""}
_UNBREAKABLE, LONG = ("frac(", "sqrt(", "cases("), 300  # past this many characters, it may not fit a line


class UnknownTeX(ValueError):
    """A formula that cannot be spelt for Typst."""


def quoted(words: str) -> str:
    return '"' + re.sub(r'[\\"]', r"\\\g<0>", words).replace("\n", r"\n") + '"'


@cache
def _symbol(token: str) -> str:
    if token in _SYMBOLS:
        return _SYMBOLS[token]
    if not token.startswith("\\"):
        return token if token[0].isalnum() else "\\" + token  # or Typst would pair up the brackets
    if token[1:].isalpha() and len(glyph := LatexNodes2Text().latex_to_text(token + "{}").strip()) == 1:
        return _symbol(glyph)
    raise UnknownTeX(f"the command {token} is not known")


class _Reader:
    def __init__(self, source: str) -> None:
        self.tokens = deque(_TOKEN.findall(source))

    def peek(self) -> str:
        while self.tokens and self.tokens[0].isspace():
            self.tokens.popleft()
        return self.tokens[0] if self.tokens else ""

    def take(self) -> str:
        if not self.peek():
            raise UnknownTeX("it ends too soon")
        return str(self.tokens.popleft())

    def row(self, *ends: str) -> str:
        """All up to the first of `ends`, which is left unread."""
        atoms: list[str] = []
        while self.peek() not in ends:
            atom = self.with_scripts('""' if self.peek() in ("^", "_") else self.atom())
            if len(atom) > LONG and atom.startswith(_UNBREAKABLE):
                atom = f"#fit(${atom}$)"
            elif atom == "thin" and sum(map(len, atoms[-12:])) > LONG:
                atom = 'class("binary", "")'  # a line may break after an operator, here an unseen one
            atoms.append(atom)
        return " ".join(filter(None, atoms)) or '""'

    def rows(self, begin: str) -> list[str]:
        ends = r"\\", begin.replace("begin", "end")
        found = [self.row(*ends)]
        while self.take() == ends[0]:
            found.append(self.row(*ends))
        return found

    def with_scripts(self, base: str) -> str:
        scripts: dict[str, list[str]] = {}
        while self.peek() in ("^", "_", "'"):
            mark = self.take()
            scripts.setdefault("b" if mark == "_" else "t", []).append(
                "′" if mark == "'" else self.argument()
            )
        places = "".join(f", {place}: {' '.join(parts)}" for place, parts in scripts.items())
        return f"attach({base or quoted('')}{places})" if scripts else base

    def argument(self) -> str:
        if len(self.peek()) > 1 and self.peek()[0].isdigit():  # as in \frac12
            self.tokens.extendleft(reversed(self.tokens.popleft()))
        return self.atom()

    def fence(self) -> str:
        token = self.take()
        return _FENCES[token] if token in _FENCES else _symbol(token)

    def words(self) -> str:
        if self.take() != "{" or "}" not in self.tokens:
            raise UnknownTeX("words go in braces")
        tokens = list(iter(self.tokens.popleft, "}"))
        if unknown := [each for each in tokens if re.match(r"\\[a-zA-Z]|[{$]", each)]:
            raise UnknownTeX(f"{unknown[0]} is not known among words")
        return quoted("".join(each.removeprefix("\\") for each in tokens))

    def atom(self) -> str:
        token = self.take()
        if token == "{":
            inner, _ = self.row("}"), self.take()
            return inner
        if token in _OF_ONE:
            if self.peek() == "[":
                raise UnknownTeX(f"{token} has an option")
            return _OF_ONE[token].format(self.argument())
        if token in _OF_TWO:
            return _OF_TWO[token].format(self.argument(), self.argument())
        if token in _OF_WORDS:
            return _OF_WORDS[token].format(self.words())
        if token in _SIZES:
            return f"stretch({self.fence()}, size: #{_SIZES[token]}em)"
        if token == r"\forall" and self.peek() == r"\," and r"\colon" in self.tokens:
            head, _ = self.row(r"\colon"), self.take()
            return f'class("punctuation", ∀ {head} class("normal", :))'  # one piece: no line breaks a range
        if token == r"\left":
            opening, inner, _ = self.fence(), self.row(r"\right"), self.take()
            return f"lr({opening} {inner} {self.fence()})"
        if token == r"\begin{cases}":
            return f"cases({', '.join(row.replace(' & ', ' quad & ') for row in self.rows(token))})"
        if token in (r"\begin{aligned}", r"\begin{split}"):
            return r" \ ".join(row.replace(" & & ", " & quad & ") for row in self.rows(token))
        if token == "}":
            raise UnknownTeX("its braces do not match")
        return _symbol(token)


@cache
def to_typst(source: str) -> str:
    return _Reader(source).row("")
