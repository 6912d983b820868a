"""How large a run may be. Anything larger is refused as soon as that is known."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tdcore.errors import TooLarge

MAX_FEATURES = 1_000_000
MAX_STEPS = 100_000_000
MAX_FLOATS = 2**28  # in one array, which is 2 GB
MAX_OBJECTS = 5_000_000  # in one array of any other kind of number
MAX_DIGITS = 10_000

LARGE_TABLE = 2**20  # numbers, from which on it pays to save a pass over them
# Past either of these, a report does not write out the zeros of a sparse stream.
MAX_DENSE_FEATURES, MAX_DENSE_CELLS = 2_000, 200_000_000

# The distinct states among which the best function of an RKHS is found, at a cost that is cubic in them.
MAX_CENTRES = 8_000
MAX_CENTRES_BELLMAN = 2_000
MAX_CENTRES_UNCOMPILED = 500

# Uncompiled work is counted in updates of one small number of the state, each about a microsecond.
MAX_WORK = 100_000_000
MAX_RESCUE_WORK = 10_000_000  # spent unasked, to get a float64 run right


def require_room(what: str, shape: tuple[int, ...], dtype: type) -> None:
    limit, kind = (MAX_OBJECTS, "outside float64") if dtype is object else (MAX_FLOATS, "in float64")
    if math.prod(shape) > limit:
        raise TooLarge(
            f"{what} would hold {' by '.join(map(str, shape))} numbers; the limit {kind} is {limit:,}"
        )


def arrays_in(state: Any) -> list[np.ndarray]:
    found = []
    for entry in state:
        if isinstance(entry, np.ndarray):
            found.append(entry)
        elif isinstance(entry, tuple):
            found += arrays_in(entry)
    return found


def cost_of_bits(bits: float) -> float:
    """How much dearer an operation is on long numbers than on short ones."""
    return float((1 + bits / 500) ** 1.5)


def exact_step_cost(state: Any) -> float:
    """Exact numbers grow as a run goes on, for some learners exponentially, so measure them."""
    numbers = [v for array in arrays_in(state) if array.dtype == object for v in array.ravel().tolist()]
    ratios = [v for v in numbers if v and hasattr(v, "numerator")]
    bits = sum([v.numerator.bit_length() + v.denominator.bit_length() for v in ratios])
    return len(numbers) * cost_of_bits(bits / (2 * len(numbers) + 1))
