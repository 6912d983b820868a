"""The tape and its compiled kernel, against plain floats, finite differences and known maxima."""

import math
from fractions import Fraction

import numpy as np
import pytest

import tdcore
from verify.evaluation.matrices import rank
from verify.search.climb import climb, evaluate
from verify.search.program import assemble
from verify.search.tape import Tape


def compiled(function, point):
    tape = Tape()
    inputs = [tape.input(float(value)) for value in point]
    result = function(*inputs)
    program, read = assemble(result, result, [], inputs)
    assert len(read) == len(point)
    return program


def at(program, point):
    gradient = np.zeros(len(point))
    value, _, on_course = evaluate(
        program, np.array(point, float), gradient, np.zeros((3, len(program.slots)))
    )
    return value, gradient, on_course


def every_operation(p, q, r):
    return (
        tdcore.log(1 + p**2) * tdcore.sqrt(abs(q) + 2) / tdcore.exp(r)
        - tdcore.clip(p * q - r / 3, 1)
        + 2 / (q**4 + 1)
    )


def loss_of_tls(*numbers):
    x, r = np.reshape(np.array(numbers[:8]), (4, 2)), np.array(numbers[8:])
    stream = tdcore.Stream(x, r, Fraction(1, 2))
    return np.sum((tdcore.run(tdcore.TLS(a=1), stream).predictions - tdcore.outcomes(stream)) ** 2)


@pytest.mark.parametrize(("function", "size"), [(every_operation, 3), (loss_of_tls, 12)])
def test_a_tape_gives_values_and_gradients_away_from_where_it_was_traced(function, size):
    random = np.random.default_rng(0)
    program = compiled(function, random.normal(size=size))
    for point in random.normal(size=(5, size)):
        value, gradient, on_course = at(program, point)
        slopes = [(function(*(point + h)) - function(*(point - h))) / 2e-6 for h in 1e-6 * np.eye(size)]
        assert on_course
        assert value == pytest.approx(function(*point), rel=1e-9)
        assert gradient == pytest.approx(slopes, rel=1e-5, abs=1e-7)


def test_a_tape_knows_where_python_would_branch_otherwise():
    program = compiled(lambda p: p * p if p > 1 else p, [2])
    assert at(program, [3])[2]
    assert not at(program, [1])[2]


def test_rank_is_decided_where_floats_leave_a_crumb():
    tape = Tape()
    u, v = (np.array([tape.input(value) for value in row]) for row in ([0.1, 0.7, 0.3], [0.9, 0.2, 0.6]))
    assert rank(np.outer(u, u) + np.outer(v, v)) == 2


def test_cancellation_earns_nothing():
    def nearly_zero(p, q):
        return (p * p + q).sqrt() - p - q / (2 * p)  # never positive, as a root is concave

    program, points = compiled(nearly_zero, [1, 1]), [(1e8 + 1, q) for q in range(1, 20)]
    assert any(math.sqrt(p * p + q) - p - q / (2 * p) > 0 for p, q in points)
    assert all(at(program, point)[0] < 0 for point in points)


@pytest.mark.parametrize(("limit", "top", "where"), [(2, 0, [1, 1]), (0.5, -0.25, [0.5, 0.25])])
def test_the_climb_finds_the_top_of_rosenbrocks_valley(limit, top, where):
    z, best = np.array([-0.4, 0.4]), np.zeros(2)
    program = compiled(lambda p, q: -((1 - p) ** 2) - 100 * (q - p * p) ** 2, z)
    score, spent, _ = climb(program, z, np.full(2, float(limit)), best, 300, 1e-12, math.inf)
    assert score == pytest.approx(top, abs=1e-9)
    assert best == pytest.approx(where, abs=1e-4)
    assert spent <= 300
