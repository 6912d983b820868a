"""`tdverify show`: one claim in full."""

import click

from verify.cli.options import json_option, seed_option


@click.command("show", short_help="Show a statement, its proof and what it rests on.")
@click.argument("target", metavar="ID | FILE.py[:NAME]")
@seed_option
@json_option
def command(target: str, seed: int, as_json: bool) -> None:
    """Print a claim's statement, verdict, proof steps, dependencies and assumed rules."""
    from verify.loading import find_claim
    from verify.render.reports import sections, sections_text
    from verify.support.terminal import out, print_json
    from verify.verdict import check

    (verdict,) = check(find_claim(target), seed=seed, jobs=-1)
    if as_json:
        parts = {heading: [line.text for line in lines] for heading, lines in sections(verdict).items()}
        print_json({**verdict.to_json(), "latex": verdict.claim._repr_latex_(), "sections": parts})
    else:
        out.print(sections_text(verdict), soft_wrap=True)
