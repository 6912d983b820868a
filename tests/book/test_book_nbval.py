"""nbval, with the flags and the sanitiser of `make test`, notices when a notebook's outputs change."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output
from nbval.plugin import get_sanitize_patterns

import tdcore
from verify import check
from verify.book.execute import NOTEBOOKS, read
from verify.render.cards import card

TOP = Path(__file__).parents[2]
VERDICT = re.compile(r">(?:proved|refuted|survived|undecided)<")


@pytest.fixture(scope="module")
def flags():
    (line,) = [line for line in (TOP / "Makefile").read_text().splitlines() if "--nbval" in line]
    assert "notebooks" in line.split() and re.findall(r"--ignore (\S+)", line) == ["notebooks/index.ipynb"]
    options = re.findall(r"--nbval-sanitize-with \S+|--nbval\S*", line)
    return [option.replace(" ", f"={TOP}/") for option in options]


def nbval(flags, notebook, *options, **environment):
    command = [sys.executable, "-m", "pytest", "--color=no", *flags, *options, notebook]
    return subprocess.run(
        command, cwd=notebook.parent, env=os.environ | environment, capture_output=True, text=True
    )


def cell(kind, fresh, stored):
    """A cell that gives one output when it runs, and has another on record."""
    if kind == "stream":
        source, output = f"print({fresh!r}, end='')", new_output("stream", text=stored)
    else:
        source = f"display({{{kind!r}: {fresh!r}}}, raw=True)"
        output = new_output("display_data", {kind: stored})
    return new_code_cell(source, outputs=[output], execution_count=1)


def test_a_changed_verdict_or_number_fails_and_only_the_search_may_differ(flags, tmp_path):
    proved, refuted = map(card, check("fw.lemma-6.2", "sb.lemma-3.2"))
    slider = '<img src="data:image/png;base64,AAAA"> <span>9/10</span>'
    changes = [  # the kind of output, what the cell gives, a pattern in it, what is stored there, the result
        ("text/markdown", proved, ">proved<", ">proved<", "PASSED"),
        ("text/markdown", proved, r"closest ratio \d", "closest ratio 7", "PASSED"),
        ("text/html", slider, "AAAA", "BBBB", "PASSED"),
        ("text/html", slider, "9/10", "1/2", "FAILED"),
        ("text/markdown", proved, ">proved<", ">survived<", "FAILED"),
        ("text/markdown", proved, r"\\le\b", r"\\ge", "FAILED"),
        ("text/markdown", refuted, r"tfrac\{1\}\{4\}", "tfrac{1}{5}", "FAILED"),
        ("text/plain", "0.25", "5", "6", "FAILED"),
        ("stream", "the loss is 1.25", "5", "6", "FAILED"),
    ]
    cells = []
    for kind, fresh, pattern, other, _ in changes:
        stored, count = re.subn(pattern, other, fresh, count=1)
        assert count == 1, pattern
        cells.append(cell(kind, fresh, stored))
    nbformat.write(new_notebook(cells=cells), tmp_path / "changed.ipynb")
    result = nbval(flags, tmp_path / "changed.ipynb", "-v")
    assert re.findall(r"Cell \d+ (PASSED|FAILED)", result.stdout) == [each[-1] for each in changes]
    assert result.stdout.count("Cell outputs differ") >= 6 and result.returncode == 1


def test_the_sanitiser_leaves_every_stored_verdict_and_printed_number():
    def sanitised(text):
        for pattern, replacement in get_sanitize_patterns((TOP / "tests" / "nbval.cfg").read_text()):
            text = re.sub(pattern, replacement, text)
        return text

    cells = [cell for path in NOTEBOOKS.glob("*.ipynb") for cell in read(path).cells]
    # Only the live explorer is passed over. It has no stored output, and its own test runs it in a kernel.
    [live] = [c for c in cells if re.search("nbval|raises-exception", f"{c.source} {c.metadata}", re.I)]
    assert "Explorer(" in live.source and not live.outputs
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    printed = "\n".join(each.get("text") or each.data.get("text/plain", "") for each in outputs)
    assert re.search(r"\d\.\d", printed) and sanitised(printed) == printed
    for kind in ("text/markdown", "text/html"):  # the cards, and the table of the front page
        shown = "\n".join(each.get("data", {}).get(kind, "") for each in outputs)
        assert VERDICT.findall(sanitised(shown)) == VERDICT.findall(shown) != []


def test_nbval_fails_when_an_update_changes(flags, tmp_path):
    """A copy of tdcore in which Vovk's algorithm doubles each outcome shadows the real one."""
    copy = shutil.copytree(Path(tdcore.__file__).parent, tmp_path / "tdcore")
    source = (copy / "learners" / "least_squares.py").read_text(encoding="utf-8")
    update = "add_scaled(s.b, r, last_row(s.A))  # (2.3): b"
    assert source.count(update) == 1
    (copy / "learners" / "least_squares.py").write_text(
        source.replace(update, "add_scaled(s.b, 2 * r, last_row(s.A))  # b"), encoding="utf-8"
    )
    notebook = Path(shutil.copy(NOTEBOOKS / "01-regression.ipynb", tmp_path))
    result = nbval(flags, notebook, "-x", PYTHONPATH=str(tmp_path))
    assert result.returncode == 1 and "fw.thm-3.2-i (declared proved)" in result.stdout
