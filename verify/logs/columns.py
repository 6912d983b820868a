"""Choosing a log's columns by name. Letter case and the spaces around a name do not matter."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import combinations

from tdcore import Arithmetic, InputError


@dataclass(frozen=True)
class Options:
    """How to read a log: the options of `tdverify run`."""

    arithmetic: Arithmetic
    reward: str = "reward"
    features: str = "x*"
    episode: str | None = None
    terminated: str | None = None  # by default the column of that name, if there is one; "" for none
    truncated: str | None = None
    next_features: str | None = None
    sheet: str | None = None
    encoding: str = "utf-8"
    decimal: str = "."
    skip_empty_rows: bool = False
    indices: int | None = None  # the number of features, if the columns hold the indices of those that are 1
    too_wide: str | None = None  # why a wide log is to be refused as soon as it is seen to be one


@dataclass(frozen=True)
class Columns:
    """The names in a header, and the positions of those in use."""

    names: list[str]
    features: list[int]
    reward: int
    episode: int | None
    flags: dict[str, int]  # of "terminated" and "truncated", those that the log has
    next_features: list[int]

    @property
    def numeric(self) -> list[int]:
        return [*self.features, self.reward, *self.flags.values(), *self.next_features]

    @property
    def used(self) -> list[int]:
        return self.numeric + ([] if self.episode is None else [self.episode])

    @property
    def unused(self) -> list[str]:
        used = set(self.used)
        return [name for i, name in enumerate(self.names) if name and i not in used]


def same_name(a: str, b: str) -> bool:
    return a.strip().casefold() == b.strip().casefold()


def is_file(features: str) -> bool:
    """Whether an option names a sparse array's file, and not columns."""
    return features.lower().endswith(".npz")


def choose(header: Sequence[str], options: Options) -> Columns:
    names = [name.strip() for name in header]
    roles = {"reward": _one(names, options.reward, "--reward")}
    if options.episode is not None:
        roles["episode"] = _one(names, options.episode, "--episode")
    for flag, asked in ("terminated", options.terminated), ("truncated", options.truncated):
        free = [name for i, name in enumerate(names) if i not in roles.values()]
        if asked or (asked is None and any(same_name(name, flag) for name in free)):
            roles[flag] = _one(names, asked or flag, f"--{flag}")
    for (role, i), (other, j) in combinations(roles.items(), 2):
        if i == j:
            raise InputError(f"{names[i]!r} cannot be both --{role} and --{other}")
    flags: dict[str, int] = {flag: roles[flag] for flag in ("terminated", "truncated") if flag in roles}

    taken = {i: f"--{role}" for role, i in roles.items()}
    following = (
        _matching(names, options.next_features, "--next-features", taken) if options.next_features else []
    )
    features = _matching(
        names, options.features, "--features", taken | dict.fromkeys(following, "a next feature")
    )
    if flags and options.next_features is None:
        features, following = _paired(names, features)
    return Columns(names, features, roles["reward"], roles.get("episode"), flags, following)


def _matching(names: list[str], patterns: str, option: str, taken: dict[int, str]) -> list[int]:
    """The columns that these names and globs choose. A glob passes over those that have another use."""
    chosen: dict[int, None] = {}
    for pattern in [] if is_file(patterns) else patterns.split(","):
        if any(name and same_name(name, pattern) for name in names):
            found = [at := _one(names, pattern, option)]
            if taken.get(at, "--episode") != "--episode":
                raise InputError(
                    f"{names[at]!r} is {taken[at]}, which comes after the prediction: it is no feature"
                )
        else:
            glob = pattern.strip().casefold()
            found = [i for i, name in enumerate(names) if name and fnmatchcase(name.casefold(), glob)]
            found = [i for i in found if i not in taken]
        if not found:
            raise InputError(f"no feature column matches {pattern!r}. {_advice(names, option)}")
        chosen |= dict.fromkeys(found)
    if repeated := [name for name, count in Counter(names[i] for i in chosen).items() if count > 1]:
        raise InputError(f"more than one column is named {repeated[0]!r}: rename one")
    return list(chosen)


def _paired(names: list[str], features: list[int]) -> tuple[list[int], list[int]]:
    """The features and the next features, if each feature has a column named after it, as next_x0 is."""
    position = {name.casefold(): i for i, name in enumerate(names)}
    for form in (r"next_\1\2", r"\1\2_next", r"\1_next\2"):
        twins = {i: position.get(re.sub(r"^(.*?)(_?\d*)$", form, names[i].casefold())) for i in features}
        copies = set(twins.values())  # which a glob such as x* may have taken for features
        pairs = {i: twin for i, twin in twins.items() if twin is not None}
        if all(i in pairs or i in copies for i in features):
            return list(pairs), list(pairs.values())
    return features, []


def _one(names: list[str], wanted: str, option: str) -> int:
    found = [i for i, name in enumerate(names) if name == wanted.strip()]
    found = found or [i for i, name in enumerate(names) if same_name(name, wanted)]
    if not found:
        raise InputError(f"no column is named {wanted!r}. {_advice(names, option)}")
    if len(found) > 1:
        raise InputError(f"more than one column is named {wanted!r}: rename one")
    return found[0]


def _advice(names: list[str], option: str) -> str:
    shown = ", ".join(repr(name[:60]) for name in names[:30]) + (", ..." if len(names) > 30 else "")
    return f"Choose with {option} among: {shown}"
