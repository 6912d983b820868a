"""`tdverify book` on small notebooks, and the finished pages in a browser."""

import json
import shutil
from fractions import Fraction

import nbformat
import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from pypdf import PdfReader

from tdcore import InputError
from verify.book import slider
from verify.book.execute import NOTEBOOKS, BookError, assign, execute_all, read
from verify.book.pages import MANIFEST, write_book
from verify.book.refresh import refresh
from verify.cli import main

COMMITTED = sorted(NOTEBOOKS.glob("*.ipynb"))

SLIDER = """
from matplotlib.figure import Figure
from verify.book import slider

def draw(slope, label):
    figure = Figure(figsize=(2, 1))
    figure.add_subplot(ylim=(0, 3)).plot([0, slope], lw=len(label))
    figure.set_label(f"A line that ends at {slope}.")
    return figure

slider(draw, slope=[1, 2, 3], label=["a", '<b>"'], start={"slope": 2})
"""


def save(path, text, parameters, *cells):
    first = new_code_cell(parameters, metadata={"tags": ["parameters"]})
    notebook = new_notebook(cells=[new_markdown_cell(text), first, *map(new_code_cell, cells)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(notebook, path)


def book(notebooks, out, *arguments):
    return CliRunner().invoke(main, ["book", "--notebooks", str(notebooks), "--out", str(out), *arguments])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def notebooks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebooks")
    save(
        folder / "index.ipynb",
        "# Front\n\nSee [the dial](01-dial.ipynb#the-dial), where $a^2 \\ge 0$.",
        'gamma = "9/10"  # the discount\nT = 5\nfull = False',
        "print(gamma, type(gamma).__name__, T + 1, full)",
        "assert T != 13, 'unlucky'",
        "from IPython.display import HTML\nHTML('<a href=\"01-dial.ipynb\">$b^2$</a>')",
    )
    save(folder / "01-dial.ipynb", "# Dial\n\n## The dial\n\n$$\\sum_t x_t$$", "", SLIDER)
    return folder


@pytest.fixture(scope="module")
def built(notebooks, tmp_path_factory):
    """A book written over an older one, in a folder where the user also keeps a file."""
    out = tmp_path_factory.mktemp("book")
    (out / MANIFEST).write_text("dropped.html")
    (out / "dropped.html").write_text("an old chapter")
    (out / "notes.txt").write_text("mine")
    result = book(
        notebooks, out, "--set", "gamma=1/3", "--set", "T=7", "--full", "--jobs", "2", "--json", "--pdf"
    )
    assert result.exit_code == 0, result.output
    assert json.loads(result.stdout)["notebooks"] == ["01-dial.ipynb", "index.ipynb"]
    assert "WARNING" not in result.stderr
    return out


def test_settings_reach_the_notebooks_exactly(built):
    assert "1/3 str 8 True" in (built / "index.html").read_text(encoding="utf-8")


def test_injected_parameters_are_folded_with_the_notebooks_own(built):
    page = BeautifulSoup((built / "index.html").read_text(encoding="utf-8"), "html.parser")
    (code,) = [each for each in page.find_all("pre") if "gamma =" in each.get_text()]
    assert code.find_parent("details") and '"1/3"' in code.get_text()


def test_your_own_notebooks_make_a_pdf_too(built):
    text = "".join(page.extract_text() for page in PdfReader(built / "appendix.pdf").pages)
    assert "1/3 str 8 True" in text and "The dial" in text and "Lemmas\n" not in text


def test_a_notebook_cannot_take_the_name_of_the_books_own_page(tmp_path):
    with pytest.raises(InputError, match=r"rename search\.ipynb"):
        write_book({"index": new_notebook(), "search": new_notebook()}, tmp_path)


def test_only_the_old_books_files_are_removed(built):
    assert not (built / "dropped.html").exists()
    assert (built / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("gama=1/2", "Did you mean 'gamma'? Known: gamma, T."),
        ("T=1/2", "whole number"),
        ("full=1", "unknown"),
    ],
)
def test_a_wrong_setting_is_refused(notebooks, tmp_path, setting, message):
    result = book(notebooks, tmp_path / "book", "--set", setting)
    assert result.exit_code == 2 and message in result.stderr
    assert not (tmp_path / "book").exists()


def test_a_failing_cell_is_named_and_the_last_book_stays(notebooks, built, tmp_path):
    shutil.copy(notebooks / "index.ipynb", tmp_path)
    before = contents(built)
    result = book(tmp_path, built, "--set", "T=13")
    assert result.exit_code == 1
    assert "index.ipynb, cell 4 failed with AssertionError" in result.stderr and "unlucky" in result.stderr
    assert contents(built) == before


def code(source, *tags):
    return new_code_cell(source, metadata={"tags": list(tags)} if tags else {})


def front_page(folder, *cells, **metadata):
    folder.mkdir(exist_ok=True)
    notebook = new_notebook(cells=[new_markdown_cell("# Front"), *cells], metadata=metadata)
    nbformat.write(notebook, folder / "index.ipynb")
    return folder


PYTHON = {"name": "python3", "display_name": "Python 3", "language": "python"}


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (code("import sys\nsys.exit()"), "cell 2 failed with SystemExit"),
        (code("raise SystemExit(0)\nassert 1 == 2", "raises-exception"), "cell 2 failed with SystemExit"),
        (code("quit()"), "cell 2 failed with SystemExit"),
        (code("pass"), "cell 3 failed with AssertionError"),
    ],
    ids=["sys.exit", "an exit that a tag allows", "quit", "python -O"],
)
def test_nothing_hides_a_failing_assert(tmp_path, monkeypatch, cell, message):
    if cell.source == "pass":
        monkeypatch.setenv("PYTHONOPTIMIZE", "1")
    result = book(front_page(tmp_path, cell, code("assert 1 == 2"), kernelspec=PYTHON), tmp_path / "book")
    assert result.exit_code == 1 and f"index.ipynb, {message}" in result.stderr
    assert not (tmp_path / "book").exists()


def test_a_notebook_with_no_kernelspec_runs_from_any_folder(tmp_path):
    folder = front_page(tmp_path / "{mine}", code("T = 5", "parameters"), code("print('twice T is', 2 * T)"))
    result = book(folder, tmp_path / "book", "--set", "T=7")
    assert result.exit_code == 0, result.output
    assert "twice T is 14" in (tmp_path / "book" / "index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "metadata",
    [
        {"kernelspec": {"name": "my-env", "display_name": "Mine"}},
        {"kernelspec": {"name": "my-env", "display_name": "Mine", "language": "Python3"}},
        {"language_info": {"name": "python"}},
    ],
)
def test_parameters_are_found_whatever_python_wrote_the_notebook(tmp_path, metadata):
    path = front_page(tmp_path, code("T = 5", "parameters"), **metadata) / "index.ipynb"
    assert assign([path], {"T": Fraction(7)}, {}) == {path: {"T": 7}}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda it: it["metadata"].update(kernelspec=PYTHON | {"language": "R"}), "is in R"),
        (lambda it: it["cells"][1].pop("source"), "is not a notebook"),
        (lambda it: it["cells"][1].update(metadata={"tags": 3}), "is not a notebook"),
        (lambda it: it.update(cells=3), "is not a notebook"),
        (lambda it: it.update(nbformat="4"), "is not a notebook"),
        (lambda it: it.pop("cells"), "is not a notebook"),
    ],
)
def test_a_notebook_that_cannot_run_is_bad_input(tmp_path, change, message):
    path = front_page(tmp_path, code("T = 5", "parameters"), kernelspec=PYTHON) / "index.ipynb"
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))
    result = book(tmp_path, tmp_path / "book")
    assert result.exit_code == 2 and f"index.ipynb {message}" in result.stderr


def test_a_folder_that_is_not_a_book_is_left_alone(notebooks, tmp_path):
    (tmp_path / "index.html").write_text("my home page")
    result = book(notebooks, tmp_path)
    assert result.exit_code == 2 and "neither empty nor a book" in result.stderr
    assert contents(tmp_path) == {tmp_path / "index.html": b"my home page"}


def test_refreshed_outputs_hold_nothing_volatile(tmp_path):
    path = tmp_path / "a.ipynb"
    save(path, "# A", "n = 2", "print(n, flush=True)\nprint(n + 1)")
    refresh([path])
    notebook = read(path)
    assert [output.text for output in notebook.cells[2].outputs] == ["2\n3\n"]
    assert [cell.metadata for cell in notebook.cells] == [{}, {"tags": ["parameters"]}, {}]
    assert str(tmp_path) not in path.read_text() and "version" not in str(notebook.metadata)


@pytest.mark.parametrize("path", COMMITTED, ids=lambda path: path.name)
def test_committed_notebooks_came_from_make_notebooks(path):
    notebook = read(path)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    code = [cell for cell in code if "skip-execution" not in cell.metadata.get("tags", [])]
    assert notebook.cells[0].source.startswith("# ")
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert all(cell.metadata.keys() <= {"tags"} for cell in notebook.cells)
    assert notebook.metadata.keys() == {"kernelspec", "language_info"}


@pytest.mark.parametrize(
    "dials", [{}, {"a": []}, {"a": range(20), "b": range(20)}, {"a": [1], "start": {"a": 2}}]
)
def test_a_slider_refuses_bad_dials_before_it_draws(dials):
    with pytest.raises(InputError):
        slider(lambda **_: pytest.fail("drew a frame"), **dials)


def test_formulas_render_and_links_resolve_offline(check_pages, dead_links, built):
    assert check_pages(built.glob("*.html")) == 3 and dead_links(built) == []


def test_sliders_change_their_plot_without_a_kernel(browser, built):
    page = browser.new_page()
    page.goto((built / "01-dial.html").as_uri())
    frames = page.locator(".tdverify-slider").get_attribute("data-frames").split()
    dials, image = page.locator(".tdverify-slider input"), page.locator(".tdverify-slider img")
    assert len(set(frames)) == 6 and image.get_attribute("src") == frames[2]
    dials.nth(0).press("ArrowRight")
    assert image.get_attribute("src") == frames[4]
    dials.nth(1).press("ArrowRight")
    assert image.get_attribute("src") == frames[5]
    assert page.locator(".tdverify-slider span").all_text_contents() == ["3", '<b>"']
    assert image.get_attribute("alt") == 'At slope = 3, label = <b>". A line that ends at 3.'


def test_a_kernel_that_never_starts_is_tried_once_more(notebooks, monkeypatch):
    calls = []

    def no_answer(*arguments, **options):
        calls.append(arguments)
        raise RuntimeError("Kernel didn't respond in 60 seconds")

    monkeypatch.setattr("papermill.execute_notebook", no_answer)
    with pytest.raises(BookError, match="didn't respond"):
        list(execute_all({notebooks / "index.ipynb": {}}, 1))
    assert len(calls) == 2
