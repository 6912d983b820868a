"""The compiled part of the search: run a tape, differentiate it, and climb by L-BFGS within a box.

The same machine code serves every claim and learner. The optimiser is here, not scipy's, because a tape of
a small case runs in a tenth of the time that scipy spends between two calls.
"""

import math

import numpy as np

from tdcore import Array
from tdcore.jit.caching import cached_njit

from .program import Program
from .tape import ADD, DIVIDE, EXP, MAXIMUM, MINIMUM, MULTIPLY, SQRT, SUBTRACT

MEMORY = 8  # steps that L-BFGS remembers
PATIENCE = 25  # steps that may follow a branch that the real code would not take
ROUNDING = 4 * 2.0**-53


@cached_njit(plain=True, error_model="numpy")
def evaluate(p: Program, z: Array, gradient: Array, scratch: Array) -> tuple[float, float, bool]:
    """The objective, the score (−inf outside the hypotheses), and whether the branches still hold.

    Both are lowered by a first-order bound on their rounding error, so cancellation earns nothing.
    """
    slots, adjoint, by_u, by_v = p.slots, scratch[0], scratch[1], scratch[2]
    for i in range(len(z)):
        slots[i] = z[i]
    first = len(slots) - len(p.code)
    results, adjoints = slots[first:], adjoint[first:]
    for i in range(len(p.code)):
        code, u, v = p.code[i], slots[p.u[i]], slots[p.v[i]]
        if code == MULTIPLY:
            value, du, dv = u * v, v, u
        elif code == ADD:
            value, du, dv = u + v, 1.0, 1.0
        elif code == SUBTRACT:
            value, du, dv = u - v, 1.0, -1.0
        elif code == DIVIDE:
            value, du = u / v, 1 / v
            dv = -value * du
        elif code <= MINIMUM:
            second = v > u if code == MAXIMUM else v < u
            value, du, dv = v if second else u, 1.0 - second, 0.0 + second
        elif code == SQRT:
            value = np.sqrt(u)
            du, dv = 0.5 / value if value else 0.0, 0.0
        elif code == EXP:
            value = np.exp(u)
            du, dv = value, 0.0
        else:
            value, du, dv = np.log(u), 1 / u, 0.0
        results[i], by_u[i], by_v[i] = value, du, dv

    for i in range(len(slots)):
        adjoint[i] = 0.0
    adjoint[p.objective], penalty, error = 1.0, 0.0, 0.0
    for i in range(len(p.conditions)):
        excess = slots[p.conditions[i]] + p.shifts[i]
        if excess > 0:
            adjoint[p.conditions[i]] -= 2 * p.weight * excess
            penalty += p.weight * excess * excess
    for k in range(len(p.code)):
        j = np.uint32(len(p.code) - 1 - k)
        weight = adjoints[j]
        if weight != 0:
            adjoint[p.u[j]] += weight * by_u[j]
            adjoint[p.v[j]] += weight * by_v[j]
            error += abs(weight * results[j])
    for i in range(len(z)):
        gradient[i] = adjoint[i]
        error += abs(adjoint[i] * z[i])

    objective, score = slots[p.objective] - penalty - ROUNDING * error, slots[p.score] - ROUNDING * error
    if not math.isfinite(objective):
        objective = score = -math.inf
    for slot in p.conditions:
        if not slots[slot] <= 1e-13:
            score = -math.inf
    on_course = True
    for i in range(len(p.branches)):
        on_course &= (slots[p.branches[i]] <= 0) == p.taken[i]
    return objective, score, on_course


@cached_njit(plain=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _direction(d: Array, g: Array, free: Array, steps: Array, changes: Array, count: int) -> bool:
    """The two-loop recursion (Nocedal, 1980) on the free coordinates. False if no curvature is known."""
    alpha, rho, stretch = np.zeros(MEMORY), np.zeros(MEMORY), 0.0
    for i in range(len(d)):
        d[i] = g[i] * free[i]
    for k in range(count - 1, max(count - MEMORY, 0) - 1, -1):
        s, y, sy, yy, sd = steps[k % MEMORY], changes[k % MEMORY], 0.0, 0.0, 0.0
        for i in range(len(d)):
            sy += s[i] * y[i] * free[i]
            yy += y[i] * y[i] * free[i]
            sd += s[i] * d[i]
        if sy > 1e-12 * yy > 0:
            stretch = stretch or sy / yy
            rho[k % MEMORY], alpha[k % MEMORY] = 1 / sy, sd / sy
            for i in range(len(d)):
                d[i] -= sd / sy * y[i] * free[i]
    if not stretch:
        return False
    for i in range(len(d)):
        d[i] *= stretch
    for k in range(max(count - MEMORY, 0), count):
        s, y, yd = steps[k % MEMORY], changes[k % MEMORY], 0.0
        for i in range(len(d)):
            yd += y[i] * d[i]
        weight = alpha[k % MEMORY] - rho[k % MEMORY] * yd
        for i in range(len(d)):
            d[i] += weight * s[i] * free[i]
    return True


@cached_njit(plain=True, error_model="numpy")
def climb(
    p: Program, z: Array, limit: Array, best: Array, budget: int, tolerance: float, enough: float
) -> tuple[float, int, bool]:
    """Move z uphill within ±limit, and leave in `best` the best admissible point on the way.

    Returns that point's score, the evaluations spent, and whether the tape is still right at z.
    """
    size = len(z)
    scratch, steps, changes = np.zeros((3, len(p.slots))), np.zeros((MEMORY, size)), np.zeros((MEMORY, size))
    g, d, free = np.zeros(size), np.zeros(size), np.zeros(size)
    trial, trial_g = np.zeros(size), np.zeros(size)
    f, top, on_course = evaluate(p, z, g, scratch)
    if not on_course:
        return -math.inf, 1, False
    spent, count, taken, astray, earlier = 1, 0, 0, 0, f
    while spent < budget and astray < PATIENCE and top < enough and f > -math.inf:
        for i in range(size):
            free[i] = 0.0 if abs(z[i]) >= limit[i] and z[i] * g[i] > 0 else 1.0
        curved, longest = _direction(d, g, free, steps, changes, count), 0.0
        for i in range(size):
            longest = max(longest, abs(d[i]))
        if not longest > 0:
            break
        # Bisect for the weak Wolfe conditions, which cope with kinks (Lewis and Overton, 2013).
        length, short, long, moved = min(1.0, 2 / longest) if curved else 0.2 / longest, 0.0, math.inf, False
        for attempt in range(min(14, budget - spent)):
            for i in range(size):
                trial[i] = min(max(z[i] + length * d[i], -limit[i]), limit[i])
            trial_f, score, trial_on_course = evaluate(p, trial, trial_g, scratch)
            spent += 1
            slope, trial_slope = 0.0, 0.0
            for i in range(size):
                slope += g[i] * (trial[i] - z[i])
                trial_slope += trial_g[i] * (trial[i] - z[i])
            if trial_on_course and score > top:
                top = score
                for i in range(size):
                    best[i] = trial[i]
            if not trial_f > f + 1e-4 * max(slope, 0.0):
                long = length
            elif trial_slope > 0.9 * slope and length * longest < 2 and attempt < 6:
                short = length
            else:
                moved = True
                break
            length = 3 * length if long == math.inf else (short + long) / 2 if short else long / 3
        if not moved:
            if not curved:
                break
            count = 0
            continue
        for i in range(size):
            steps[count % MEMORY, i], changes[count % MEMORY, i] = trial[i] - z[i], g[i] - trial_g[i]
            z[i], g[i] = trial[i], trial_g[i]
        f, on_course, count, taken = trial_f, trial_on_course, count + 1, taken + 1
        astray = 0 if on_course else astray + 1
        if taken % 10 == 0:
            if f - earlier <= tolerance * abs(f):
                break
            earlier = f
    return top, spent, on_course
