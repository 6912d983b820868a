"""The words that statements are written in: symbols, definitions and the usual abbreviations."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from verify.language import printing
from verify.language.symbols import Definition, Symbol, name_of, notation, symbol
from verify.proof.acceptance import variables_of
from verify.proof.notation import (
    I,
    all_of,
    det,
    exp,
    floor,
    for_all,
    for_any,
    function,
    implies,
    ln,
    n,
    named,
    outer,
    pinv,
    positive_semidefinite,
    power,
    product_of,
    rank,
    sqrt,
    sum_of,
    trace,
    unit,
    zero,
)
from verify.proof.terms import (
    INT,
    MATRIX,
    PRINTERS,
    REAL,
    VECTOR,
    ProofError,
    Sort,
    Term,
    Value,
    fresh,
    make,
    substitute,
    term,
    variable,
)

__all__ = [
    "INT", "MATRIX", "REAL", "VECTOR", "I", "Term", "absolute", "all_of", "cases", "clip", "define", "det",
    "eventually", "exists", "exp", "floor", "for_all", "for_any", "function", "implies", "index", "integer",
    "limsup_at_most", "ln", "matrix", "maximum", "minimum", "n", "name_of", "norm", "norm1", "norm2",
    "notation", "outer", "pinv", "positive_definite", "positive_semidefinite", "power", "product_of", "rank",
    "real", "recursive", "sequence", "sqrt", "substitute", "sum_of", "symbol", "term", "trace", "unit",
    "vector", "zero",
]  # fmt: skip

PRINTERS.update(text=printing.text, latex=printing.latex)


def real(name: str, latex: str | None = None) -> Term:
    return symbol(name, REAL, latex)


def integer(name: str, latex: str | None = None) -> Term:
    return symbol(name, INT, latex)


def vector(name: str, latex: str | None = None) -> Term:
    return symbol(name, VECTOR, latex)


def matrix(name: str, latex: str | None = None) -> Term:
    return symbol(name, MATRIX, latex)


def index(letter: str, owner: str, sort: Sort = INT) -> Term:
    """A word's own bound variable, which is none of the author's even if it has the same letter."""
    return variable(Symbol(f"{letter} of {owner}", letter, hidden=True), sort)


def sequence(name: str, sort: Sort, first: Value, last: Value, latex: str | None = None) -> Term:
    """A sequence, of which a case gives the entries first, ..., last."""
    return variable(Symbol(name, latex, term(first), term(last)), (INT, sort))


def learned(name: str, sort: Sort, first: Value, last: Value, latex: str | None = None) -> Term:
    """A sequence that a learner's run computes."""
    return variable(Symbol(name, latex, term(first), term(last), learned=True), (INT, sort))


def define(
    text: str,
    parameters: Term | Sequence[Term],
    body: Value,
    latex: str | None = None,
    compute: Callable[..., Any] | None = None,
    shortcut: Callable[..., Callable[..., Any]] | None = None,
) -> Term:
    """Name a quantity: `A = define("A[#1]", t, body, "A_{#1}")` is then used as `A[t - 1]`.

    `compute(*parameters, *uses)` evaluates a body that cannot be evaluated as written, such as one that
    speaks of all vectors; `uses` are the body's other variables, in the order of their names.
    `shortcut(**uses)` returns a quicker function of the parameters. Only the search and reports on
    long logs take shortcuts: a witness is judged by the body.
    """
    shown = (parameters,) if isinstance(parameters, Term) else tuple(parameters)
    uses = tuple(each for each in variables_of(term(body)) if each not in set(shown))
    default = text.replace("_", r"\_").replace("[", "_{").replace("]", "}")
    default = re.sub(r"^[a-z]{3,}", r"\\mathrm{\g<0>}", default)  # a word, and no product of letters
    definition = Definition(text, latex or default, shown, uses, term(body), compute, shortcut)
    result = definition.at(*shown)
    for each in reversed(shown):
        result = function(each, result)
    return result


def recursive(
    text: str, first: Value, start: Value, step: Callable[[Term, Term], Value], latex: str, sort: Sort = None
) -> Term:
    """The sequence q with q[first] = start and q[t] = step(t, q[t - 1]) afterwards."""
    sort = sort or (REAL if term(start).sort == INT else term(start).sort)
    t, k, before = index("t", text), index("k", text), index("q", text, sort)
    fold = make("fold", function(k, function(before, step(k, before))), start, term(first) + 1, t)
    return define(text, t, fold, latex)


def cases(condition: Term, yes: Value, no: Value) -> Term:
    return make("if", condition, yes, no)


def maximum(p: Value, q: Value) -> Term:
    return named("maximum", cases(term(p) <= q, q, p), p, q)


def minimum(p: Value, q: Value) -> Term:
    return named("minimum", cases(term(p) <= q, p, q), p, q)


def absolute(p: Value) -> Term:
    return abs(term(p))


def clip(p: Value, bound: Value) -> Term:
    """p, moved into [-bound, bound]."""
    return named("clip", maximum(-term(bound), minimum(p, bound)), p, bound)


def norm2(v: Term) -> Term:
    return named("norm2", v @ v, v)


def norm(v: Term) -> Term:
    return named("norm", sqrt(v @ v), v)


_u, _i = index("u", "a norm", VECTOR), index("i", "a norm")
norm1 = define("‖#1‖₁", _u, sum_of(_i, 1, n, absolute(unit(_i) @ _u)), r"\left\|#1\right\|_1")


def positive_definite(M: Term) -> Term:
    u = fresh(variable("u", VECTOR), M.free)
    return named("positive_definite", (M == M.T) & for_any(u, implies(u @ u > 0, u @ M @ u > 0)), M)


def exists(each: Term, body: Term) -> Term:
    return named("exists", ~for_any(each, ~body), function(each, body))


def eventually(T: Term, body: Term) -> Term:
    """`body` holds for all large enough T."""
    start = fresh(integer("T_0"), body.free | {T})
    return named("eventually", exists(start, for_any(T, implies(start <= T, body))), function(T, body))


def limsup_at_most(T: Term, quantity: Term, bound: Value) -> Term:
    """The limit superior of `quantity`, as T grows, is at most `bound`."""
    if T in term(bound).free:
        raise ProofError("the bound of a limit cannot depend on the variable that grows")
    delta = fresh(real("delta"), quantity.free | term(bound).free | {T})
    meaning = for_any(delta, implies(delta > 0, eventually(T, quantity <= bound + delta)))
    return named("limsup", meaning, function(T, quantity), bound)


def by_name(variables: Sequence[Term], values: Mapping[str, Any]) -> dict[Term, Any]:
    known = {name_of(each): each for each in variables}
    if unknown := sorted(set(values) - set(known)):
        raise ProofError(f"no variable is called {unknown[0]}; there are {', '.join(known)}")
    return {known[name]: value for name, value in values.items()}
