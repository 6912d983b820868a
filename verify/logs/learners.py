"""Learners by name, with the parameters that `--set` gives them, and the claims of their files."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, Field, dataclass, fields
from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tdcore import FLOAT, LEARNERS, InputError, Learner, Task, require_range
from tdcore.learner import initial_state
from tdcore.limits import MAX_DENSE_FEATURES, arrays_in
from tdcore.numbers.rationals import parse_exact
from verify.support.settings import check_names

if TYPE_CHECKING:  # reading can begin before the claims' language is loaded
    from verify.statements.claim import Claim

SHARED = ("gamma", "a")  # the outcomes and the best linear loss depend on these, so `td.a` means nothing
MAX_RUNS = 200
SPELT = {"lam": "lambda"}  # a keyword in Python


def _takes(field: Field[Any]) -> str:
    return str(getattr(field.type, "__name__", field.type)).removesuffix(" | None")


def parameters(learner: type[Learner]) -> dict[str, Field[Any]]:
    """The field behind each name that takes a number or a word."""
    return {SPELT.get(f.name, f.name): f for f in fields(learner) if _takes(f) in ("Number", "float", "str")}


def too_wide(learner: Learner) -> str:
    """Why the learner cannot take a wide log, if a small trial shows that it keeps an n by n matrix."""
    n = 37
    try:
        state = initial_state(learner, Task(n, 2, 0.5, FLOAT))
    except Exception:  # the run will report it
        return ""
    if not any(array.ndim > 1 and array.size >= n * n for array in arrays_in(state)):
        return ""
    return (
        f"{learner.name} keeps an n by n matrix, so it takes up to {MAX_DENSE_FEATURES:,} features. "
        "First-order learners, such as td, true-online-td and rg, take more"
    )


@dataclass(frozen=True)
class Request:
    """What the command line asks for."""

    gamma: Fraction
    a: Fraction
    learners: dict[str, Learner]
    given: dict[str, dict[str, Any]]  # the fields that were set, for each learner
    claims: list[Claim]
    values: dict[str, Fraction]  # for the claims' own variables


def _named(names: Sequence[str]) -> tuple[dict[str, type[Learner]], list[Claim]]:
    """The learners and the claims. A FILE.py with no learner stands for those that its claims are about."""
    classes: dict[str, type[Learner]] = {}
    claims: list[Claim] = []
    for name in names:
        if name.endswith(".py"):
            from verify.loading import contents

            own, stated = contents(Path(name).resolve())
            classes |= {each.__name__: each for each in own}
            runs = (model.learner for claim in stated for model in claim.runs)
            classes |= {} if own else {each.name: each for each in runs}  # type: ignore[attr-defined]
            claims += stated
        else:
            check_names([name.lower()], LEARNERS, "learner")
            classes[name.lower()] = LEARNERS[name.lower()]
    if not classes:
        raise InputError(f"{Path(names[0]).name} names no learner: add one, as in tls,{Path(names[0]).name}")
    return classes, list(dict.fromkeys(claims))


def _real_variables(claims: list[Claim]) -> set[str]:
    from verify.language import name_of

    return {name_of(each) for claim in claims for each in claim.inputs if each.sort == "real"}


def _values(key: str, text: str) -> list[str]:
    if re.search(r",0\d", text):
        raise InputError(f"{key}={text} looks like a decimal comma. Write a point: commas separate a list")
    return list(dict.fromkeys(each.strip() for each in text.split(",")))


def _sweep(name: str, learner: type[Learner], settings: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    """The fields of each run of one learner: a run for each way to take a value from every list."""
    offered, lists = parameters(learner), {}
    for key, field in offered.items():
        if (text := settings.get(f"{name}.{key}", settings.get(key))) is not None:
            lists[key] = _values(key, text)
        elif field.default is MISSING:
            raise InputError(f"{key} has no default: pass it as in --set {key}=1")
    if math.prod(map(len, lists.values())) > MAX_RUNS:
        raise InputError(f"a sweep takes up to {MAX_RUNS} runs")
    runs = {}
    for texts in product(*lists.values()):
        point = dict(zip(lists, texts, strict=True))
        swept = " ".join(f"{key}={text}" for key, text in point.items() if len(lists[key]) > 1)
        runs[f"{name}[{swept}]" if swept else name] = {
            offered[key].name: text if _takes(offered[key]) == "str" else parse_exact(text)
            for key, text in point.items()
        }
    return runs


def request(names: Sequence[str], settings: Mapping[str, str]) -> Request:
    """`step` goes to every learner that has a step, and `td.step` to `td` alone."""
    classes, claims = _named(names)
    offered = {name: parameters(learner) for name, learner in classes.items()}
    taken = {key for keys in offered.values() for key in keys}
    free = _real_variables(claims) - taken - {"gamma"} if claims else set()
    own = {f"{name}.{key}" for name in classes for key in offered[name] if key not in SHARED}
    check_names([key for key in settings if key not in own], {*SHARED, *taken, *free})
    learners: dict[str, Learner] = {}
    given: dict[str, dict[str, Any]] = {}
    for name, learner in classes.items():
        try:
            given |= (runs := _sweep(name, learner, settings))
            learners |= {label: learner(**arguments) for label, arguments in runs.items()}
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    if "gamma" not in settings:
        raise InputError("the discount rate has no default: pass it as in --set gamma=0.9")
    for key in settings.keys() - taken - own:
        if "," in settings[key]:
            raise InputError(f"{key} takes one number, such as 0.9: only a learner's parameter can be a list")
    gamma, a = parse_exact(settings["gamma"]), parse_exact(_values("a", settings.get("a", "1"))[0])
    require_range("gamma", gamma, 0, 1)
    require_range("a", a, 0)
    values = {"a": a} | {key: parse_exact(settings[key]) for key in settings.keys() & free}
    return Request(gamma, a, learners, given, claims, values)
