"""Many verdicts at a glance: the front page's tally, table and graph, and the list of errata."""

from collections import Counter
from collections.abc import Iterable, Sequence

from verify.figures import graph
from verify.figures.chapters import CHAPTERS, Shown, address, home, link
from verify.render.cards import badge, prose, searched
from verify.verdict import Verdict

SOURCES = {
    "fw": "Forster and Warmuth",
    "sb": "Sun and Bagnell",
    "beyond": "Not in the papers",
    "classic": "Textbook results",
}
REPAIRS = "Repairs of refuted statements"
COLOURS = {"proved": "#007a59", "refuted": "#b84f00", "survived": "#946200", "undecided": "#946200"}


def _row(*cells: object, tag: str = "td") -> str:
    return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"


def _table(about: str, rows: Iterable[str], kind: str = "verdicts") -> Shown:
    return Shown(about, "\n".join([f'<table class="{kind}">', *rows, "</table>"]), "html")


def _without_cautions(verdicts: Sequence[Verdict]) -> list[Verdict]:
    return [each for each in verdicts if not each.is_caution]


def tally(verdicts: Sequence[Verdict]) -> Shown:
    """The verdicts by source. A caution is in no paper, and the reading that it points to is no repair."""
    cautions = {each.id for each in verdicts if each.is_caution}

    def source(id: str) -> str:
        repairs = id.endswith(".fixed") and id.removesuffix(".fixed") not in cautions
        return REPAIRS if repairs else SOURCES[id.split(".")[0]]

    counts = Counter((source(each.id), each.verdict) for each in _without_cautions(verdicts))
    fw, sb, *others = SOURCES.values()
    rows = [_row(name, *(counts[name, kind] for kind in COLOURS)) for name in (fw, sb, REPAIRS, *others)]
    return _table("The count of each verdict", [_row("", *COLOURS, tag="th"), *rows], "tally")


def _subject(verdict: Verdict) -> str:
    erratum = verdict.claim.erratum
    return prose(verdict.claim.title) + (f" <i>({erratum.kind})</i>" if erratum else "")


def _closeness(verdict: Verdict) -> str:
    ratio = None if verdict.claim.erratum else verdict.findings.ratio
    return searched("" if ratio is None or ratio < 0 else f'<meter value="{ratio:.2f}"></meter> {ratio:.2f}')


def by_chapter(verdicts: Sequence[Verdict]) -> Shown:
    """Every verdict but the cautions, under the chapter that shows it."""
    rows = []
    for name, (title, _) in CHAPTERS.items():
        rows.append(f'<tr><th colspan="3"><a href="{name}.ipynb">{title}</a></th><th>closest ratio</th></tr>')
        rows += [
            _row(link(each.id), badge(each), _subject(each), _closeness(each))
            for each in _without_cautions(verdicts)
            if home(each.id) == name
        ]
    return _table("Every verdict, by chapter", rows)


def errata(verdicts: Sequence[Verdict]) -> Shown:
    """Each statement that is false as printed, with the claim that repairs it."""
    rows = [_row("As printed", "Kind", "Subject", "", tag="th")]
    for each in _without_cautions(verdicts):
        if erratum := each.claim.erratum:
            repair = f'<a href="{address(each.id + ".fixed")}">repaired</a>'
            rows.append(_row(link(each.id), erratum.kind, prose(each.claim.title), repair))
    return _table("The errata", rows)


def cautions(verdicts: Sequence[Verdict]) -> Shown:
    """Each tempting misreading, with the claim that is true in its place. None is a fault of a paper."""
    rows = [
        _row(link(each.id), link(f"{each.id}.fixed"), prose(each.claim.title))
        for each in verdicts
        if each.is_caution
    ]
    return _table("The cautions", [_row("Caution", "What holds", "Subject", tag="th"), *rows])


def dependencies(verdicts: Sequence[Verdict]) -> Shown:
    """The claims that cite or are cited."""
    cites = {each.id: each.depends_on for each in _without_cautions(verdicts) if each.depends_on}
    colours = {each.id: COLOURS[each.verdict] for each in verdicts}
    addresses = {id: address(id) for id in colours}
    parts = sorted(graph.parts(cites), key=len, reverse=True)
    drawn = "\n".join(graph.svg(part, colours, addresses) for part in parts)
    return Shown("The dependency graph", drawn, "html")
