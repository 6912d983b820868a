"""Arguments as Python source: a script to paste into a claim's file, and the text of a certificate file.

A file's text is parsed and put together from the words below. It is never evaluated.
"""

import ast
import keyword
import operator
import re
import unicodedata
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from tdcore import InputError
from verify import language
from verify.auto.certificate import MOST_MEMORY, Argument, Cases, Induction
from verify.auto.limits import Budget, syntax_tree
from verify.auto.terms import nodes, square, summand
from verify.language import INT, Term, function, integer, name_of, notation
from verify.language.symbols import Definition
from verify.proof.logic import meaning
from verify.proof.normal import key
from verify.proof.terms import ProofError, Value, term
from verify.tactics import Proof
from verify.tactics.rewriting import number

_LANGUAGE = (
    "I absolute all_of cases clip det exp floor ln maximum minimum n norm norm2 outer pinv power "
    "product_of rank sqrt sum_of trace unit"
)
_OURS: dict[str, Any] = {"Cases": Cases, "Induction": Induction, "square": square}
WORDS = {name: getattr(language, name) for name in _LANGUAGE.split()} | _OURS | {"Fraction": Fraction}
_OPERATORS: dict[str, tuple[Any, Callable[[Any, Any], Any]]] = {
    "add": (ast.Add, operator.add),
    "subtract": (ast.Sub, operator.sub),
    "scale": (ast.Mult, operator.mul),
    "divide": (ast.Div, operator.truediv),
    "matmul": (ast.MatMult, operator.matmul),
    "or": (ast.BitOr, operator.or_),
    "<=": (ast.LtE, operator.le),
    "<": (ast.Lt, operator.lt),
    "==": (ast.Eq, operator.eq),
}
_ACTIONS = dict(_OPERATORS.values())
WIDTH = 104


def _identifier(label: str) -> str:
    label = unicodedata.normalize("NFKC", re.sub(r"[\[(].*", "", label).replace("*", "_star"))
    name = re.sub(r"\W", "_", label)
    return name + "_" * (keyword.iskeyword(name) or name in {*WORDS, "p", "names", "by_squares"})


def vocabulary(statement: Sequence[Term]) -> dict[str, Term]:
    """The variables and definitions of a statement, by the names that a script knows them by."""
    found: dict[str, Term] = {}
    for each in sorted(frozenset().union(*(each.free for each in statement)), key=name_of):
        name = _identifier(name_of(each))
        while name in found:
            name += "_"
        found[name] = each
    for node in (node for each in statement for node in nodes(each) if isinstance(node.data, Definition)):
        if (
            "#" not in re.sub(r"[\[(].*", "", node.data.text)
            and (name := _identifier(node.data.text)).isidentifier()
        ):
            defined = node.data.at(*node.data.parameters)
            for parameter in reversed(node.data.parameters):
                defined = function(parameter, defined)
            found.setdefault(name, defined)
    return found


def statement_of(p: Proof) -> list[Term]:
    return [p.goal, *(each.conclusion for each in p.known())]


def names(p: Proof, wanted: str) -> list[Term]:
    """The claim's variables and definitions with these names. Any other single letter is an index."""
    known = vocabulary(statement_of(p))
    return [_named(known, each) for each in wanted.split()]


def _named(known: dict[str, Term], name: str) -> Term:
    if name not in known and not re.fullmatch(r"[a-z]\d?", name):
        raise ProofError(f"it speaks of {name:.40}, which is not part of this claim")
    return known[name] if name in known else integer(name)


class Writer:
    def __init__(self, statement: Sequence[Term]) -> None:
        self._known = vocabulary(statement)
        self._names = {each: name for name, each in self._known.items()}
        self.used: dict[str, None] = {}

    def _name(self, name: str) -> ast.expr:
        self.used[name] = None
        return ast.Name(name)

    def _call(self, name: str, *args: Term) -> ast.expr:
        return ast.Call(self._name(name), [self._tree(each) for each in args], [])

    def _definition(self, node: Term) -> ast.expr | None:
        """The node under the name that the statement has for it."""
        if isinstance(node.data, Definition):
            arguments = node.args[1 : 1 + len(node.data.parameters)]
        elif node.op == "fold":
            arguments = node.args[3:]
        else:
            return None
        for name, defined in self._known.items():
            value, tree = defined, ast.Name(name)
            for each in arguments:
                value = value(each) if value.op == "lambda" and value.sort[0] == each.sort else term(0)
            if value.op == "named" and key(value) == key(node):
                self._name(name)
                for each in arguments:
                    inner = self._tree(each)
                    tree = ast.Subscript(tree, inner) if each.sort == INT else ast.Call(tree, [inner], [])  # type: ignore[assignment]
                return tree
        return None

    def _fold(self, fold: Term) -> ast.expr:
        spare = (f"{letter}{digit}" for digit in ("", *"123456789") for letter in "sikl")
        s = next(
            integer(each) for each in spare if each not in self._known and integer(each) not in fold.free
        )
        if (body := summand(fold, s)) is not None:
            return self._call("sum_of", s, *fold.args[2:], body)
        step = fold.args[0](s)
        if step.args[1].op == "scale" and step.args[1].args[0] is step.args[0] and fold.args[1] is term(1):
            return self._call("product_of", s, *fold.args[2:], step.args[1].args[1])
        raise InputError(f"a script has no words for {fold}")

    def _tree(self, node: Term) -> ast.expr:
        args = node.args
        if node.sort in (INT, "real") and not node.free and (value := number(node)) is not None:
            size: ast.expr = ast.Constant(abs(value.numerator))
            if value.denominator > 1:
                size = ast.Call(self._name("Fraction"), [size, ast.Constant(value.denominator)], [])
            return size if value >= 0 else ast.UnaryOp(ast.USub(), size)
        if node.op in ("variable", "constant"):
            return self._name(self._names.get(node) or name_of(node))
        if tree := self._definition(node):
            return tree
        if notation(node) in WORDS:
            return self._call(node.data, *args[1:])
        if node.op == "<=" and args[0] is term(0):
            right = meaning(args[1])
            if (right.op == "power" and right.data == 2) or (
                right.op == "matmul" and right.args[0] is right.args[1]
            ):
                return self._call("square", right.args[0])
        match node.op:
            case "named":
                return self._tree(args[0])
            case "fold":
                return self._fold(node)
            case "scale" if args[0] is term(-1):
                return ast.UnaryOp(ast.USub(), self._tree(args[1]))
            case "not":
                return ast.UnaryOp(ast.Invert(), self._tree(args[0]))
            case "power":
                return ast.BinOp(self._tree(args[0]), ast.Pow(), ast.Constant(node.data))
            case "transpose":
                return ast.Attribute(self._tree(args[0]), "T")
            case "apply" if args[1].sort == INT and args[0].op != "constant":
                return ast.Subscript(self._tree(args[0]), self._tree(args[1]))
            case "apply":
                return ast.Call(self._tree(args[0]), [self._tree(args[1])], [])
            case "if" | "and" | "outer" | "trace":
                return self._call({"if": "cases", "and": "all_of"}.get(node.op, node.op), *args)
            case "<=" | "<" | "==":
                return ast.Compare(self._tree(args[0]), [_OPERATORS[node.op][0]()], [self._tree(args[1])])
            case op if op in _OPERATORS and len(args) == 2:
                return ast.BinOp(self._tree(args[0]), _OPERATORS[op][0](), self._tree(args[1]))
        raise InputError(f"a script has no words for {node}")

    def text(self, value: Value) -> str:
        return ast.unparse(self._tree(term(value)))

    def lines(self, argument: Argument) -> list[str]:
        """The argument's source, on one line if that is short."""
        if isinstance(argument, Cases):
            ends = f"{self._name('Cases').id}(", ")"  # type: ignore[attr-defined]
            parts = [[self.text(argument.condition)], self.lines(argument.yes), self.lines(argument.no)]
        elif isinstance(argument, Induction):
            ends = f"{self._name('Induction').id}(", ")"  # type: ignore[attr-defined]
            parts = [[", ".join(map(self.text, (argument.t, argument.first, argument.last)))]]
            parts.append([f"invariant={self.text(argument.invariant)}"])
            for name in ("base", "step", "end"):
                first, *rest = self.lines(getattr(argument, name))
                parts.append([f"{name}={first}", *rest])
            parts += [[f"memory={argument.memory}"]] if argument.memory else []
            parts += [] if argument.monotone else [["monotone=False"]]
            parts += [["linear=True"]] if argument.linear else []
        else:
            ends = "[", "]"
            parts = [[f"({', '.join(map(self.text, part))}{',' * (len(part) == 1)})"] for part in argument]
        short = ends[0] + ", ".join(part[0] for part in parts) + ends[1]
        if all(len(part) == 1 for part in parts) and len(short) <= WIDTH - 24:
            return [short]
        return [ends[0], *(f"    {line}" for part in parts for line in (*part[:-1], part[-1] + ",")), ends[1]]


def as_text(argument: Argument, statement: Sequence[Term]) -> str:
    return " ".join(line.strip() for line in Writer(statement).lines(argument))


def script(arguments: Sequence[Argument], statement: Sequence[Term]) -> str:
    """A function `proof`, with its imports, that gives these arguments to the checker."""
    writer = Writer(statement)
    body = [line for each in map(writer.lines, arguments) for line in (*each[:-1], each[-1] + ",")]
    own = sorted((name for name in writer.used if name not in WORDS), key=str.lower)
    ours = sorted([*(name for name in writer.used if name in _OURS), "by_squares", *["names"] * bool(own)])
    words = sorted(name for name in writer.used if name in _LANGUAGE.split())
    return "\n".join(
        [
            *["from fractions import Fraction", ""] * ("Fraction" in writer.used),
            f"from verify.auto import {', '.join(ours)}",
            *[f"from verify.language import {', '.join(words)}"] * bool(words),
            "",
            "",
            "def proof(p):",
            *[f'    {", ".join(own)}{"," * (len(own) == 1)} = names(p, "{" ".join(own)}")'] * bool(own),
            "    return by_squares(",
            "        p,",
            *(f"        {line}" for line in body),
            "    )",
        ]
    )


def parsed(text: str, statement: Sequence[Term]) -> Argument:
    """The argument that `as_text` wrote. Anything else is refused, as is one that is too large to check."""
    known, budget = vocabulary(statement), Budget()

    def built(node: ast.expr) -> Any:
        if isinstance(value := joined(node), Term):
            budget.admit(value)
        return value

    def joined(node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int(value)):
                return term(int(value))
            case ast.Name(id=name):
                return WORDS[name] if isinstance(WORDS.get(name), Term) else _named(known, name)
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return tuple(map(built, items))
            case ast.UnaryOp(op=ast.USub() | ast.Invert() as op, operand=inner):
                return -quantity(inner) if isinstance(op, ast.USub) else ~quantity(inner)
            case ast.BinOp(left=base, op=ast.Pow(), right=ast.Constant(value=int(power))):
                return quantity(base) ** power
            case (
                ast.BinOp(left=left, op=op, right=right)
                | ast.Compare(left=left, ops=[op], comparators=[right])
            ) if type(op) in _ACTIONS:
                return _ACTIONS[type(op)](quantity(left), quantity(right))
            case ast.Attribute(value=inner, attr="T"):
                return quantity(inner).T
            case ast.Call(
                func=ast.Name(id="Fraction"),
                args=[ast.Constant(value=int(top)), ast.Constant(value=int(bottom))],
                keywords=[],
            ) if bottom:
                return term(Fraction(top, bottom))
            case ast.Call(func=ast.Name(id=name), args=args, keywords=named) if (
                name in WORDS and name != "Fraction"
            ):
                return WORDS[name](*map(built, args), **{str(each.arg): built(each.value) for each in named})
            case ast.Subscript(value=head, slice=inner) | ast.Call(func=head, args=[inner], keywords=[]):
                return quantity(head)(quantity(inner))
        raise ProofError(f"{ast.unparse(node):.60} is not part of an argument")

    def quantity(node: ast.expr) -> Term:
        return term(built(node))

    try:
        return _well_formed(built(syntax_tree(text)), budget)
    except (ProofError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"the certificate cannot be read: {error!s:.200}") from None


def _well_formed(argument: Any, budget: Budget) -> Argument:
    if isinstance(argument, Cases):
        yes, no = (_well_formed(each, budget) for each in (argument.yes, argument.no))
        return Cases(term(argument.condition), yes, no)
    if isinstance(argument, Induction):
        if (memory := number(term(argument.memory))) not in range(MOST_MEMORY + 1):
            raise ProofError(f"its memory must be between 0 and {MOST_MEMORY}")
        base, step, end = (
            _well_formed(each, budget) for each in (argument.base, argument.step, argument.end)
        )
        t, first, last, invariant = map(term, (argument.t, argument.first, argument.last, argument.invariant))
        budget.admit_indices(first, last)
        monotone = argument.monotone is True or argument.monotone is term(1)  # a file's True is read as 1
        return Induction(
            t, first, last, invariant, base, step, end, int(memory), monotone, argument.linear is term(1)
        )
    if not (isinstance(argument, tuple) and all(isinstance(part, tuple) and part for part in argument)):
        raise ProofError("an argument is Cases, Induction or a list of parts (weight, formula, ...)")
    parts = [tuple(map(term, part)) for part in argument]
    for part in parts:
        budget.admit_product(part)
    return parts
