"""The statements of both papers, the results past them and the classics: a folder for each."""

import importlib
import pkgutil
from functools import cache
from pathlib import Path

from verify.statements.claim import Claim

PARTS = ("fw", "sb", "beyond", "classic")


def _place(claim: Claim) -> tuple[int, bool, str, int]:
    file, line = Path(claim.origin[0]), claim.origin[1]
    return PARTS.index(claim.id.split(".")[0]), file.name.startswith("appendix"), file.name, line


def _made_in(module: str) -> list[Claim]:
    return [value for value in vars(importlib.import_module(module)).values() if isinstance(value, Claim)]


@cache
def built_in() -> dict[str, Claim]:
    """Every claim by its id, in the order of the papers."""
    modules = pkgutil.walk_packages(__path__, f"{__name__}.")
    claims = {claim: None for module in modules for claim in _made_in(module.name)}
    by_id = {claim.id: claim for claim in sorted(claims, key=_place)}
    if len(by_id) != len(claims):
        raise ValueError("two claims have the same id")
    return by_id


@cache
def _sources(part: str) -> dict[str, str]:
    files = sorted(Path(__path__[0], part).glob("[!_]*.py"))
    return {f"{__name__}.{part}.{file.stem}": file.read_text(encoding="utf-8") for file in files}


@cache
def with_id(name: str) -> Claim | None:
    """The built-in claim with this id. To build few others, the likeliest files of its folder come first."""
    part = name.split(".")[0]
    sources = _sources(part) if part in PARTS else {}
    signs = (
        f'    "{name}",',
        f'"{name}"',
        f'f"{part}.',
    )  # the id begins a claim, is spelt out, or is made up
    modules = sorted(sources, key=lambda module: [sign not in sources[module] for sign in signs])
    return next((claim for module in modules for claim in _made_in(module) if claim.id == name), None)
