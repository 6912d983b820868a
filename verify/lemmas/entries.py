"""Arguments about a vector, entry by entry."""

from collections.abc import Callable

from verify.language.symbols import Definition, notation
from verify.lemmas.norms import entry_within, inner_product_by_entries, l2_below_l1
from verify.lemmas.words import *
from verify.oco import each_entry, entry, i, over_entries
from verify.proof.terms import make

u, v, c = vector("u"), vector("v"), real("c")


def _up_to_i(node: Term) -> Term:
    """The term, with each sum over the entries stopped at the i-th. One inside a logarithm stays whole."""
    if node.op == "apply" and node.args[0] is ln:
        return node
    is_sum = node.op == "fold" or notation(node) == "sum"
    args = [i if arg is n and is_sum else _up_to_i(arg) for arg in node.args]
    if isinstance(node.data, Definition) and args[0] is not node.args[0]:
        return args[0]  # the name is that of the whole sum
    return make(node.op, *args, data=node.data) if args else node


def entrywise(p: Proof, relation: Term, argue: Callable[[], Facts] = list) -> Fact:
    """A relation between sums over the entries, from facts about the i-th entries."""
    with p.quietly():
        so_far = p.induction(i, 0, n, _up_to_i(relation))(lambda _: argue())
    return p.have(relation, so_far(n, because=p.rule("coordinates")[0]), why="sum over the entries")


@lemma(each_entry(entry(u) == entry(v)), u == v, title="Vectors with the same entries are equal")
def entries_decide(p: Proof) -> Fact:
    squares = entrywise(p, over_entries(entry(u - v) ** 2) == 0, lambda: p.at(i))
    by_entries = p.use(inner_product_by_entries, u=u - v, v=u - v)
    return p.rule("inner-product", u=u - v)[1].since(squares, by_entries)


@lemma(norm1(u) <= c, norm2(u) <= c**2, title="A bound on the L₁ norm bounds the length")
def short_in_l2(p: Proof) -> Fact:
    return p.use(l2_below_l1)


@lemma([c >= 0, norm2(u) <= c**2], each_entry(absolute(entry(u)) <= c))
def entries_are_small(p: Proof) -> Fact:
    """A bound on the length bounds every entry."""
    return p.for_all(i, 1, n)(lambda: p.use(entry_within))


@lemma(each_entry(absolute(entry(v)) <= c), v @ u <= c * norm1(u), title="Hölder's inequality")
def hoelder(p: Proof) -> list[Fact]:
    product = p.use(inner_product_by_entries, u=v, v=u)
    return [entrywise(p, product.right <= c * norm1(u)), product]
