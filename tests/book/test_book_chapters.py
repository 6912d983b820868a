"""The committed notebooks: what they cover, and how they read in a browser."""

import os
import re
from html import unescape

import pytest

from verify.book.execute import NOTEBOOKS, read
from verify.book.pages import UNDESCRIBED, article, write_book
from verify.book.reference import CARD
from verify.book.typst_math import to_typst
from verify.claims import built_in
from verify.figures.chapters import CHAPTERS, address, home
from verify.proving import attempt
from verify.render.names import anchor

COMMITTED = {path.stem: read(path) for path in sorted(NOTEBOOKS.glob("*.ipynb"))}
FORMULA = re.compile(r'class="math[^"]*">\s*(?:\$|\\[(\[])(.*?)(?:\$|\\[)\]])\s*</', re.S)


def shown(name, kind):
    outputs = [output for cell in COMMITTED[name].cells for output in cell.get("outputs", [])]
    return "\n".join(output.get("data", {}).get(kind, "") for output in outputs)


@pytest.mark.parametrize("name", CHAPTERS)
def test_every_claim_has_one_card_in_its_chapter(name):
    cards = re.findall(r'class="claim \w+" id="([^"]+)"', shown(name, "text/markdown"))
    assert {
        id: count for id in built_in() if home(id) == name and (count := cards.count(anchor(id))) != 1
    } == {}


def test_every_claim_is_at_home_in_a_committed_chapter():
    assert {home(id) for id in built_in()} <= set(CHAPTERS) <= set(COMMITTED)


def test_the_front_page_links_to_every_claim_but_the_cautions():
    front = shown("index", "text/html")
    cautions = {id for id, claim in built_in().items() if claim.erratum and claim.erratum.kind == "caution"}
    assert {id for id in built_in() if f'<td><a href="{address(id)}">' not in front} == cautions


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    """nbval checks that the stored outputs are current, so they need not be computed again."""
    folder = tmp_path_factory.mktemp("book")
    assert re.findall(r".*(?:WARNING|ERROR).*", write_book(COMMITTED, folder)) == []
    return folder


@pytest.fixture(scope="module")
def articles(book):
    return {path.name: article(path) for path in book.glob("*.html")}


def test_every_link_has_a_target_and_every_reason_is_a_link(book, articles, dead_links):
    assert dead_links(book) == []
    steps = [
        each for html in articles.values() for each in re.findall(r'<ul class="steps".*?</ul>', html, re.S)
    ]
    assert len(steps) > len(built_in())
    unlinked = {name for name, html in articles.items() if "<cite>" in html}
    assert unlinked <= {"lemmas.html"}  # which has no proofs, only links whose titles may name a claim
    cards = {f"{name}#{each}" for name, html in articles.items() for each in CARD.findall(html)}
    cited = {
        f"{page or name}#{id}"
        for name, html in articles.items()
        for page, id in re.findall(r'<a class="cite" href="([^"#]*)#?([^"]*)', html)
    }
    assert len(cited) > len(built_in()) and cited - cards == set()


def test_every_formula_of_the_book_can_be_printed(articles):
    formulas = {each for html in articles.values() for each in FORMULA.findall(html)}
    assert len(formulas) > 5000 and all(to_typst(unescape(each)) for each in formulas)


def test_every_plot_says_what_it_shows(articles):
    pictures = [each for html in articles.values() for each in re.findall(r"<img [^>]*>", html)]
    alts = [re.search(r'alt="([^"]*)"', each)[1] for each in pictures]
    assert len(alts) > 30 and [each for each in alts if len(each) < 15 or each == UNDESCRIBED] == []


def test_pages_read_offline_and_nothing_is_cut_off_without_a_sign(check_pages, book):
    """Typesetting every page takes minutes, so these stand for their kinds. BOOK_PAGES='*' checks all."""
    patterns = os.environ.get("BOOK_PAGES", "index 03-* 13-* 14-* lemmas lemmas-gram rules").split()
    assert check_pages([path for each in patterns for path in sorted(book.glob(f"{each}.html"))]) > 500


@pytest.mark.parametrize(
    ("style", "fault"),
    [("overflow: hidden; height: 1em", "at 390: cut off"), ("", "at 390: the page is wider")],
)
def test_a_page_that_hides_an_overflow_is_found(check_pages, book, style, fault):
    wide = f'<div style="{style}"><div style="width: 500px">Too wide for a phone</div></div></article>'
    path = book / "too-wide.htm"
    path.write_text((book / "search.html").read_text("utf-8").replace("</article>", wide), "utf-8")
    with pytest.raises(AssertionError, match=fault):
        check_pages([path])


@pytest.mark.parametrize(
    ("id", "needs_rules"),
    [("fw.thm-6.1", True), ("sb.thm-3.3", False), ("sb.eq-10", True), ("beyond.hedged-tls", True)],
)
def test_links_lead_from_a_theorem_down_to_the_rules(browser, book, articles, id, needs_rules):
    """Follow every link in the proofs, and then click along the longest of the ways that were found.

    Theorem 3.3 is arithmetic and induction alone, so its ways end in proofs that cite nothing. Its limit,
    (10), does need a rule.
    """

    def card_at(address):
        name, anchor = address.split("#")
        return articles[name].split(f'id="{anchor}"')[1].split('class="claim ')[0]

    def reasons(address):
        parts = re.findall(r'<ul class="steps".*?</ul>|<div class="repair">.*?</p>', card_at(address), re.S)
        return re.findall(r'<a class="cite" href="([^"]+)"', "".join(parts))

    start = address(id).replace(".ipynb", ".html")
    ways, pending = {start: [start]}, [start]
    for here in pending:
        for there in (each for each in reasons(here) if each not in ways):
            ways[there] = [*ways[here], there]
            pending.append(there)
    # What the checker says that it rests on, which is found without the cards.
    claims, assumed = [built_in()[id if built_in()[id].proof else f"{id}.fixed"]], set()
    for tried in map(attempt, claims):
        claims += [each for each in tried.cited if each not in claims]
        assumed |= set(tried.support.rules)
    rules = {each.removeprefix("rules.html#rule-") for each in ways if each.startswith("rules.html")}
    assert rules >= assumed and bool(rules) == bool(assumed) == needs_rules
    assert {address(each.id).replace(".ipynb", ".html") for each in claims} < set(ways)
    ends = [each for each in ways if not reasons(each) and not each.startswith("rules.html")]
    assert len(ways) > 3 and all('<ul class="steps"' in card_at(each) for each in ends)

    page = browser.new_page()
    page.goto(f"{book.as_uri()}/{start}")
    for there in max(ways.values(), key=lambda way: (way[-1].startswith("rules"), len(way)))[1:]:
        page.locator(f'.claim:target :is(.steps, .repair) a[href="{there}"]').first.click()
        page.wait_for_url(f"**/{there}")
        page.locator(".claim:target mjx-container").first.wait_for()
    assert ("rule" in page.locator(".claim:target").get_attribute("class")) == needs_rules
    assert needs_rules or page.locator(".claim:target .steps").is_visible()
    page.close()


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("Sherman", "The Sherman-Morrison formula"),
        ("Theorem 6.1", "The relative loss bound for TLS"),
        ("sb.lemma-4.2", "How far the leader moves, (16)"),
    ],
)
def test_a_search_lands_on_the_card(browser, book, query, title):
    page = browser.new_page()
    page.goto((book / "rules.html").as_uri())
    page.locator("input.sidebar-search").fill(query)
    page.keyboard.press("Enter")
    page.locator("#search-results a").first.wait_for()
    page.wait_for_function("window.MathJax?.startup?.promise !== undefined")
    page.evaluate("MathJax.startup.promise.then(() => dispatchEvent(new Event('beforeprint')))")
    assert not re.search(r"[\\$]", page.locator("#search-results").inner_text())
    page.locator("#search-results a").first.click()
    assert title in page.locator(".claim:target .title").inner_text()
    page.locator(".claim:target mjx-container").first.wait_for()
    page.close()


def test_a_page_typesets_only_what_is_in_view(browser, book):
    page = browser.new_page()
    page.goto((book / "08-stability.html").as_uri() + "#sb-sec-4-1")  # a card with a long proof
    page.locator(".claim:target mjx-container").first.wait_for()
    assert page.locator("mjx-container").count() < page.locator(".claim:target .math").count() / 2
    page.close()


def test_the_graph_leads_to_a_theorem_and_a_slider_moves_its_plot(browser, book):
    page = browser.new_page()
    page.set_default_timeout(180_000)
    page.goto((book / "index.html").as_uri())
    page.locator('svg a[href$="#fw-thm-6-1"]').click()
    assert "The relative loss bound for TLS" in page.locator(".claim:target").inner_text()
    image = page.locator(".tdverify-slider img").first
    before = image.get_attribute("src")
    page.locator(".tdverify-slider input").first.press("ArrowLeft")
    assert image.get_attribute("src") != before
