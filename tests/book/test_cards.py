"""What a card tells a reader: the grounds of each step, names, and what the symbols mean."""

import html
import re

import pytest

from verify import Claim, check, fw, oco
from verify.claims import built_in
from verify.fw import T, t, y
from verify.language import (
    cases,
    define,
    exists,
    for_all,
    function,
    implies,
    integer,
    norm,
    norm2,
    real,
    sqrt,
    substitute,
    sum_of,
    term,
)
from verify.language.printing import latex, text
from verify.language.tidying import tidied
from verify.proof.normal import formula
from verify.proof.terms import ProofError
from verify.render.abbreviations import abbreviated
from verify.render.cards import card, prose
from verify.render.lines import Line
from verify.render.names import in_the_paper, label, title
from verify.render.reports import argument_of, sections
from verify.statements.claim import lemma
from verify.tactics import Proof

u, v = real("u"), real("v")


@lemma([], 2 * u * v <= u**2 + v**2)
def young_for_tls(p):
    return p.square(u - v)


def steps(claim):
    (verdict,) = check(claim)
    assert verdict.verdict == "proved"
    return [line.text for line in sections(verdict)["Proof"]]


def words(id):
    return html.unescape(re.sub("<.*?>", "", card(check(id)[0])))


def test_a_step_names_its_lemma_its_values_and_its_multiplier():
    def proof(p):
        return v * p.use(young_for_tls, v=1)

    assert steps(Claim("my.scaled", given=v > 0, then=2 * u * v <= v * (u**2 + 1), proof=proof)) == [
        '1. 2·u ≤ u^2 + 1^2  (by the lemma "Young for TLS" with v := 1)',
        "The conclusion follows.  (by step 1 times v)",
    ]


def test_a_quiet_step_is_printed_and_a_repeated_one_is_not():
    def proof(p):
        with p.quietly():
            p.note(p.use(young_for_tls))
        return [p.use(young_for_tls), p.have(sqrt(u**2) >= 0)]

    claim = Claim("my.quiet", then=2 * u * v <= u**2 + v**2 + sqrt(u**2), proof=proof)
    assert steps(claim) == [
        '1. 2·u·v ≤ u^2 + v^2  (by the lemma "Young for TLS")',
        "2. 0 ≤ sqrt(u^2)  (by the rule square-root)",
        "The conclusion follows.  (by steps 1 and 2)",
    ]


def test_an_induction_is_stated_once_and_its_reasons_name_the_hypothesis_and_the_definition():
    j, positive = integer("j"), for_all(t, 1, T, y[t] >= 1)
    total = define("S[#1]", j, sum_of(t, 1, j, y[t]))

    def proof(p):
        return p.induct(
            j, 0, T, total[j] >= 0, lambda: [p.have(y[j] >= 0, p.given(positive)(j)), p.unfold(total[j])]
        )

    assert steps(Claim("my.sum", given=[T >= 0, positive], then=total[T] >= 0, proof=proof)) == [
        "1. for j = 0..T: 0 ≤ S[j]  (by induction. Suppose 1 ≤ j and j ≤ T, and that it holds at j - 1)",
        "2. 0 ≤ y[j]  (by the given 1 ≤ y[j])",
        "This completes the induction.  (by the induction hypothesis; step 2; the definition of S[j])",
        "The conclusion follows.  (by step 1 at T)",
    ]


def test_script_letters_stand_for_exactly_what_they_replace():
    """Each letter is put back as a function of its parameters, so a captured index would show."""
    large = function(t, (y[t] - u * y[t + 1] + v * y[t + 2]) / (1 + u**2 + v**2 + y[t] ** 2))
    whole = sum_of(t, 1, T, large[t] ** 2) <= sum_of(t, 1, T, large[t]) ** 2 + large[t] * sum_of(
        t, 0, T, large[t]
    )
    (first, *letters), (second,) = abbreviated([Line([whole]), Line([large[t] >= 0])])
    assert [each.text for each in (*letters, second)] == [f"where 𝒫[t] = {text(large[t])}", "0 ≤ 𝒫[t]"]
    name, meaning = letters[0].formulas
    assert formula(substitute(first.formulas[0], {name.args[0]: function(t, meaning)})) == formula(whole)


def test_a_failed_step_is_told_in_the_words_of_the_statement():
    with pytest.raises(ProofError, match=r"for: ‖weights\[T\]‖\^2 ≤ 1(.|\n)*w_star ∈ F"):
        Proof([oco.member(oco.w_star)]).have(norm2(oco.w[oco.T - 1 + 1]) <= 1)


def test_a_rule_that_goes_without_saying_is_named_at_its_step():
    claim = Claim("my.root", given=u >= 0, then=sqrt(u) >= 0, proof=lambda p: [])
    assert steps(claim) == ["The conclusion follows.  (by the rule square-root)"]


def test_a_supposition_is_stated():
    def proof(p):
        return p.for_all(t, 1, T)(lambda: p.use(young_for_tls, u=y[t]))

    claim = Claim(
        "my.each", given=T >= 1, then=for_all(t, 1, T, 2 * y[t] * v <= y[t] ** 2 + v**2), proof=proof
    )
    assert steps(claim)[0] == "1. Suppose 1 ≤ t and t ≤ T"


def test_what_a_proof_obtains_has_a_short_name():
    def proof(p):
        chosen, fact = p.obtain(p.witness(exists(v, u < v), u + 1))
        return p.have(u < chosen + 1, fact)

    shown = steps(Claim("my.chosen", then=u < u + 1, proof=proof))
    assert shown[1].startswith("2. u < v[1] + 1") and shown[2] == "where v[1] is chosen so that u < v[1]"


@pytest.mark.parametrize("id", ["fw.table-2", "fw.lemma-6.2", "sb.thm-3.3.fixed"])
def test_tidying_a_step_keeps_its_meaning(id):
    """The checker's normal form knows nothing of how a step is tidied."""
    statements = [step.statement for step in argument_of(built_in()[id]).steps]
    assert all(formula(tidied(each, {})) == formula(each) for each in statements)
    assert text(tidied(y[t - 1 - 1] + 1 * y[t - 1 + 1] + -y[term(0) + 1 + 1], {})) == "y[t - 2] + y[t] - y[2]"


@pytest.mark.parametrize(
    ("id", "name"),
    [
        ("fw.thm-6.1", "Theorem 6.1"),
        ("fw.thm-3.2-ii", "Theorem 3.2(ii)"),
        ("fw.lemma-a.2", "Lemma A.2"),
        ("sb.eq-11.fixed", "Equation (11), repaired"),
        ("sb.sec-4.1.1.ogd", "Section 4.1.1"),
        ("fw.eq-b.chebyshev", "Appendix B"),
        ("beyond.hedged-tls", ""),
    ],
)
def test_a_claim_goes_by_the_papers_name(id, name):
    assert in_the_paper(id) == name


def test_lemmas_of_one_name_have_different_addresses():
    other = lemma([], u**2 >= 0, title="A square")(young_for_tls.proof)
    assert other.id == young_for_tls.id and label(other) != label(young_for_tls)
    assert title(other) == "A square"
    alike = [lemma([], define("slack", (), each**2) >= 0)(young_for_tls.proof) for each in (u, u + 1)]
    assert text(alike[0].statement) == text(alike[1].statement) and label(alike[0]) != label(alike[1])


def test_conclusions_in_a_row_cannot_run_into_each_other():
    def shown(*then):
        return card(check(Claim("my.two", then=then))[0])

    assert "&ensp;and&ensp;" in shown(u**2 >= 0, v**2 >= 0)
    assert "&ensp;and&ensp;" not in shown(u**2 >= 0, implies(u >= 1, u >= 0))


def test_no_step_is_its_own_reason():
    def proof(p):
        return p.assuming(u >= 0)(lambda: p.sign(u * v**2))

    shown = steps(Claim("my.sign", then=implies(u >= 0, u * v**2 + 1 >= 0), proof=proof))
    assert shown[0] == "1. 0 ≤ u ⇒ 0 ≤ u·v^2  (from what is known so far)"


def test_factors_do_not_run_together():
    assert latex(2 * (1 / u)) == r"2 \cdot \frac{1}{u}" and latex(u * (2 * v)) == r"u \cdot 2 \, v"
    assert text(norm(fw.w) ** 2 == norm2(fw.w)) == "(‖w‖)^2 = ‖w‖^2"
    assert text(tidied(y[t - 3 + 1] + y[t + 1 - 3] + y[t - 1 + 2], {})) == "y[t - 2] + y[t - 2] + y[t + 1]"


def test_prose_typesets_indices_and_exponents():
    assert prose("T^(7/8), γ^t and x_{t+1}") == "T<sup>7/8</sup>, γ<sup>t</sup> and x<sub>t+1</sub>"


def test_a_docstring_gives_a_lemma_its_title():
    def proof(p):
        """A square is not negative.

        It holds at
        every u.
        """

    plain, titled = lemma([], u**2 >= 0)(proof), lemma([], u**2 >= 0, "Squares")(proof)
    assert (title(plain), plain.gloss) == ("A square is not negative", "It holds at every u.")
    assert (title(titled), titled.gloss) == ("Squares", "A square is not negative. It holds at every u.")


def test_symbols_have_meanings():
    assert "$C_{Y}(p)$: the point nearest to $p$ between" in words("fw.thm-6.1")
    assert r"$v_{\mathrm{tail}}$: the last long-term reward" in words("sb.lemma-3.2")
    assert "a Lipschitz constant of the losses so far" in words("sb.lemma-4.2")
    assert "$a$: the penalty" in words("fw.thm-6.1") and "$a$: the penalty" not in words("sb.thm-2.1")


def test_an_erratum_shows_its_repair_typeset():
    printed, repair = words("sb.lemma-3.2").split("What holds")
    late, early = r"(e^{*}_{T})^{2}", r"(e^{*}_{0})^{2}"
    assert f"{early} - {late}" in printed and f"{late} - {early}" in repair


def test_prose_shows_no_backticks_and_links_an_id():
    shown = prose("See `check` and fw.eq-2.2.", lambda cited: f"#{cited.id}")
    assert shown == 'See <code>check</code> and <a class="cite" href="#fw.eq-2.2">Equation (2.2)</a>.'


def test_a_factor_after_cases_cannot_be_read_as_part_of_a_condition():
    choice = cases(u <= v, u, 1)
    assert latex(choice * v).endswith(r"\end{cases}\right) \, v") and latex(v == choice).endswith("{cases}")


def test_a_chain_of_cases_has_one_brace():
    rows = r"1 & \text{if } u \le 0 \\ 2 & \text{else if } v \le 0 \\ 3 & \text{else if } u \le v \\ 4"
    chain = cases(u <= 0, 1, cases(v <= 0, 2, cases(u <= v, 3, 4)))
    assert latex(chain) == r"\begin{cases} " + rows + r" & \text{otherwise} \end{cases}"


def test_an_inner_product_is_bracketed_before_a_vector():
    assert latex((fw.w @ fw.x[t]) * fw.x[t]) == r"(w^{\top} x_{t}) \, x_{t}"


def test_a_bound_variable_looks_like_no_other_in_its_formula():
    assert text(sum_of(t, 1, t, y[t])) == "Σ_{s=1..t} y[s]"
    assert text(y[t] <= sum_of(t, 1, T, y[t])) == "y[t] ≤ Σ_{s=1..T} y[s]"
    nested = for_all(t, 1, T, y[t] <= fw.total_leverage)
    assert latex(nested) == r"\forall\, 1 \le t \le T\colon\ y_{t} \le \sum_{s=1}^{T} h_{s}"
    clash = re.compile(
        r"(?:for |[ΣΠ]_\{)(\w+) ?= ?[^.]*\.\.[^:}]*(?<![\w'.])(?:\1)(?![\w'])|(\b\w+) ?= ?\w\.\.\2\b"
    )
    assert clash.search("Σ_{t=1..t} y[t]") and clash.search("for t = 0..t - 1: y[t] ≤ 0")
    assert [id for id, claim in built_in().items() if clash.search(text(claim.statement))] == []
