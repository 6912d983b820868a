"""The PDF, its formulas, and the table that `check --latex` writes."""

import re
import shutil
import subprocess
import unicodedata
from dataclasses import replace

import pymupdf
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from pypdf import PdfReader

from verify import check, fw
from verify.book.pages import write_book
from verify.book.pdf import write_pdf
from verify.book.typst_math import UnknownTeX, to_typst
from verify.claims import built_in
from verify.figures.chapters import address_of
from verify.language import absolute, cases, sqrt
from verify.language.printing import latex
from verify.render.cards import card
from verify.render.reports import table_latex
from verify.render.typeset import inline, math


@pytest.mark.parametrize(
    ("source", "spelt"),
    [
        (r"x_{t}^{\top} A_{t - 1}^{+}", 'attach(x, b: t, t: class("normal", ⊤)) attach(A, b: t - 1, t: +)'),
        (r"\frac{a, b}{1 - \gamma} \le 2.5", r"frac(a \, b, 1 - γ) ≤ 2.5"),
        (r"\left(ab\right)^{2}", r"attach(lr(\( a b \)), t: 2)"),
        (r"\lfloor x \rfloor^{2}", r"\⌊ x attach(\⌋, t: 2)"),
        (r"\begin{aligned}a &= b \\ &= c\end{aligned}", r"a & = b \ & = c"),
        (r"\frac12 x^23", "frac(1, 2) attach(x, t: 2) 3"),
        (r"u'_{t} \epsilon \varepsilon", "attach(u, t: ′, b: t) ϵ ε"),
        (r"\begin{cases} 1 & \text{if } p \\ 0 & q \end{cases}", 'cases(1 quad & "if " p, 0 quad & q)'),
        (r'#x \text{"#y}', r'\# x "\"#y"'),
    ],
)
def test_formulas_are_spelt_symbol_for_symbol(source, spelt):
    assert to_typst(source) == spelt


@pytest.mark.parametrize("source", [r"\nosuch", r"\frac{1}", "{x", "x}", r"\left( x", r"\sqrt[3]{x}"])
def test_nothing_is_dropped_from_a_formula(source):
    with pytest.raises(UnknownTeX):
        to_typst(source)


def chapter(title, *verdicts):
    cards = "\n\n".join(card(each, folded=True, address=address_of) for each in verdicts)
    cell = new_code_cell("chapter.rest()", outputs=[new_output("display_data", {"text/markdown": cards})])
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    return new_notebook(cells=[new_markdown_cell(f"# {title}"), cell], metadata=kernel)


def past_the_margin(path):
    """The words that end to the right of the text block. A line may hang over by half a letter."""
    margin = (1.9 - 0.2) / 2.54 * 72
    with pymupdf.open(path) as pages:
        words = [
            (page, each) for page in pages for each in page.get_text("words", clip=pymupdf.INFINITE_RECT())
        ]
        return [(page.number + 1, word[4]) for page, word in words if word[2] > page.rect.width - margin]


def test_long_formulas_stay_within_the_margin_and_one_that_cannot_is_seen(tmp_path):
    total = sum(fw.y[k] ** 2 for k in range(1, 60))
    long = [total, 1 / total, sqrt(total), absolute(total) ** 2, cases(total <= 1, total, 0)]
    page = "".join(f"<p>{inline(latex(each))}</p>" for each in long)
    for html, fits in [(page, True), (f"<p>{math('x' * 200)}</p>", False)]:
        assert write_pdf({"index": html}, tmp_path, tmp_path / "long.pdf") == ""
        assert (past_the_margin(tmp_path / "long.pdf") == []) == fits


def test_the_pdf_holds_a_proof_and_every_reference_gives_the_right_page(tmp_path):
    theorem, lemma = check("fw.thm-6.1", "fw.lemma-6.2")
    notebooks = {"index": chapter("Front"), "03-tls": chapter("TLS", theorem, lemma)}
    assert write_book(notebooks, tmp_path, pdf=True) == ""
    assert past_the_margin(tmp_path / "appendix.pdf") == []
    texts = [page.extract_text() for page in PdfReader(tmp_path / "appendix.pdf").pages]
    pages = [re.sub(r"\s", "", unicodedata.normalize("NFKC", each)) for each in texts]
    assert "C1TherelativelossboundforTLS" in "".join(pages)
    chapter_of_two = "".join(pages).partition("Alemmaisapieceofargument")[0]
    assert chapter_of_two.count(":thediscount") == 1 and "asin[C1,p." in chapter_of_two
    references = set(re.findall(r"\[([CLR]\d+),p\.(\d+)\]", "".join(pages)))
    assert {number[0] for number, _ in references} == {"C", "L", "R"} and len(references) > 15
    assert [
        each for each in references if not re.search(rf"(?<!\[){each[0]}\D", pages[int(each[1]) - 1])
    ] == []


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex on PATH: Debian has texlive-latex-base")
def test_the_latex_table_compiles_with_no_package(tmp_path):
    """A row for every built-in title, with remarks of each kind."""
    kinds = check("fw.eq-2.1", "sb.lemma-3.2", "fw.sec-6-clipping", "beyond.shifting")
    rows = [*kinds, *(replace(kinds[0], claim=each) for each in built_in().values())]
    (tmp_path / "table.tex").write_text(table_latex(rows), encoding="ascii")
    document = r"\documentclass{article}\begin{document}\input{table}\end{document}"
    (tmp_path / "paper.tex").write_text(document)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout[-2000:]
    assert "fw.eq-2.1" in "".join(page.extract_text() for page in PdfReader(tmp_path / "paper.pdf").pages)


def test_a_long_table_repeats_the_header_of_the_part_that_it_is_in(tmp_path):
    parts = (
        f"<tr><th>{name}</th><th>ratio</th></tr>" + "<tr><td>a</td><td>1</td></tr>" * count
        for name, count in (("First", 3), ("Second", 120))
    )
    write_pdf({"index": f"<h1>Table</h1><table>{''.join(parts)}</table>"}, tmp_path, tmp_path / "table.pdf")
    last = PdfReader(tmp_path / "table.pdf").pages[-1].extract_text()
    assert "Second" in last and "First" not in last
