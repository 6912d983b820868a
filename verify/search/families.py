"""Where the search starts: structured families of sequences, and variations on a good point."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from tdcore import Array
from verify.language import name_of
from verify.proof.terms import MATRIX, VECTOR

from .construction import Point, Shape
from .recipe import Recipe, entry_sort

DECADE = math.log(10)


def one_of(random: Generator, options: Sequence[Any]) -> Any:
    """`random.choice`, in a fifth of the time."""
    return options[int(random.integers(len(options)))]


def _tenths(random: Generator, *shape: int) -> Array:
    if math.prod(shape) == 1:  # one number is much quicker to draw than an array of one
        return np.array(int(random.integers(-10, 11)) / 10).reshape(shape)
    return random.integers(-10, 11, shape) / 10


def _periodic(T: int, n: int, random: Generator) -> Array:
    return np.resize(_tenths(random, int(random.integers(2, 6)), n).ravel(), T * n).reshape(T, n)


def _signed(signs: Callable[[Array, Generator], Array]) -> Callable[[int, int, Generator], Array]:
    def family(T: int, n: int, random: Generator) -> Array:
        direction = _tenths(random, n)
        direction[random.integers(n)] = one_of(random, [-1, 1])
        return (-1.0) ** signs(np.arange(T), random)[:, None] * direction

    return family


def _rank_deficient(T: int, n: int, random: Generator) -> Array:
    rank = random.integers(1, max(n, 2))
    return random.integers(-2, 3, (T, rank)) @ random.integers(-2, 3, (rank, n)) / (4 if rank == 1 else 20)


def _near_collinear(T: int, n: int, random: Generator) -> Array:
    return _rank_deficient(T, n, random) / 2 + _tenths(random, T, n) / 10 ** random.integers(2, 12)


# Each gives T rows of n entries in [−1, 1]. They are short decimals, so rounding keeps their rank.
FAMILIES: dict[str, Callable[[int, int, Generator], Array]] = {
    "random": lambda T, n, random: _tenths(random, T, n),
    "corners": lambda T, n, random: random.choice([-1.0, 1.0], (T, n)),
    "sparse": lambda T, n, random: _tenths(random, T, n) * (random.random((T, n)) < 0.5),
    "one-hot": lambda T, n, random: np.eye(n)[np.arange(T) % n],
    "constant": _signed(lambda t, random: 0 * t),
    "alternating": _signed(lambda t, random: t),
    "periodic": _periodic,
    "blocks": _signed(lambda t, random: t // random.integers(1, len(t) + 2)),
    "growing blocks": _signed(lambda t, random: np.floor((np.sqrt(8 * t + 1) - 1) / 2)),
    "rank-deficient": _rank_deficient,
    "near-collinear": _near_collinear,
}


def _row_sizes(T: int, random: Generator) -> Array:
    """In decades: level, geometric growth or decay, or scattered."""
    rate, scattered, way = random.normal(0.5, 1), random.normal(0, 0.5, T), random.integers(4)
    if way == 2:
        return (np.arange(T) - T / 2) * rate * min(0.5, 4 / T)
    return scattered if way == 3 else np.zeros(T)


def fresh_point(
    recipe: Recipe, shape: Shape, random: Generator, family: str | None = None, decades: float = 0.7
) -> Point:
    """Each variable from a family of its own, or all vectors from the one named. Sizes vary by `decades`."""
    point = {}
    for each in recipe.reals:
        name, axes = name_of(each), {VECTOR: 1, MATRIX: 2}.get(entry_sort(each), 0)
        T, width = shape.lengths.get(name, 1), shape.n if axes else 1
        chosen = "random" if random.random() < 0.3 else one_of(random, list(FAMILIES))
        if not axes and (T == 1 or chosen in ("one-hot", "near-collinear")):
            chosen = "random"
        rows = FAMILIES[family if family and axes else chosen](T * width if axes == 2 else T, width, random)
        point[name, "entries"] = np.minimum(np.maximum(rows, -1.0), 1.0).reshape(T, *[shape.n] * axes)
        point[name, "size"] = np.array([DECADE * round((2 * random.random() - 1) * 2 * decades)])
        point[name, "rows"] = DECADE * _row_sizes(T, random) if T > 1 else np.zeros(T)
    return point


def flattened(point: Point) -> Array:
    return np.concatenate(list(point.values()), axis=None) if point else np.zeros(0)


def shaped(whole: Array, like: Point) -> Point:
    """The inverse of `flattened`."""
    point, first = {}, 0
    for key, block in like.items():
        part = whole[first : (first := first + block.size)]
        point[key] = part if block.ndim == 1 else part.reshape(block.shape)
    return point


def jiggled(point: Point, random: Generator, amount: float) -> Point:
    whole = flattened(point)
    return shaped(whole + random.normal(0, amount, len(whole)), point)


def _rows_to_copy(old: int, new: int, way: int, where: float) -> Array:
    """For each row of a sequence of a new length, the row of the old one that it starts from."""
    t, extra = np.arange(new), new - old
    if way == 0:  # repeat
        return t % old
    if way == 1:  # stretch
        return t * old // new
    # Play one passage again and again, or skip it.
    period = max(extra, 0) if way == 2 and extra <= old else math.ceil(old ** (where * 1e4 % 1)) * (extra > 0)
    cut = int(where * (min(old, new) - period + 1)) + period
    rest = np.where(t < cut + extra, cut - period + (t - cut) % max(period, 1), t - extra)
    return np.where(t < cut, t, rest)


def resized(point: Point, recipe: Recipe, shape: Shape, random: Generator) -> Point:
    """A point of another shape that resembles this one. This grows a short solution into a long one."""
    result, way, where = fresh_point(recipe, shape, random), int(random.integers(4)), random.random()
    for (name, part), block in result.items():
        old = point.get((name, part), block)
        if old.shape == block.shape:
            block[:] = old
        elif len(old) and len(block):
            rows = _rows_to_copy(len(old), len(block), way, where)
            copied = old[rows]
            if part == "rows" and way != 1 and len(old) > 1 and where * 100 % 1 < 0.5:
                # Where the copy jumps back, carry on from the size reached, so that growth goes on.
                steps = np.diff(old, prepend=2 * old[0] - old[1])[rows]
                copied = np.cumsum(steps) if len(block) > len(old) else copied
                copied = copied - copied.mean() + old.mean()
            shared = tuple(slice(min(sizes)) for sizes in zip(block.shape, copied.shape, strict=True))
            block *= 0.1
            block[shared] = copied[shared]
    return result


def mutated(point: Point, recipe: Recipe, shape: Shape, random: Generator) -> Point:
    """The point with one passage of its sequences changed, to leave a local maximum."""
    result, way = {key: block.copy() for key, block in point.items()}, random.integers(6)
    other = fresh_point(recipe, shape, random) if way == 0 or not shape.lengths else result
    longest = max([1, *shape.lengths.values()])
    length = 1 + int(longest ** random.random() / 2)
    start = one_of(random, [0, max(longest - length, 0), random.integers(longest), random.integers(longest)])
    passage, source, target = slice(start, start + length), random.integers(longest), random.integers(longest)
    for (name, part), block in result.items():
        if name not in shape.lengths or part == "size":
            if random.random() < (0.15 if shape.lengths else 0.4):
                block[:] = other[name, part] + random.normal(0, 0.5, block.shape)
        elif way == 0 and random.random() < 0.7:
            block[passage] = other[name, part][passage]
        elif way == 1 and part == "entries" and random.random() < 0.6:
            block[passage] *= -1
        elif way == 2:
            block[passage] += random.normal(0, 0.6, block[passage].shape)
        elif way > 2 and len(block) > max(source, target):  # drop some rows here, and double some there
            count = 1 if way < 5 else 1 + length // 4
            rows = sorted([*range(len(block)), *(k % len(block) for k in range(target, target + count))])
            del rows[source : source + count]
            block[:] = block[rows]
    return result
