"""`tdverify run`: learners and their guarantees on your own log."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import click

from verify.cli.options import Exact, OutputFile, PictureFile, json_option, setting_option

NOT_TEXT = (".parquet", ".xlsx", ".npz", ".npy", ".gz")
LONG_FILE = 2**22  # bytes
with_default = partial(click.option, show_default=True)


@contextmanager
def _stages() -> Iterator[Callable[[str], None]]:
    """A progress bar for the rows of the present stage. Yields the function that begins the next stage."""
    from tdcore.engine.pacing import watcher
    from verify.support.terminal import progress

    with progress() as bar:

        def begin(stage: str) -> None:
            done = bar.task_ids
            task = bar.add_task(stage, total=None)
            if not bar.disable:
                watcher.set(lambda rows, total: bar.update(task, completed=rows, total=total))
            for each in done:
                bar.remove_task(each)

        try:
            yield begin
        finally:
            watcher.set(None)


@contextmanager
def _meanwhile(job: Callable[[], Any]) -> Iterator[None]:
    """Python runs the job while pyarrow reads, which needs the interpreter only for moments."""
    import pyarrow.csv  # noqa: F401  # first, so that the reader does not wait its turn to import it

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)  # or each of those moments would cost the reader 5 ms
    try:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(job)  # if it fails, so will the same work later, where that is reported
            yield
    finally:
        sys.setswitchinterval(usual)


def _prepare(learners: Iterable[Any]) -> None:
    """Load the compiler and the claims, which every long run needs."""
    from tdcore import Stream, outcomes
    from verify.logs import show, tables  # noqa: F401
    from verify.logs.guarantees import claims_about

    outcomes(Stream([[0.0]] * 3000, [0.0] * 3000, 0.5))  # long enough to be compiled
    for learner in {type(each): each for each in learners}.values():
        claims_about(learner)


@click.command("run")
@click.argument("learner")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@setting_option(click.STRING)  # some parameters are words, such as loss=td
@with_default("--reward", default="reward", metavar="COLUMN", help="The column of r_t.")
@with_default(
    "--features",
    default="x*",
    metavar="COLUMNS",
    help="Names or globs, with commas between, or a sparse array's FILE.npz.",
)
@click.option(
    "--indices",
    type=click.IntRange(1, 10**6),
    metavar="N",
    help="The features' columns say which of N features are 1, as in tile coding.",
)
@click.option("--episode", metavar="COLUMN", help="A new episode starts where this column changes.")
@click.option("--terminated", metavar="COLUMN", help="True where an episode ends in a terminal state.")
@click.option("--truncated", metavar="COLUMN", help="True where an episode is cut short, as by a time limit.")
@click.option(
    "--next-features", metavar="COLUMNS", help="The state after each row, to bootstrap from at a cut."
)
@with_default("--arithmetic", default="float", metavar="float|exact|DIGITS", help="The kind of number.")
@click.option("--plot", type=PictureFile(), help="Draw predictions, losses and bounds as PNG, SVG or PDF.")
@click.option("--predictions", type=OutputFile(), help="Write outcomes and predictions as CSV or TSV.")
@click.option("--weights", type=OutputFile(), help="Write each learner's last weights as CSV or TSV.")
@with_default(
    "--tolerance",
    type=Exact(),
    default="0.01",
    metavar="SHARE",
    help="Rank on the rows whose outcomes are known to within this share of the largest.",
)
@click.option(
    "--all-bounds", is_flag=True, help="Also print the bounds on regret and stability, and all unmet."
)
@with_default("--decimal", type=click.Choice([".", ","]), default=".", help="The decimal mark.")
@with_default("--encoding", default="utf-8", metavar="NAME", help="Such as cp1252 or utf-16.")
@click.option("--sheet", metavar="NAME", help="The sheet of an xlsx file.")
@click.option("--skip-empty-rows", is_flag=True, help="Take a row of empty cells for a spacer, not a trial.")
@json_option
def command(
    learner: str,
    file: Path,
    settings: dict[str, str],
    plot: Path | None,
    predictions: Path | None,
    weights: Path | None,
    tolerance: Fraction,
    all_bounds: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Run learners on a log, with the bounds that apply.

    LEARNER is a name such as tls, lstd or td, or a FILE.py of your own learners and claims, or several with
    commas between. FILE is CSV or TSV, perhaps gzipped, or Parquet, xlsx or NPZ. It needs --set gamma=VALUE.
    A step that is not set is chosen from the log's scale. --set td.step=0.01,0.1 runs td with each.
    """
    from tdcore import InputError, require_range
    from verify.logs import read_log
    from verify.logs.learners import request, too_wide
    from verify.support import terminal
    from verify.support.files import replacing

    asked = request([name.strip() for name in learner.split(",")], settings)
    require_range("--tolerance", tolerance, 0, 10**6)
    for path in filter(None, (predictions, weights)):
        if path.suffix.lower() in NOT_TEXT:
            raise InputError(f"{path.name} would be written as plain text: end its name in .csv or .tsv")
    paths = [path.resolve() for path in (file, plot, predictions, weights) if path]
    if len(set(paths)) < len(paths):
        raise InputError("the log, --plot, --predictions and --weights must be different files")

    with _stages() as begin, ExitStack() as drafts:
        begin("Reading")
        refusals = [*map(too_wide, asked.learners.values())]
        long = file.stat().st_size > LONG_FILE and reading["arithmetic"] == "float"
        with _meanwhile(partial(_prepare, asked.learners.values())) if long else nullcontext():
            log, verdicts = read_log(file, too_wide=refusals[0] if all(refusals) else None, **reading), []
        from verify.logs import show, tables
        from verify.logs.guarantees import OwnClaims
        from verify.logs.report import make_report

        if asked.claims:
            from verify.verdict import check

            begin("Checking your claims")
            verdicts = list(check(*asked.claims))
        own = OwnClaims({each.claim: each.verdict for each in verdicts}, asked.values)
        stream = log.stream(asked.gamma)
        report = make_report(
            asked.learners,
            stream,
            asked.a,
            tolerance=float(tolerance),
            given=asked.given,
            own=own,
            begin=begin,
        )
        begin("Writing")
        if weights:
            log.notes.extend(
                tables.write_weights(report, log.features, drafts.enter_context(replacing(weights)))
            )
        if predictions:
            tables.write_predictions(report, drafts.enter_context(replacing(predictions)))
        if plot:
            from verify.logs.plot import plot as draw

            draw(report).savefig(drafts.enter_context(replacing(plot)), dpi=120)
    if as_json:
        terminal.print_json(show.as_json(log, report, verdicts))
    else:
        for part in show.as_text(log, report, verdicts, all_bounds):
            terminal.out.print(part)
