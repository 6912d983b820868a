"""Formulas tidied for the eye. Proofs use them as they are, and the two say the same."""

from verify.language import INT, Term, norm2, notation, term, zero
from verify.language.printing import text
from verify.language.symbols import Definition
from verify.proof.terms import make

SIGNS = {"add": 1, "subtract": -1}


def _without_sign(node: Term) -> Term | None:
    """−node, if the node begins with a minus sign."""
    if node.op == "number":
        return term(-node.data) if node.data < 0 else None
    if node.op in ("scale", "divide") and (left := _without_sign(node.args[0])) is not None:
        return node.args[1] if left is term(1) and node.op == "scale" else make(node.op, left, node.args[1])
    return None


def _is_zero(node: Term) -> bool:
    return node is zero(node.sort)


def _without_constants(node: Term, args: list[Term]) -> Term | None:
    """The node with these parts, if a 0 or a 1 among them makes it simpler."""
    is_product = node.op in ("scale", "matmul")
    if (is_product and any(map(_is_zero, args))) or (node.op == "subtract" and args[0] is args[1]):
        return zero(node.sort)
    if node.op in SIGNS and _is_zero(args[1]):
        return args[0]
    if {node.op, args[0].op} == {"add", "subtract"} and args[0].args[1] is args[1]:
        return args[0].args[0]  # t − 1 + 1
    if node.op in SIGNS and node.sort == INT and args[1].op == "number":
        if args[0].op == "number":
            return term(args[0].data + SIGNS[node.op] * args[1].data)
        if args[0].op in SIGNS and args[0].args[1].op == "number":  # t − 3 + 1
            shift = SIGNS[args[0].op] * args[0].args[1].data + SIGNS[node.op] * args[1].data
            return make("add" if shift > 0 else "subtract", args[0].args[0], abs(shift))
    if (node.op in ("scale", "divide") and args[1] is term(1)) or (node.op == "power" and node.data == 1):
        return args[0]
    if (node.op == "add" and _is_zero(args[0])) or (node.op == "scale" and args[0] is term(1)):
        return args[1]
    return None


def is_changed(node: Term) -> bool:
    """Whether it is a defined quantity with other values for its symbols, as in u ∈ F[outside := ...]."""
    uses = node.data.uses if isinstance(node.data, Definition) else ()
    return any(old is not new for old, new in zip(uses[::-1], node.args[::-1], strict=False))


def _is_longer_than_its_meaning(node: Term) -> bool:
    return is_changed(node) and node.args[0].op != "fold" and len(text(node.args[0])) < len(text(node))


def _tidied(node: Term, names: dict[Term, Term], done: dict[Term, Term]) -> Term:
    if node in names:
        return names[node]
    if node not in done:
        args = [_tidied(each, names, done) for each in node.args]
        if notation(node) == "zero" or not args:
            done[node] = node
        elif _is_longer_than_its_meaning(node):
            done[node] = args[0]
        elif (simpler := _without_constants(node, args)) is not None:
            done[node] = simpler
        elif node.op == "add" and (positive := _without_sign(args[1])) is not None:
            done[node] = args[0] - positive
        elif node.op == "subtract" and (positive := _without_sign(args[1])) is not None:
            done[node] = args[0] + positive
        elif node.op == args[0].op == "transpose":
            done[node] = args[0].args[0]
        elif node.op == "matmul" and args[0] is args[1] and node.sort != args[0].sort:
            done[node] = norm2(args[0])
        else:
            done[node] = make(node.op, *args, data=node.data)
    return done[node]


def tidied(node: Term, names: dict[Term, Term]) -> Term:
    """The formula with these names for its parts, and without the idle 0s and 1s that substitution leaves."""
    return _tidied(node, names, {})
