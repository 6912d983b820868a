"""A verdict is about a statement's meaning, and a reader sees its notation. The two must agree."""

import re
from collections.abc import Callable, Iterable, Iterator

from verify import language
from verify.language import INT, Term
from verify.language.printing import FORMS, text
from verify.language.symbols import Definition, Symbol, name_of, notation
from verify.proof.normal import key
from verify.proof.terms import ProofError


def _binder(build: Callable[..., Term]) -> Callable[..., Term]:
    return lambda each, *rest: build(each.args[0], each.args[1], *rest)


def _over_range(build: Callable[..., Term]) -> Callable[..., Term]:
    return lambda each, first, last: build(each.args[0], first, last, each.args[1])


# How each abbreviation is made from the parts that it shows.
MEANINGS: dict[str, Callable[..., Term]] = {
    **{name: getattr(language, name) for name in ("absolute", "maximum", "minimum", "clip", "norm", "norm2")},
    "power": language.power,
    "positive_definite": language.positive_definite,
    "positive_semidefinite": language.positive_semidefinite,
    "exists": _binder(language.exists),
    "eventually": _binder(language.eventually),
    "limsup": _binder(language.limsup_at_most),
    "for_all": _over_range(language.for_all),
    "sum": _over_range(language.sum_of),
    "product": _over_range(language.product_of),
}


def means_what_it_shows(node: Term) -> bool:
    name, (meaning, *shown) = node.data, node.args
    if isinstance(name, Definition):
        expected = language.substitute(name.body, dict(zip(name.parameters + name.uses, shown, strict=True)))
    elif name == "zero":
        expected = language.zero(node.sort)
    elif name == "expectation":
        expected = meaning.args[0](*shown)
    elif name in MEANINGS:
        expected = MEANINGS[name](*shown)
    else:
        return name not in FORMS  # any other is printed and evaluated by its meaning
    return expected is meaning or key(expected) == key(meaning)


def _nodes(root: Term) -> Iterator[Term]:
    """The nodes that are printed, in the statement or among its definitions."""
    pending, seen = [root], {root}
    while pending:
        yield (node := pending.pop())
        parts = node.args[1:] if notation(node) in FORMS else node.args
        if isinstance(node.data, Definition):
            parts = (node.data.body, *node.args[1:])
        pending += [each for each in dict.fromkeys(parts) if each not in seen]
        seen.update(parts)


def _own_names(variables: Iterable[Term]) -> set[str]:
    """The names that an author chose. The index that a word makes for itself gives way to them in print."""
    return {text(each) for each in variables if isinstance(each.data[1], Symbol) and not each.data[1].hidden}


def misreadings(statement: Term) -> Iterator[str]:
    """The ways in which the statement, as it is printed, says something other than it means."""
    definitions: dict[str, Definition] = {}
    for node in _nodes(statement):
        if node.op == "variable" and name_of(node) in ("n", "I", "unit", "det", "rank", "ln", "exp", "sqrt"):
            yield f"{node} is a standard symbol, so no variable may have that name"
        if node.op == "lambda" and _own_names([node.args[0]]) & _own_names(node.free):
            yield f"two different variables are called {node.args[0]}"
        if notation(node) == "for_all" and any(
            each.sort != INT for each in (node.args[1].args[0], *node.args[2:])
        ):
            yield "for_all runs over integers; for other numbers, use for_any"
        if isinstance(definition := node.data, Definition):
            if any(f"#{i + 1}" not in definition.text for i in range(len(definition.parameters))):
                yield f"the name {definition.text} must show each parameter, as in A[#1]"
            if not definition.parameters and definition.text in _own_names(statement.free):
                yield f"a variable and a definition are both called {definition.text}"
            other = definitions.setdefault(re.sub(r"\s", "", definition.text), definition)
            if other.body is not definition.body:
                yield f"two different quantities are called {definition.text}"
        try:
            if node.op == "named" and not means_what_it_shows(node):
                yield f"{node} does not mean what it shows"
        except (ProofError, TypeError, ValueError, IndexError):
            yield f"the abbreviation {node.data} has the wrong parts"
