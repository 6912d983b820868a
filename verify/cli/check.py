"""`tdverify check`: the verdict table."""

import sys
from pathlib import Path
from typing import Any

import click

from verify.cli.options import Exact, OutputFile, jobs_option, json_option, seed_option, set_option


@click.command("check", short_help="Say which statements hold.")
@click.argument("targets", nargs=-1, metavar="[PATTERN | FILE.py]...")
@set_option
@click.option("--scale", type=Exact(), metavar="S", help="Multiply the right side of each claim by S.")
@click.option("--latex", type=OutputFile(), metavar="FILE", help="Also write the table as LaTeX.")
@seed_option
@jobs_option
@json_option
def command(targets: tuple[str, ...], latex: Path | None, as_json: bool, **options: Any) -> None:
    """Check each claim's proof, attack it, and print the verdicts. Every claim by default."""
    from verify.loading import select
    from verify.render.reports import print_table
    from verify.support.files import write_text
    from verify.support.terminal import print_json, progress
    from verify.verdict import check

    claims = select(targets)
    bar = progress()
    bar.live.auto_refresh = False  # its thread would keep workers from starting as copies of this process
    with bar:
        steps = None if targets else 2 * len(claims)  # a proof and an attack each
        task = bar.add_task("Checking", total=steps)
        verdicts = check(*claims, **options, tick=lambda: bar.update(task, advance=1, refresh=True))
    if latex:
        write_text(latex, verdicts.to_latex())
    if as_json:
        print_json({"claims": [each.to_json() for each in verdicts]})
    else:
        print_table(verdicts)
    sys.exit(0 if all(each.as_expected for each in verdicts) else 1)
