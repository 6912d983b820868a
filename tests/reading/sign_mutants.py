"""Change one sign in a built-in learner, as an edit would, and put its proofs to the checker."""

import ast
import copy
import importlib
import inspect
import textwrap

import tdcore
from tdcore.mistakes import as_written
from verify.proving import attempt
from verify.statements.claim import Claim

OPPOSITE = {ast.Add: ast.Sub, ast.Sub: ast.Add}
# The places of the coefficients among a primitive's arguments.
COEFFICIENTS = {"add_scaled": [1], "scale": [1], "combine": [1, 3], "add_outer": [1], "add_equation": [3]}
COEFFICIENTS |= {"tilt": [1], "move": [1], "averaged_sum": [2]}


def tree_of(function):
    tree = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    tree.decorator_list = []
    return tree


def update_and_helpers(name):
    """The function that updates this learner, and those of the learners' folder that it calls."""
    update = tdcore.LEARNERS[name]().functions()[1]
    found = list(dict.fromkeys([as_written(update), update]))
    for function in found:
        called = (function.__globals__.get(each) for each in function.__code__.co_names)
        found += [
            each
            for each in called
            if inspect.isfunction(each)
            and each.__module__.startswith("tdcore.learners")
            and each not in found
        ]
    return found


def mutants(name):
    """Each is a function and its syntax tree with one + or − exchanged, or one coefficient negated."""
    for function in update_and_helpers(name):
        original = tree_of(function)
        for place, node in enumerate(ast.walk(original)):
            is_sum = isinstance(node, ast.BinOp | ast.AugAssign) and type(node.op) in OPPOSITE
            called = getattr(getattr(node, "func", None), "id", None)
            for argument in [None] if is_sum else COEFFICIENTS.get(called, []):
                tree = copy.deepcopy(original)
                changed = list(ast.walk(tree))[place]
                if is_sum:
                    changed.op = OPPOSITE[type(node.op)]()
                else:
                    changed.args[argument] = ast.UnaryOp(ast.USub(), changed.args[argument])
                yield function, ast.fix_missing_locations(tree), ast.unparse(changed)


def is_rejected(claim):
    """Its own proof, or that of a claim which it cites about a learner."""
    tried = attempt(claim)
    return tried.support is None or any(is_rejected(each) for each in tried.cited if each.runs)


def first_rejected(name, index, claims):
    """In a process that has yet to import the claims: the first of them whose proof the mutant breaks."""
    if index is not None:
        function, tree, _ = list(mutants(name))[index]
        namespace = {}
        exec(
            compile(ast.Module([tree], []), function.__code__.co_filename, "exec"),
            function.__globals__,
            namespace,
        )
        function.__code__ = namespace[tree.name].__code__
    for module, id in claims:
        found = vars(importlib.import_module(module)).values()
        [claim] = {each for each in found if isinstance(each, Claim) and each.id == id}
        assert not claim.unread and all(each.is_current() for each in claim.runs)
        if is_rejected(claim):
            return id
    return None
