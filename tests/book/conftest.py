import re
import shutil
from functools import partial

import pytest

# The browser's own selectors are much quicker than Playwright's on pages with so many formulas.
TEXTS = "selector => [...document.querySelectorAll(selector)].map(each => each.textContent)"
# Open every fold, and typeset as for printing: otherwise only the formulas in view are.
UNFOLD = """async () => {
    await MathJax.startup.promise;
    document.querySelectorAll("article details").forEach(fold => fold.open = true);
    dispatchEvent(new Event("beforeprint"));
}"""
LEFT_AS_TEX = r"""() => {
    const found = [];
    const texts = document.createTreeWalker(document.querySelector("article"), NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        const {data, parentElement} = texts.currentNode;
        const isProse = !parentElement.closest("pre, code, mjx-container, style, script");
        if (isProse && /[$\\`]/.test(data)) found.push(data);
    }
    return found;
}"""
# Whatever sticks out of the column, or is cut off by a box that does not say that it scrolls.
CUT_OFF = """() => {
    dispatchEvent(new Event("resize"));
    const article = document.querySelector("article"), margin = 8;  // by which the theme's headings overhang
    const boxes = [...article.querySelectorAll(":not(mjx-container *, svg *, pre *, meter, input)")];
    const found = boxes.filter(box => box.scrollWidth > box.clientWidth + 1 && box.clientWidth > 1)
        .filter(box => getComputedStyle(box).overflowX != "visible")
        .filter(box => !getComputedStyle(box, "::before").content.includes("scroll"))
        .map(box => "cut off: " + box.outerHTML.slice(0, 100));
    if (document.documentElement.scrollWidth > innerWidth) found.push("the page is wider than the screen");
    if (article.querySelector(".cell_output.scrolls .table-wrapper")) found.push("a table's sign is wrong");
    if (article.scrollWidth > article.clientWidth + margin) found.push("the page is wider than its column");
    return found;
}"""


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if chromium is None:
        pytest.skip("no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_context(offline=True)


@pytest.fixture(scope="module")
def check_pages(browser):
    return partial(_check_pages, browser)


def _check_pages(browser, paths):
    """Open the pages from disk, with all their folds open. Returns how many formulas were drawn."""
    page, faults, formulas = browser.new_page(), [], 0
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.on("pageerror", lambda error: faults.append(error.message))
    for path in paths:
        page.goto(path.as_uri(), timeout=180_000)
        page.evaluate(UNFOLD)
        formulas += len(page.evaluate(TEXTS, "mjx-container > svg"))
        # Left as TeX, unparsable, or holding an unknown macro, which MathJax paints red.
        broken = '.math:not(:has(mjx-container)), [data-mjx-error], [data-mml-node="mtext"][fill="red"]'
        faults += [f"{path.name}: {text}" for text in page.evaluate(TEXTS, broken)]
        faults += [f"{path.name}: {text}" for text in page.evaluate(LEFT_AS_TEX)]
        for width in (390, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            faults += [f"{path.name} at {width}: {text}" for text in page.evaluate(CUT_OFF)]
    page.close()
    assert faults == []
    return formulas


@pytest.fixture(scope="session")
def dead_links():
    return _dead_links


def _dead_links(folder):
    pages = {path.name: path.read_text(encoding="utf-8") for path in folder.glob("*.html")}
    targets = {
        f"{name}#{id}" for name, html in pages.items() for id in ["", *re.findall(r' id="(.*?)"', html)]
    }
    links = {
        (name, f"{file or name}#{fragment}")
        for name, html in pages.items()
        for file, fragment in re.findall(r"""<a [^>]*?href=["'](?!https?:)([^#"']*)#?([^"']*)""", html)
    }
    return sorted(each for each in links if each[1] not in targets)
