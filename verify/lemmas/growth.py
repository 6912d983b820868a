"""That a formula in T, such as 3 + 2√T + ln(T + 1), grows more slowly than T."""

from collections.abc import Iterator
from functools import cache

from verify.lemmas.limits import *
from verify.lemmas.logarithms import logarithm_is_monotone, logarithm_of_one
from verify.lemmas.norms import root_within
from verify.lemmas.roots import ROOTS, below_the_root, large_root, logarithm_below_root, root
from verify.proof.normal import key


def _logarithms(node: Term) -> Iterator[Term]:
    if node.op == "apply" and node.args[0] is ln:
        yield node.args[1]
    for part in node.args:
        yield from _logarithms(part)


def not_negative(p: Proof, quantity: Term) -> Fact:
    """`p.sign`, which also knows that n ≥ 1, and that the logarithm of a number past 1 is not negative."""
    with p.quietly():
        p.note(p.rule("coordinates")[0])
        for inner in dict.fromkeys(_logarithms(quantity)):
            parts = [p.sign(part) for part in (inner.args if inner.op == "add" else [inner])]
            larger = p.use(logarithm_is_monotone, parts, low=1, high=inner)
            p.note(p.have(ln(inner) >= 0, larger, p.use(logarithm_of_one)))
    return p.sign(quantity)


@lemma([sublinear(h[T]), for_every_horizon(h[T] >= 0)], sublinear(sqrt(T * h[T])))
def geometric_mean_is_sublinear(p: Proof) -> Fact:
    """If h is sublinear, so is √(Th), which is at most ηT + h/η."""
    mean, bound = sqrt(T * h[T]), eta * T + h[T] / eta

    def below() -> Fact:
        p.note(p.given(for_every_horizon(h[T] >= 0))(T).since())
        known = [p.rule("square-root", p.sign(T * h[T]), p=T * h[T]), p.sign(T * h[T]), p.sign(bound)]
        within = p.use(root_within, [known, p.square(eta * T), p.square(h[T] / eta)], q=mean, c=bound)
        return p.have(mean - eta * T <= h[T] / eta, within)

    @p.for_any(eta, given=eta > 0)
    def nearly() -> Fact:
        return dominated(p, mean - eta * T, every_horizon(p)(below), (1 / eta, p.given(sublinear(h[T]))))

    return p.use(slack_vanishes, nearly, g=function(T, mean), h=function(T, T), c=1)


@cache
def _power_of_T(degree: int) -> Lemma:
    """T^(1 − 1/degree) is the geometric mean of T and T^(1 − 2/degree)."""
    if degree == 2:
        return root_is_sublinear
    own, lower = root(T, degree) ** (degree - 1), root(T, degree // 2) ** (degree // 2 - 1)

    @lemma([], sublinear(own), title=f"T^({degree - 1}/{degree}) is sublinear")
    def power_is_sublinear(p: Proof) -> Fact:
        def below() -> Fact:
            half = degree // 2
            whole = p.use(ROOTS[degree], q=T)[1].flipped * lower
            inner = p.rule("square-root", p.sign(root(T, half)), p=root(T, half))[1].flipped
            squares = inner.map(lambda z: root(T, degree) ** degree * z ** (half - 1))
            same = p.have(own**2 == T * lower, whole, squares)
            return p.use(below_the_root, [same, p.sign(T * lower)], c=own, q=T * lower)

        signs = every_horizon(p)(lambda: p.sign(lower))
        mean = p.use(
            geometric_mean_is_sublinear, [p.use(_power_of_T(degree // 2)), signs], h=function(T, lower)
        )
        return dominated(p, own, every_horizon(p)(below), (1, mean))

    return power_is_sublinear


@lemma([c >= 0, for_every_horizon((g[T] > 0) & (g[T] <= T * c + 1))], sublinear(ln(g[T])))
def logarithm_is_sublinear(p: Proof) -> Fact:
    """The logarithm of linear growth is sublinear."""

    @every_horizon(p)
    def below() -> Fact:
        within = p.given(for_every_horizon((g[T] > 0) & (g[T] <= T * c + 1)))(T).since()
        larger = p.use(logarithm_is_monotone, within, low=g[T], high=T * c + 1)
        return p.have(ln(g[T]) <= 2 * sqrt(c) * sqrt(T), larger, p.use(logarithm_below_root))

    return dominated(p, ln(g[T]), below, (2 * sqrt(c), p.use(root_is_sublinear)))


Reason = Callable[[Proof], Fact]
_POWERS = {key(root(T, degree) ** (degree - 1)): _power_of_T(degree) for degree in (2, 4, 8)}


def _slope(node: Term) -> Term | None:
    """a + b, if the node is aT + b."""
    at_zero, at_one = (substitute(node, {T: each}) for each in (0, 1))
    return at_one if key(node) == key(at_zero + T * (at_one - at_zero)) else None


def _why_sublinear(atom: Term) -> Reason | None:
    if key(atom) in _POWERS:
        return lambda p: p.use(_POWERS[key(atom)])
    applied, inner = atom.args if atom.op == "apply" else (None, atom)
    if applied is ln and (slope := _slope(inner)) is not None:

        def logarithm(p: Proof) -> Fact:
            def within() -> Fact:
                start = p.sign(substitute(inner, {T: 0}))
                return p.have((inner > 0) & (inner <= T * slope + 1), p.given(T >= 1) * start, p.sign(inner))

            facts = [every_horizon(p)(within), p.sign(slope)]
            return p.use(logarithm_is_sublinear, facts, g=function(T, inner), c=slope)

        return logarithm
    is_a_mean = applied is sqrt and inner.op == "scale" and inner.args[0] is T
    if is_a_mean and (why := why_sublinear(inner.args[1])):

        def mean(p: Proof) -> Fact:
            signs = every_horizon(p)(lambda: not_negative(p, inner.args[1]))
            return p.use(geometric_mean_is_sublinear, [why(p), signs], h=function(T, inner.args[1]))

        return mean
    return None


def _monomial(node: Term) -> tuple[Term, int] | None:
    """c and k, if the node is a product or quotient that equals c(√T)^k, with c free of T."""
    if T not in node.free:
        return node, 0
    if node is T or node is sqrt(T):
        return term(1), 2 if node is T else 1
    match node.op, *map(_monomial, node.args):
        case "scale", (c, k), (d, m):
            return c * d, k + m
        case "divide", (c, k), (d, m):
            return c / d, k - m
        case "power", (c, k):
            return c**node.data, k * node.data
    return None


def _parts(node: Term, factor: Term) -> Iterator[tuple[Term, Term]]:
    """The node as a sum of products, each of a factor that is free of T and of 1 or something that is not."""
    if (found := _monomial(node)) and found[1] in (0, 1):
        yield factor * found[0], sqrt(T) if found[1] else term(1)
    elif node.op in ("named", "add"):
        for each in node.args[: 1 if node.op == "named" else 2]:
            yield from _parts(each, factor)
    elif node.op in ("scale", "divide") and T not in (other := node.args[1]).free:
        yield from _parts(node.args[0], factor * other if node.op == "scale" else factor / other)
    elif node.op == "scale" and T not in node.args[0].free:
        yield from _parts(node.args[1], factor * node.args[0])
    else:
        yield factor, node


def why_sublinear(quantity: Term) -> Reason | None:
    """A proof of `sublinear(quantity)`, if it is a constant plus multiples of terms that are known to be.

    Those are √T, T^(3/4) and T^(7/8) as `root` writes them, ln(aT + b), and √(Th) for such an h.
    """
    parts = list(_parts(quantity, term(1)))
    constant = sum((factor for factor, atom in parts if atom is term(1)), term(0))
    growing = [(factor, atom, _why_sublinear(atom)) for factor, atom in parts if atom is not term(1)]

    def proof(p: Proof) -> Fact:
        p.note([not_negative(p, factor) for factor, _, _ in growing])
        upper = sum((factor * atom for factor, atom, _ in growing), constant)
        same = every_horizon(p)(lambda: p.have(quantity <= upper, large_root(p, T)))
        limits = [(factor, why(p)) for factor, _, why in growing if why]
        return dominated(p, quantity, same, *limits, constant=constant)

    return proof if all(why for _, _, why in growing) else None
