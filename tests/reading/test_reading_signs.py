"""A wrong sign in a built-in learner's update makes the checker reject a proof. No attack takes part."""

import multiprocessing
import os
import random
from pathlib import Path

import pytest
from sign_mutants import first_rejected, mutants

import tdcore
from verify.claims import built_in

BUILT_IN = sorted(name for name, cls in tdcore.LEARNERS.items() if cls.__module__.startswith("tdcore."))
EVERY_SIGN = bool(os.environ.get("TDVERIFY_EVERY_SIGN"))  # otherwise one for each learner, chosen by a seed
# In exact arithmetic hedged TLS's allowance for rounding is 0, and no prediction reads its count of restarts.
NO_EXACT_EFFECT = {"s.L[0] - r + rounding(s.Y)", "s.U[0] - r - rounding(s.Y)", "s.restarts[0] -= 1"}


def chosen(name):
    every = [(k, text) for k, (*_, text) in enumerate(mutants(name)) if text not in NO_EXACT_EFFECT]
    some = every if EVERY_SIGN else [random.Random(name).choice(every)]
    return [pytest.param(name, index, id=f"{name}: {text}") for index, text in some]


def proofs_about(name):
    return [
        (".".join(("verify", *Path(claim.origin[0]).with_suffix("").parts[-3:])), id)
        for id, claim in built_in().items()
        if claim.proof and any(each.learner is tdcore.LEARNERS[name] for each in claim.runs)
    ]


@pytest.fixture(scope="module")
def fresh():
    """Runs each job in a new process, since the claims read the learners when they are imported."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["sympy", "verify.vocabulary.sb", "verify.proving"])
    with context.Pool(1, maxtasksperchild=1) as pool:
        yield pool.apply


def test_no_settled_built_in_claim_describes_a_learner_by_hand():
    settled = {id: claim for id, claim in built_in().items() if claim.expected != "survived"}
    assert [id for id, claim in settled.items() if claim.described or claim.unread] == []


def test_without_a_change_no_proof_is_rejected(fresh):
    assert fresh(first_rejected, ("widrow-hoff", None, proofs_about("widrow-hoff"))) is None


@pytest.mark.parametrize(("name", "index"), [each for name in BUILT_IN for each in chosen(name)])
def test_a_changed_sign_breaks_a_proof(fresh, name, index):
    function = list(mutants(name))[index][0]
    # The step c/√(t + 1) is shared by several learners, and it is the implicit one that has a proof about it.
    claims = proofs_about("implicit" if function.__name__ == "_decayed" else name)
    if name == "adam" and function.__name__ in ("gradient", "bellman_error"):
        claims = proofs_about("ogd")  # it shares these with every optimiser, and has no bound on their losses
    assert fresh(first_rejected, (name, index, claims)) is not None
