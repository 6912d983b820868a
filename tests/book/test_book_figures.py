"""What the chapters call: the curves, the cards and the graph."""

import html
import random
import re
import sys
from fractions import Fraction
from itertools import combinations
from types import ModuleType

import numpy as np
import pytest
from matplotlib.figure import Figure

from tdcore import InputError, Stream, Vovk
from verify import Claim, check, lemma
from verify.claims import built_in
from verify.figures import Chapter, graph, overview, side_by_side, typical, worst
from verify.figures.chapters import as_declared
from verify.figures.least_squares import discount, upper_bound
from verify.figures.losses import race
from verify.fw import A, gamma, t, x
from verify.language import pinv, real
from verify.language.printing import latex
from verify.render.cards import card, lemma_card, nowhere, prose
from verify.render.typeset import chains, inline
from verify.statements.display import as_latex
from verify.statements.witness import judge
from verify.support.style import described

ONES = Stream([[1.0], [1.0]], [1.0, 1.0], 0)


def test_curves_match_a_hand_calculation():
    """Vovk predicts 0 and 1/3, the best losses are 1/2 and 2/3, and the leverages are 1/2 and 1/3."""
    case = typical("fw.thm-3.2-i", ONES, "ones", a=1)
    assert case.left == pytest.approx([1 - 1 / 2, 1 + 4 / 9 - 2 / 3])
    assert case.right == pytest.approx([1 / 2, 1 / 2 + 1 / 3])
    assert race("", ONES, {"Vovk": Vovk()}, a=1)["Vovk"] == pytest.approx(case.left)
    assert upper_bound("fw.cor-6.2", [1, 10], n=2, Y=3, gamma=0.5) == pytest.approx(
        90 * (1 + np.log([1, 10]))
    )


def test_a_false_bound_is_not_drawn_as_holding():
    theorem = built_in()["fw.thm-3.2-i"]
    assert typical(theorem, ONES, "ones", a=1).holds
    assert not typical(theorem.scaled(Fraction(1, 2)), ONES, "ones", a=1).holds
    assert not worst(theorem.scaled(Fraction(1, 2)), 300, T=3, n=1, a=1).holds


def test_a_worst_case_that_falls_short_is_searched_again_or_refused():
    # The first search stalls at 1/13.
    assert worst("fw.thm-7.1", reach=0.3, T=24, n=1, a=1, Y=1, ell=4, gamma=1).ratio >= 0.3
    with pytest.raises(AssertionError, match="none of 10 searches"):
        worst("fw.thm-6.1", 50, reach=1.01, T=2, n=1, a=1, Y=1, gamma=0)


def test_a_figure_says_what_it_shows_and_fits_a_phone():
    case = typical("fw.thm-3.2-i", ONES, "A title that is far too long for half of a phone", a=1)
    figure = side_by_side(case, case, case, left="a long name for the left side " * 2)
    assert "at T = 2 the sides are 0.778 and 0.833" in figure.get_label()
    assert figure._repr_mimebundle_()[1]["image/png"]["alt"] == figure.get_label()
    figure.draw_without_rendering()
    inches = figure.get_tightbbox().width
    assert 9 / 72 * 360 / inches > 8.5  # the pixels of the smallest type


@pytest.mark.parametrize(
    ("source", "caption"),
    [
        (r"$(1-\gamma)^2 \sum e_t^2$ and $f^*$", "(1−γ)² ∑ eₜ² and f*"),
        (r"$2\ell - 1$, $x_{t+1}^\top A^{-1}$, $\|w\|$", "2ℓ − 1, xₜ₊₁ᵀ A⁻¹, ‖w‖"),
        (r"$A_T$ and $\gamma^{T - q}$", "A_T and γ^(T−q)"),  # Unicode has no small letters for these
        ("3.2e+03, -1e-07 and 5e+10 in Table-2", "3.2×10³, -1×10⁻⁷ and 5×10¹⁰ in Table-2"),
        (r"48% of \$5 & \$6 in my_log", "48% of $5 & $6 in my_log"),
    ],
)
def test_a_caption_is_spelt_without_tex(source, caption):
    assert described(Figure(), source).get_label() == caption


def test_a_caption_names_every_curve_and_keeps_a_label_as_given():
    case = typical("fw.thm-3.2-i", ONES, "$1 to $2", a=1)
    caption = side_by_side(case, left="loss", right="bound", also={r"$\gamma$": gamma}).get_label()
    assert "loss; bound; γ. $1 to $2: at T = 2" in caption


def test_the_column_of_ratios_holds_no_kind_of_erratum():
    (row,) = (each for each in overview.by_chapter(check("sb.app-a")).source.splitlines() if "<td>" in each)
    *_, subject, ratio = (re.sub("<.*?>", "", each) for each in row.split("<td>"))
    assert subject.endswith("(misprint)") and not ratio


def test_a_case_is_shown_in_the_symbols_of_its_claim():
    step = real("step", r"\mu")
    case = judge(Claim("my.short", then=step <= 1), {"step": 2})
    assert case._repr_markdown_().startswith(r"$\mu = 2$,")


@pytest.mark.parametrize(
    ("values", "message"),
    [({"a": 1, "Y": 0.5}, "breaks the hypothesis"), ({}, "needs a value for a"), ({"aa": 1}, "aa")],
)
def test_data_that_a_claim_does_not_cover_is_refused(values, message):
    with pytest.raises(InputError, match=message):
        typical("fw.thm-6.1", ONES, "ones", **values)


def test_a_chapter_refuses_bad_input_and_surprises():
    with pytest.raises(InputError, match="below 1"):
        discount("1")
    with pytest.raises(InputError, match="the chapters are"):
        Chapter("99-nothing")
    with pytest.raises(AssertionError, match="Not as declared"):
        as_declared(check(Claim("my.false", then=gamma <= 1)))


def test_a_card_shows_a_witness_that_can_be_checked_by_hand():
    shown = " ".join(card(check("sb.lemma-3.2")[0]).split())
    assert "f^{*} = (0, 1)" in shown and "v = (0, 0)" in shown
    assert r"left side is $\tfrac{1}{4}$ and the right side is $-\tfrac{3}{4}$" in re.sub("<.*?>", "", shown)


def test_a_lemma_written_in_a_notebook_has_a_card(monkeypatch):
    def square(p):
        """A square is not negative"""
        return p.square(gamma)

    monkeypatch.setitem(sys.modules, "notebook", ModuleType("notebook"))  # it has no file
    square.__module__ = "notebook"
    assert "A square is not negative" in lemma_card(lemma([], gamma**2 >= 0)(square), nowhere)


def test_a_built_in_learner_goes_by_a_name_in_words():
    names = {prose(model.name) for claim in built_in().values() for model in claim.models}
    joined = {word for name in names for word in re.findall(r"\w*(?:[a-z][A-Z]|[A-Z]{2}[a-z])\w*", name)}
    assert "hedged TLS" in names and joined <= {"AdaGrad", "AMSGrad"}


def test_a_users_words_stay_text_in_a_card():
    words = "<script> $x$ *a* [b](c)"
    shown = card(check(Claim("my.<b>", words, then=gamma * gamma >= 0, reading=words, missing=words))[0])
    assert not any(each in shown for each in ("<script>", "my.<b>", "$x$", "*a*", "[b]("))
    assert words in html.unescape(shown)


def test_formulas_are_set_as_a_person_would():
    p, q = real("p"), real("q")
    assert latex(x[t] @ pinv(A[t]) @ x[t]) == r"x_{t}^{\top} A_{t}^{+} x_{t}"
    assert latex((p**2) ** 3) == "(p^{2})^{3}"
    assert chains([gamma >= 0, gamma < 1, p <= q, q <= gamma, p <= gamma]) == [
        r"0 \le \gamma \lt 1",
        r"p \le q \le \gamma",
    ]
    assert as_latex([[Fraction(-1, 2)], [3]]) == r"(-\tfrac{1}{2}, 3)"


def test_a_chain_never_hides_a_conclusion_that_it_does_not_imply():
    p, q = real("p"), real("q")
    assert chains([p <= q, q <= gamma, p < gamma])[1:] == [r"p \lt \gamma"]


def test_cutting_a_formula_loses_nothing_and_splits_no_group():
    def bare(source):
        return re.sub(r"</?span.*?>|\\displaystyle|\{\}|\\allowbreak|\\ |[$\s]", "", source)

    for claim in built_in().values():
        source = latex(claim.statement)
        assert bare(inline(source)) == bare(source)
        pieces = inline(source).split("$")[1::2]
        assert pieces
        for piece in pieces:
            assert piece.count("{") == piece.count("}")
            assert len(re.findall(r"\\left(?![a-z])", piece)) == len(re.findall(r"\\right(?![a-z])", piece))


@pytest.mark.parametrize("seed", range(5))
def test_the_graph_points_forward_and_no_boxes_overlap(seed):
    rng, ids = random.Random(seed), [f"c{i}" for i in range(25)]
    cites = {id: rng.sample(ids[:i], rng.randint(1, 2)) for i, id in enumerate(ids) if i > 5 and i % 3}
    parts = graph.parts(cites)
    assert {user: cited for part in parts for user, cited in part.items()} == cites
    for part in parts:
        places, edges = graph.place(part)
        assert all(places[q][0] == places[p][0] + 1 for p, q in edges)
        assert {(p if isinstance(p, str) else p[0], q) for p, q in edges if isinstance(q, str)} == {
            (id, user) for user in part for id in part[user]
        }
        assert all(p[0] != q[0] or abs(p[1] - q[1]) > 0.99 for p, q in combinations(places.values(), 2))
