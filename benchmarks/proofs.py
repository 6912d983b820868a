"""Print the tables of docs/prove.md: `prove` beside PEPit, and the built-in claims with no proof written."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import click

from benchmarks import oracles
from verify import oco, prove
from verify.claims import built_in
from verify.language import sqrt
from verify.oco import D, G, T
from verify.proving import attempt

FROM_THE_PAPERS = (
    "fw.thm-3.2-i",
    "fw.thm-3.2-ii",
    "fw.eq-3.3",
    "fw.eq-4.2",
    "sb.lemma-3.1",
    "beyond.rg-constant",
)
# At T = 20, PEPit's program for FTRL takes gigabytes, and it has not been seen to finish.
HORIZONS = {"gradient descent": 20, "FTRL": 10}


def timed(work: Callable[[], object]) -> tuple[object, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def beside_pepit() -> Iterator[list[object]]:
    """Each is run once, since both keep what they have worked out. Imports are not timed."""
    yield ["learner", "`prove`, every T", "T for PEPit", "PEPit", "ratio", "PEPit's regret / DG√T"]
    oracles.worst_regret("gradient descent", 2)
    prove("sb.lemma-3.1")
    for name, horizon in HORIZONS.items():
        bound = float(oracles.SETTINGS["D"] * oracles.SETTINGS["G"]) * horizon**0.5
        claim = replace(oracles.ON_BALLS[name], then=oco.regret <= D * G * sqrt(T))
        answer, ours = timed(lambda claim=claim: prove(claim))
        if not answer.succeeded:
            raise click.ClickException(str(answer))
        worst, theirs = timed(partial(oracles.worst_regret, name, horizon))
        yield [name, f"{ours:.2f}", horizon, f"{theirs:.2f}", f"{ours / theirs:.2f}", f"{worst / bound:.4f}"]


def without_proofs(names: Sequence[str]) -> Iterator[list[object]]:
    yield ["claim", "proved", "seconds"]
    for name, claim in built_in().items():
        listed = name in FROM_THE_PAPERS or name.startswith("classic.")
        if (name in names if names else listed) and claim.expected == "proved":
            tried, seconds = timed(lambda claim=claim: attempt(replace(claim, proof="auto")))
            yield [f"`{name}`", "yes" if tried.support else "no", f"{seconds:.1f}"]


PARTS = ("pepit", "claims")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--claim", multiple=True, help="Try only this claim. A search that fails can take 30 s.")
def main(parts: list[str], claim: list[str]) -> None:
    """Time PARTS (by default, both), in seconds of processor time."""
    for part in parts or PARTS:
        for i, row in enumerate(beside_pepit() if part == "pepit" else without_proofs(claim)):
            click.echo("| " + " | ".join(map(str, row)) + " |")
            if i == 0:
                click.echo("| --- " * len(row) + "|")
        click.echo()


if __name__ == "__main__":
    main()
