"""A tape as arrays, which is how `climb` runs it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tdcore import Array

from .tape import CONSTANT, INPUT, Traced

PENALTY, MARGIN = 300.0, 1 / 512  # the usual weight and shift


class Program(NamedTuple):
    """Slots hold the coordinates, then the constants, then the result of each operation."""

    code: Array
    u: Array
    v: Array
    slots: Array
    objective: int  # the score, before penalties
    score: int
    conditions: Array  # slots that are at most 0 where the hypotheses hold
    shifts: Array  # each is added to its condition, and what is then above 0 is squared and penalised
    weight: float  # of that penalty
    branches: Array
    taken: Array  # whether each of `branches` was at most 0


def assemble(
    objective: Traced, score: Traced, conditions: Sequence[Traced], inputs: Sequence[Traced]
) -> tuple[Program, Array]:
    """The part of a tape that matters to these results, and the positions of the inputs that it reads."""
    numbers, branches = score.tape.numbers, list(score.tape.branches.values())
    needed = bytearray(len(numbers))
    for number in (objective, score, *conditions, *branches):
        needed[number.index] = True
    steps, constants = [], []
    for number in reversed(numbers):
        if needed[number.index]:
            if number.code == CONSTANT:
                constants.append(number)
            elif number.code != INPUT:
                needed[number.u.index] = needed[number.v.index] = True
                steps.append(number)
    steps.reverse()
    read = [i for i, number in enumerate(inputs) if needed[number.index]]
    kept = [*(inputs[i] for i in read), *constants, *steps]
    slot = np.zeros(len(numbers), np.uint32)
    slot[[number.index for number in kept]] = np.arange(len(kept))
    program = Program(
        np.array([step.code for step in steps], np.uint8),
        slot[[step.u.index for step in steps]],
        slot[[step.v.index for step in steps]],
        np.array([number.value for number in kept]),
        int(slot[objective.index]),
        int(slot[score.index]),
        slot[[number.index for number in conditions]],
        np.full(len(conditions), MARGIN),
        PENALTY,
        slot[[number.index for number in branches]],
        np.array([number.value <= 0 for number in branches], bool),
    )
    return program, np.array(read, int)
