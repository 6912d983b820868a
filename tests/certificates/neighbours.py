"""False neighbours of the bounds that `proof="auto"` proves.

`python -m tests.certificates.neighbours COUNT [ID ...]` puts COUNT of each kind to the search.
"""

import ast
import copy
import random
import sys
import time
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from tdcore import InputError
from tdcore.mistakes import as_written
from tests.proof.mutants import altered
from tests.reading.sign_mutants import OPPOSITE, tree_of
from verify import attack, find_claim, fw, oco
from verify.language import for_all, notation
from verify.proof.terms import ProofError, make
from verify.proving import attempt

NEARLY = Fraction(99, 100)


def _with_each_addend_scaled(side, factor):
    if side.op != "add":
        yield factor * side
        return
    left, right = side.args
    yield from (each + right for each in _with_each_addend_scaled(left, factor))
    yield from (left + each for each in _with_each_addend_scaled(right, factor))


def constants(claim):
    *rest, last = claim.then
    if last.op == "<=":
        left, right = last.args
        for factor in (NEARLY, Fraction(1, 2)):
            yield from ({"then": [*rest, left <= each]} for each in _with_each_addend_scaled(right, factor))
            yield {"then": [*rest, left <= factor * right]}


def signs_and_indices(claim):
    """A turned or denied inequality is left out: that is no near miss."""
    *rest, last = claim.then
    for i, side in enumerate(last.args):
        for each in altered(side):
            yield {"then": [*rest, make(last.op, *last.args[:i], each, *last.args[i + 1 :])]}


def _weaker(hypothesis):
    if notation(hypothesis) == "for_all":
        (t, body), first, last = hypothesis.args[1].args, *hypothesis.args[2:]
        yield from (for_all(t, first + 1, last, body), for_all(t, first, last - 1, body))
        yield from (for_all(t, first, last, each) for each in _weaker(body))
    elif hypothesis.op == "and":
        yield from hypothesis.args
    elif hypothesis.op in ("<=", "<") and hypothesis.args[0].sort != "integer":
        yield make(hypothesis.op, NEARLY * hypothesis.args[0], hypothesis.args[1])
        yield make(hypothesis.op, hypothesis.args[0], hypothesis.args[1] + 1)


def hypotheses(claim):
    for i, hypothesis in enumerate(claim.given):
        for instead in ([], *([each] for each in _weaker(hypothesis))):
            yield {"given": [*claim.given[:i], *instead, *claim.given[i + 1 :]]}


def _with_a_sign_changed(function):
    original = tree_of(function)
    for place, node in enumerate(ast.walk(original)):
        is_sum = isinstance(node, ast.BinOp | ast.AugAssign) and type(node.op) in OPPOSITE
        if is_sum or getattr(getattr(node, "func", None), "id", None) == "add_scaled":
            tree, namespace = copy.deepcopy(original), {}
            changed = list(ast.walk(tree))[place]
            if is_sum:
                changed.op = OPPOSITE[type(node.op)]()
            else:
                changed.args[1] = ast.UnaryOp(ast.USub(), changed.args[1])
            module = ast.fix_missing_locations(ast.Module([tree], []))
            exec(compile(module, function.__code__.co_filename, "exec"), function.__globals__, namespace)
            yield namespace[tree.name]


def updates(claim):
    for run in claim.runs:
        is_optimiser = isinstance(run, oco.Optimisation)
        name = "learn" if is_optimiser else "update"
        for function in _with_a_sign_changed(as_written(getattr(run.learner, name))):
            learner = type(run.learner.__name__, (run.learner,), {name: staticmethod(function)})
            if is_optimiser:
                own = {k: v for k, v in run.parameters.items() if k not in ("loss", *run.over.parameters)}
                yield {"about": oco.runs(learner, run.over, run.losses, **own)}
            else:
                outcomes = fw.discounted if fw.discounted in claim.models else None
                yield {"about": fw.runs(learner, outcomes=outcomes, **run.parameters)}


KINDS = (constants, hypotheses, signs_and_indices, updates)


def false_neighbours(claim, kind, seed=0):
    """In a random order, the neighbours of this kind that an exact witness refutes."""
    changes = list(kind(claim))
    random.Random(seed).shuffle(changes)
    for change in changes:
        try:
            neighbour = replace(claim, proof="auto", examples=(), draw={}, **change)
            found = attack(neighbour, evaluations=300, until_refuted=True, shrink=False)
        except (InputError, ProofError):  # such as a step size that the learner refuses
            continue
        if found.witness:
            yield neighbour


def sweep(count, claims):
    totals = Counter()
    for claim in claims:
        assert attempt(replace(claim, proof="auto")).support, claim.id
        for kind in KINDS:
            for neighbour in islice(false_neighbours(claim, kind), count):
                start, tried = time.process_time(), attempt(neighbour)
                outcome = "PROVED" if tried.support else "no proof"
                outcome = "out of time" if "stopped after" in tried.failure else outcome
                totals[kind.__name__, outcome] += 1
                seconds = f"{time.process_time() - start:.1f} s"
                print(claim.id, kind.__name__, outcome, seconds, repr(tried.failure), sep="\t", flush=True)
    print(dict(totals))
    return any(outcome == "PROVED" for _, outcome in totals)


if __name__ == "__main__":
    names = sys.argv[2:] or ["sb.lemma-3.1", "examples/mine.py", "classic.perceptron", "classic.ogd"]
    sys.exit(sweep(int(sys.argv[1]), map(find_claim, names)))
