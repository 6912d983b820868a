"""Terms as plain text and as LaTeX."""

import re
from collections.abc import Iterable
from functools import lru_cache

from verify.language.symbols import Definition, Symbol, name_of, notation, symbol
from verify.proof.terms import INT, SCALARS, VECTOR, Term, fresh, term

FORMULA, LOGIC, RELATION, SUM, BIG, PRODUCT, POWER, ATOM = range(8)  # how tightly each form binds
GREEK = "alpha beta gamma delta epsilon eta theta kappa lambda mu nu xi rho sigma tau phi psi omega Phi Psi"

_FIRST_CASE = r"\begin{cases} #2 & \text{if } #1 \\ "
_CASES = _FIRST_CASE + r"#3 & \text{otherwise} \end{cases}"
_CASES_IN_A_ROW = r"\Big[#2 \allowbreak\text{ if }\, #1; \allowbreak\text{ otherwise }\, #3\Big]"
LONG_CASES = 450  # characters. A line cannot break within the cases of a brace, and can within a row
_FOLD = r"\operatorname{fold}_{#1=#4}^{#5}\left(#2;\ #3\right)"

# name: (text, LaTeX, how tightly it binds, how tightly each part must bind)
FORMS: dict[str, tuple[str, str, int, tuple[int, ...]]] = {
    "add": ("#1 + #2", "#1 + #2", SUM, (SUM, SUM)),
    "subtract": ("#1 - #2", "#1 - #2", SUM, (SUM, BIG)),
    "negate": ("-#1", "-#1", SUM, (BIG,)),
    "scale": ("#1·#2", r"#1 \, #2", PRODUCT, (PRODUCT, PRODUCT)),
    "times": ("#1·#2", r"#1 \cdot #2", PRODUCT, (PRODUCT, PRODUCT)),
    "scale sum": ("#1·#2", r"#1 \, #2", BIG, (PRODUCT, BIG)),
    "divide": ("#1/#2", r"\frac{#1}{#2}", PRODUCT, (PRODUCT, POWER)),
    "power": ("#1^#2", "{#1}^{#2}", POWER, (ATOM, ATOM)),
    "matmul": ("#1 #2", "#1 #2", PRODUCT, (PRODUCT, PRODUCT)),
    "dot": ("#1' #2", r"{#1}^{\top} #2", PRODUCT, (ATOM, PRODUCT)),
    "form": ("#1' #2 #3", r"{#1}^{\top} #2 #3", PRODUCT, (ATOM, PRODUCT, PRODUCT)),
    "row": ("#2' #1", r"{#2}^{\top} #1", PRODUCT, (PRODUCT, ATOM)),
    "outer": ("#1 #2'", r"#1 {#2}^{\top}", PRODUCT, (PRODUCT, ATOM)),
    "transpose": ("#1'", r"{#1}^{\top}", POWER, (ATOM,)),
    "trace": ("tr(#1)", r"\operatorname{Tr}\left(#1\right)", ATOM, (0,)),
    "index": ("#1[#2]", "{#1}_{#2}", ATOM, (ATOM, 0)),
    "indices": ("#1[#2][#3]", "{#1}_{#2, #3}", ATOM, (ATOM, 0, 0)),
    "apply": ("#1(#2)", r"#1\left(#2\right)", ATOM, (ATOM, 0)),
    "pinv": ("#1⁺", "{#1}^{+}", POWER, (ATOM,)),
    "unit": ("unit[#1]", r"\mathbf{e}_{#1}", ATOM, (0,)),
    "sqrt": ("sqrt(#1)", r"\sqrt{#1}", ATOM, (0,)),
    "floor": ("floor(#1)", r"\left\lfloor #1 \right\rfloor", ATOM, (0,)),
    "if": ("(#2 if #1 else #3)", _CASES, ATOM, (0, 0, 0)),
    "<=": ("#1 ≤ #2", r"#1 \le #2", RELATION, (SUM, SUM)),
    "<": ("#1 < #2", r"#1 \lt #2", RELATION, (SUM, SUM)),
    "==": ("#1 = #2", "#1 = #2", RELATION, (SUM, SUM)),
    "!=": ("#1 ≠ #2", r"#1 \ne #2", RELATION, (SUM, SUM)),
    "not": ("not #1", r"\neg #1", RELATION, (ATOM,)),
    "implies": ("#1 ⇒ #2", r"#1 \; \Rightarrow\; #2", FORMULA, (LOGIC, FORMULA)),
    "zero": ("0", "0", ATOM, ()),
    "absolute": ("|#1|", r"\left|#1\right|", ATOM, (0,)),
    "maximum": ("max(#1, #2)", r"\max\left(#1, #2\right)", ATOM, (0, 0)),
    "minimum": ("min(#1, #2)", r"\min\left(#1, #2\right)", ATOM, (0, 0)),
    "clip": ("clip(#1, #2)", r"C_{#2}\left(#1\right)", ATOM, (0, 0)),
    "norm": ("‖#1‖", r"\left\|#1\right\|", ATOM, (0,)),
    "square of a norm": ("(#1)^2", r"\left(#1\right)^2", POWER, (0,)),
    "norm2": ("‖#1‖^2", r"\left\|#1\right\|^2", POWER, (0,)),
    "expectation": ("E[#1]", r"\mathbb{E}\left[#1\right]", ATOM, (0,)),
    "positive_definite": ("#1 is positive definite", r"#1 \succ 0", RELATION, (SUM,)),
    "positive_semidefinite": ("#1 is positive semidefinite", r"#1 \succeq 0", RELATION, (SUM,)),
    # For a binder, #1 is its variable and #2 its body.
    "lambda": ("#1 ↦ #2", r"#1 \mapsto #2", FORMULA, (0, 0)),
    "forall": ("for all #1: #2", r"\forall #1\colon\ #2", FORMULA, (0, 0)),
    "exists": ("for some #1: #2", r"\exists #1\colon\ #2", FORMULA, (0, 0)),
    "choose": ("(some #1 with #2)", r"\left(\text{some } #1 \text{ with } #2\right)", ATOM, (0, 0)),
    "eventually": ("for all large #1: #2", r"\text{for all large } #1:\ #2", FORMULA, (0, 0)),
    "limsup": ("limsup_#1 #2 ≤ #3", r"\limsup_{#1 \to \infty} #2 \le #3", RELATION, (0, BIG, SUM)),
    "for_all": ("for #1 = #3..#4: #2", r"\forall\, #3 \le #1 \le #4\colon\ #2", FORMULA, (0, 0, 0, 0)),
    "sum": ("Σ_{#1=#3..#4} #2", r"\sum_{#1=#3}^{#4} #2", BIG, (0, BIG, 0, 0)),
    "product": ("Π_{#1=#3..#4} #2", r"\prod_{#1=#3}^{#4} #2", BIG, (0, BIG, 0, 0)),
    "fold": ("fold(#1 = #4..#5, #2, from #3)", _FOLD, ATOM, (0,) * 5),
}  # fmt: skip
TALL = re.compile(r"\\(frac|sum|prod|begin)")
BINDERS = {"forall", "exists", "choose", "eventually", "limsup", "for_all", "sum", "product", "fold"}
Scope = frozenset[Term]  # what a bound variable must not look like: the free ones, and those bound outside


def text(node: Term) -> str:
    return _show(node, False, node.free)[0]


def latex(node: Term) -> str:
    return _show(node, True, node.free)[0]


def is_relation(node: Term) -> bool:
    """Whether it holds together beside an "and", with no brackets."""
    return _show(node, True, node.free)[1] >= RELATION


def relation(node: Term) -> str:
    """A comparison in LaTeX without its left side, to continue a chain."""
    return _fill(FORMS[node.op][1], ["", _bracket(node.args[1], SUM, True, node.free)])


def _bracket(node: Term, at_least: int, tex: bool, scope: Scope) -> str:
    shown, binds = _show(node, tex, scope)
    if binds >= at_least:
        return shown
    if not tex or not TALL.search(shown):
        return f"({shown})"
    # A line can break between brackets of a fixed size.
    return rf"\Big({shown}\Big)" if len(shown) > 120 else rf"\left({shown}\right)"


def _tidy(template: str, parts: list[str]) -> str:
    """Fit a LaTeX template to its parts: stack indices on exponents, and stretch only tall brackets."""

    def base(match: re.Match[str]) -> str:
        bare, count = parts[int(match[1]) - 1], 1
        while count:
            bare, count = re.subn(r"\{[^{}]*\}", "", bare)
        if bare.endswith(")") or not (match[2] in bare or "'" in bare):
            return f"#{match[1]}{match[2]}"
        return f"(#{match[1]})^" if match[2] == "^" else match[0]

    template = re.sub(r"\{#(\d)\}([_^])", base, template)
    if not any(map(TALL.search, parts)):
        template = template.replace(r"\left|", r"\lvert ").replace(r"\right|", r"\rvert ")
        template = re.sub(r"\\(left|right)(?![a-z])", "", template)
    return template


def _fill(template: str, parts: list[str]) -> str:
    return re.sub(r"#(\d)", lambda match: parts[int(match[1]) - 1], template)


@lru_cache(maxsize=20_000)
def _symbol(node: Term, tex: bool) -> str:
    name, label = name_of(node), node.data[1]
    while isinstance(label, tuple):
        label = label[0]
    bare = name.rstrip("'")
    if not tex:
        return (label.latex if getattr(label, "hidden", False) else bare) + name[len(bare) :]
    if isinstance(label, Symbol) and label.latex:
        shown = label.latex
    elif bare in GREEK.split() or bare in ("ln", "exp", "det"):
        shown = "\\" + bare
    elif re.fullmatch(r"[A-Za-z](_\w)?", bare):
        shown = bare
    else:
        shown = r"\text{" + re.sub(r"[^A-Za-z0-9]", " ", bare) + "}"
    return shown + name[len(bare) :]


def _apart(bound: Term, others: Iterable[Term]) -> Term:
    """A bound variable that looks like none of the others: itself, another index, or one with primes."""
    taken = {_symbol(each, tex) for each in others for tex in (False, True)}
    spare = [symbol(letter, INT) for letter in "sjikm"] if bound.sort == INT else []
    while taken & {_symbol(bound, False), _symbol(bound, True)}:
        bound = spare.pop(0) if spare else fresh(bound, {bound})
    return bound


def _is_a_word(node: Term) -> bool:
    """Side by side, two such factors would read as a phrase."""
    return node.op == "variable" and _symbol(node, True).startswith(r"\text")


def _runs_together(left: Term, right: str) -> bool:
    """Whether the factors need a dot, as in L · 2W, and in 2 · 1/x, which is no mixed number."""
    return right[0].isdigit() or (left.op == "number" and bool(re.match(r"\\t?frac\{\d", right)))


def _form(node: Term, scope: Scope) -> tuple[str, tuple[Term, ...]]:
    """The entry of FORMS for a node, and its parts."""
    op, args = node.op, node.args
    match op:
        case "named" if node.data == "expectation":  # the variables that it binds go without saying
            while args[-1].op == "lambda":
                args = args[-1].args
            return node.data, args[-1:]
        case "named":
            op, args = node.data, args[1:]
        case "scale" if args[0].op == "number" and args[0].data == -1:
            return "negate", args[1:]
        case "scale" if notation(args[1]) in ("sum", "product"):
            op = "scale sum"
        case "scale" if args[1].op == "number" or any(map(_is_a_word, args)):
            op = "times"
        case "scale" if _runs_together(args[0], _bracket(args[1], PRODUCT, True, scope)):
            op = "times"
        case "power" if notation(args[0]) == "norm" and node.data == 2:
            return "square of a norm", args
        case "power":
            args = (args[0], term(node.data))
        case "matmul" if args[0].op == "matmul" and args[0].args[0].sort == args[1].sort == VECTOR:
            return "form", (*args[0].args, args[1])
        case "matmul" if args[0].sort == VECTOR:
            op = "dot" if node.sort in SCALARS else "row"
        case "apply" if args[0].op == "constant" and name_of(args[0]) in FORMS:
            return name_of(args[0]), args[1:]
        case "apply" if args[0].op == "apply" and args[0].sort[0] == args[0].args[0].sort[0] == INT:
            return "indices", (*args[0].args, args[1])
        case "apply" if args[0].sort[0] == "integer":
            op = "index"
        case "not" if args[0].op == "==":
            return "!=", args[0].args
    if op in BINDERS or op == "lambda":
        binder, rest = (node, ()) if op == "lambda" else (args[0], args[1:])
        bound = _apart(binder.args[0] if binder.op == "lambda" else symbol("k", binder.sort[0]), scope)
        args = (bound, binder(bound), *rest)
    return op, args


@lru_cache(maxsize=20_000)
def _show(node: Term, tex: bool, scope: Scope) -> tuple[str, int]:
    if node.op in ("variable", "constant"):
        return _symbol(node, tex), ATOM
    if node.op == "number":
        value = node.data
        if value.denominator > 1 and tex:
            return (
                rf"{'-' * (value < 0)}\tfrac{{{abs(value.numerator)}}}{{{value.denominator}}}",
                SUM if value < 0 else POWER,
            )
        return str(value), SUM if value < 0 else ATOM if value.denominator == 1 else PRODUCT
    if node.op == "lambda" and node.args[1].op == "apply":
        function, argument = node.args[1].args
        if argument is node.args[0] and argument not in function.free:  # t ↦ y[t] is y
            return _show(function, tex, scope)
    if node.op in ("and", "or"):
        word = rf" \allowbreak\text{{ {node.op} }}\, " if tex else f" {node.op} "
        parts = [_bracket(arg, LOGIC if arg.op == node.op else RELATION, tex, scope) for arg in node.args]
        return word.join(parts) or ("true" if node.op == "and" else "false"), LOGIC
    if node.op == "named" and isinstance(node.data, Definition):
        return _defined(node, tex, scope), ATOM
    if node.op == "named" and node.data not in FORMS:
        return _show(node.args[0], tex, scope)
    name, args = _form(node, scope | node.free)
    plain, typeset, binds, needs = FORMS[name]
    if tex and name in ("divide", "power"):
        needs = (0, 0) if name == "divide" else (ATOM, 0)
    if tex and name == "scale" and args[0].op == "matmul" and (args[1].op == "matmul" or node.sort == VECTOR):
        needs = (POWER, POWER if args[1].sort in SCALARS else PRODUCT)  # (u'v) v, and not u'v v
    if tex and name == "if":  # with no brackets, what follows would read as part of its first condition
        binds = RELATION
    if tex and name in ("==", "<=", "<") and args[1].op == "if":
        needs = (SUM, RELATION)
    if name in BINDERS or name == "lambda":
        scope |= {args[0]}
    parts = [_bracket(arg, need, tex, scope) for arg, need in zip(args, needs, strict=True)]
    if tex and name == "if" and sum(map(len, parts)) > LONG_CASES:
        return _fill(_CASES_IN_A_ROW, parts), ATOM
    if tex and name == "if" and args[2].op == "if":  # one brace for all
        value, condition = (_show(args[2].args[k], tex, scope)[0] for k in (1, 0))
        rest = parts[2].removeprefix(_fill(_FIRST_CASE, [condition, value]))
        return _fill(
            _FIRST_CASE + r"#4 & \text{else if } #3 \\ #5", [*parts[:2], condition, value, rest]
        ), binds
    return _fill(_tidy(typeset, parts) if tex else plain, parts), binds


def _defined(node: Term, tex: bool, scope: Scope) -> str:
    definition, count = node.data, len(node.data.parameters)
    parts = [_show(each, tex, scope)[0] for each in node.args[1:]]
    shown = _fill(_tidy(definition.latex, parts) if tex else definition.text, parts)
    changed = [
        f"{_symbol(old, tex)} := {_show(new, tex, scope)[0]}"
        for old, new in zip(definition.uses, node.args[1 + count :], strict=True)
        if old is not new
    ]
    return f"{shown}[{', '.join(changed)}]" if changed else shown


def _parameters(definition: Definition) -> list[Term]:
    shown: list[Term] = []
    for each in definition.parameters:
        shown.append(_apart(each, [*definition.uses, *shown]))
    return shown


def printed_parts(roots: Iterable[Term]) -> dict[Term, None]:
    """The parts that are printed, here or among the definitions."""
    seen, pending = dict[Term, None](), list(roots)
    while pending:
        if (node := pending.pop()) not in seen:
            seen[node] = None
            pending += node.args[1:] if notation(node) else node.args
    return seen


def definitions_in(roots: Iterable[Term]) -> list[Term]:
    """Each named quantity at its own parameters, innermost first. Its body is its first argument."""
    found: dict[Definition, Term] = {}
    seen: set[Term] = set()

    def visit(node: Term) -> None:
        if node in seen:
            return
        seen.add(node)
        for arg in node.args:
            visit(arg)
        if isinstance(node.data, Definition) and node.data not in found:
            found[node.data] = node

    for root in roots:
        visit(root)
    return [each.at(*_parameters(each)) for each in found]
