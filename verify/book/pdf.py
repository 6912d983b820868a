"""appendix.pdf: the book's own pages, with every fold open and every link a numbered reference."""

import re
from base64 import b64decode
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import typst
from bs4 import BeautifulSoup, NavigableString, Tag
from bs4.element import PageElement

from verify.book.execute import BookError
from verify.book.reference import LEMMAS_PAGE, homes
from verify.book.typst_math import UnknownTeX, quoted, to_typst

TEMPLATE = Path(__file__).with_name("appendix.typ")
LETTERS = {"lemma": "L", "rule": "R"}  # and C for a claim
IN_PRINT = "tag_in-print"  # a cell's code is printed only if the cell has this tag
LEFT_OUT = {"script", "style", "label", "meter", "button", "headerlink", "toctree-wrapper", "listing"}
WRAPPERS = {
    "b": "strong", "strong": "strong", "i": "emph", "em": "emph", "cite": "emph", "sub": "sub",
    "sup": "super", "small": "aside", "p": "paragraph", "summary": "subheading",
}  # fmt: skip
CLASSES = {"why": "why", "source": "aside", "repair": "repair"}
LONG_FOLD = 200  # characters. A longer one is printed once in a chapter, and referred to after that
BETWEEN = r"\;#h(1.5em, weak: true); "
SHORT = 70  # characters of LaTeX. A shorter formula is not broken over lines


def _escaped(words: str) -> str:
    spaced = re.sub(r"(steps?|\d and) (?=\d)", "\\1\N{NO-BREAK SPACE}", re.sub(r"[ \t\r\n]+", " ", words))
    escaped = re.sub(r"[!#-&(-/:-@\[-`{-~]", r"\\\g<0>", spaced.replace(")'s", ")’s"))
    return escaped.replace("κ", "#kappa;")


def _call(function: str, body: str, *arguments: str) -> str:
    return f"#{function}({', '.join(arguments)})[{body}];"


def _classes(tag: Tag) -> list[str]:
    return list(tag.get_attribute_list("class"))


class _Printer:
    """Turns the pages into Typst's markup."""

    def __init__(self, articles: Mapping[str, str], html: Path, pictures: Path) -> None:
        self.html, self.pictures, self.home = html, pictures, homes(articles)
        self.pages = {name: BeautifulSoup(each, "html.parser") for name, each in articles.items()}
        self.page, self.warnings, self.counts = "", list[str](), Counter[str]()
        self.numbers: dict[str, str] = {}  # of the cards, by address
        self.printed: set[str] = set()
        self.current = ""  # the address of the card that is being printed
        self.first_on: dict[tuple[str, str], str] = {}  # the first card with these words, by page
        self.places = {f"{name}.html" for name in self.pages}
        for name, page in self.pages.items():
            self.places |= {f"{name}.html#{each['id']}" for each in page.find_all("section", id=True)}
            for card in page.find_all(class_="claim", id=True):
                if self.home.get(str(card["id"])) == name:
                    self.number(f"{name}.html#{card['id']}", LETTERS.get(_classes(card)[1], "C"))

    def number(self, address: str, letter: str) -> None:
        if address not in self.numbers:
            self.counts[letter] += 1
            self.numbers[address] = f"{letter}{self.counts[letter]}"

    def document(self) -> str:
        chapters = []
        for name, page in self.pages.items():
            self.page = name
            chapters.append(self.all(page.children))
        return "\n\n".join(chapters)

    def all(self, nodes: Iterable[PageElement]) -> str:
        return "".join(map(self.one, nodes))

    def one(self, node: PageElement) -> str:
        if not isinstance(node, Tag):
            return self.words(node) if type(node) is NavigableString else ""
        classes = _classes(node)
        if LEFT_OUT & {node.name, *classes} or node.has_attr("hidden"):
            return ""
        if "cell" in classes and IN_PRINT not in classes:
            return self.all(node.find_all(class_="cell_output"))
        if "math" in classes:
            return self.formula(node.get_text(), block=node.name == "div")
        if "claim" in classes:
            return self.card(node)
        if node.name == "details" and node.find_parent(class_="claim"):
            return self.fold(node)
        if "verdict" in classes:
            return _call("verdict", "", quoted(node.get_text()))
        special: dict[str, Callable[[Tag], str]] = {
            **dict.fromkeys(["h1", "h2", "h3", "h4"], self.heading),
            **dict.fromkeys(["ul", "ol"], self.items),
            **dict.fromkeys(["img", "svg"], self.picture),
            "a": self.link,
            "table": self.table,
            "br": lambda _: "#linebreak();",
            "code": lambda tag: f"#raw({quoted(tag.get_text())});",
            "pre": lambda tag: f"#raw(block: true, {quoted(tag.get_text().rstrip())});",
        }
        if node.name in special:
            return special[node.name](node)
        body = self.all(node.children)
        if node.name == "p" and (after := node.find_next_sibling()) and "formulas" in _classes(after):
            return _call("lead", body)  # an "If" or a "then" stays with its formulas
        if wrapper := next((CLASSES[each] for each in classes if each in CLASSES), WRAPPERS.get(node.name)):
            return _call(wrapper, body)
        return f"\n\n{body}\n\n" if node.name in ("div", "section", "details") else body

    def words(self, text: NavigableString) -> str:
        """As on screen, dollars in an HTML output mark a formula."""
        if "$" not in text or not text.find_parent(class_="text_html"):
            return _escaped(text)
        parts = re.split(r"(\$[^$]+\$)", text)
        return "".join(self.formula(each) if i % 2 else _escaped(each) for i, each in enumerate(parts))

    def formula(self, source: str, block: bool = False) -> str:
        source = re.sub(r"^(\$|\\[(\[])|(\$|\\[)\]])$", "", source.strip())
        try:
            spelt = to_typst(source)
        except UnknownTeX as error:
            self.warnings.append(f"{self.page}: WARNING: the PDF shows {source} as TeX, since {error}\n")
            return f"#raw({quoted(source)});"
        if block:
            return f"$ {spelt} $"
        tall = source.startswith(r"\displaystyle")
        shown = _call("tall", f"$display({spelt})$") if tall else f"${spelt}$"
        return _call("box", shown) if len(source) < SHORT else shown

    def mark(self, address: str) -> str:
        """A place that references lead to. Only the first of its name counts."""
        if address in self.printed:
            return ""
        self.printed.add(address)
        return f"#metadata(none)#label({quoted(address)});"

    def heading(self, tag: Tag) -> str:
        level = int(tag.name[1]) + self.page.startswith(f"{LEMMAS_PAGE}-")
        section = [f"#{tag.parent['id']}"] if tag.parent and tag.parent.has_attr("id") else []
        marks = "".join(self.mark(f"{self.page}.html{each}") for each in ["", *section])
        return _call("heading", self.all(tag.children), f"level: {level}") + marks + "\n\n"

    def link(self, tag: Tag) -> str:
        body, address = self.all(tag.children), str(tag.get("href", ""))
        address = f"{self.page}.html{address}" if address.startswith("#") else address
        if address.startswith(("http://", "https://")):
            return _call("link", body, quoted(address))
        if address not in self.numbers and address not in self.places:
            return body
        number = self.numbers.get(address, "")
        is_title = "cite" in _classes(tag) and not number.startswith("C")
        return _call("see", _call("emph", body) if is_title else body, quoted(address), quoted(number))

    def card(self, tag: Tag) -> str:
        address = f"{self.home.get(str(tag.get('id')))}.html#{tag.get('id')}"
        headline, *rest = [each for each in tag.children if isinstance(each, Tag)]
        title, number = self.all(headline.children), quoted(self.numbers.get(address, ""))
        if address in self.numbers and not address.startswith(f"{self.page}.html"):  # another chapter's
            return _call("paragraph", _call("see", title, quoted(address), number))
        self.current = address
        return _call(
            "card", self.all(rest), quoted(_classes(tag)[1]), number, f"[{self.mark(address)}{title}]"
        )

    def fold(self, tag: Tag) -> str:
        """A fold of a card. Its heading takes no line of its own."""
        summary, *rest = tag.find_all(recursive=False)
        if "notation" in _classes(tag):
            return self.explanations(tag.find_all("li"))
        if "trust" in _classes(tag):
            return _call("notation", " ".join(self.all(each.children) for each in rest))
        heading = _call("emph", self.all(summary.children).replace(_escaped(", step by step"), "") + "\\.")
        if len(tag.get_text()) > LONG_FOLD and (same := self.earlier(tag)):
            return _call("paragraph", f"{heading} The same {same}\\.")
        if "proof" in _classes(tag):
            named = "".join(self.explanations(each.find_all("li"), "small") for each in rest[:-1])
            if not named and len(steps := rest[-1].find_all("li")) == 1:
                return _call("paragraph", f"{heading} {self.all(steps[0].children)}")
            return _call("lead", f"{heading} {named}") + self.one(rest[-1])
        if rest[0].name == "p":
            return _call("paragraph", f"{heading} {self.all(rest[0].children)}") + self.all(rest[1:])
        return self.all(tag.children)

    def earlier(self, tag: Tag) -> str:
        """A reference to the first card of this chapter that has the same words, unless this is it."""
        address = self.first_on.setdefault((self.page, tag.get_text()), self.current)
        if address == self.current or address not in self.numbers:
            return ""
        return _call("see", "as in", quoted(address), quoted(self.numbers[address]))

    def explanations(self, items: list[Tag], look: str = "notation") -> str:
        """Definitions and symbols, in one paragraph. Those that the chapter has had are only named."""
        new, old = list[str](), defaultdict[str, dict[str, None]](dict)
        for item in items:
            symbols, remark = str(item.get("data-defines", "")), item.find(class_="why")
            is_long = len(item.get_text()) > LONG_FOLD
            if not symbols:  # a law of a distribution, say, which goes by the distribution's name
                name = self.all(remark.children) if remark and is_long else ""
            elif self.page.startswith(LEMMAS_PAGE) or not item.find_parent(class_="definitions"):
                name = self.formula(symbols)
            else:  # a claim always has its own definitions
                name = ""
            if name and (reference := self.earlier(item)):
                old[reference][name] = None
            else:
                body = self.all(item.children).replace("#why()", "#remark()")
                new.append("#linebreak();" * (is_long and bool(new) and not symbols) + body)
        named = [f"{', '.join(names)} {reference}" for reference, names in old.items()]
        return _call(look, "Here " + "\\;#h(0.5em); ".join([*new, *named]) + "\\.")

    def items(self, tag: Tag) -> str:
        items, classes = tag.find_all("li", recursive=False), _classes(tag)
        if "steps" in classes:
            return "".join(map(self.step, items))
        if "formulas" in classes:  # short ones share a line
            rows: list[str] = []
            for fits, group in groupby(items, lambda each: len(each.get_text()) < 3 * SHORT):
                shown = [self.all(each.children) for each in group]
                rows += [BETWEEN.join(_call("box", each) for each in shown)] if fits else shown
            return "".join(_call("formula", each) for each in rows)
        bodies = [self.all(each.children) for each in items]
        return f"#{'enum' if tag.name == 'ol' else 'list'}({', '.join(f'[{each}]' for each in bodies)});"

    def step(self, item: Tag) -> str:
        style, number = str(item["style"]), item.find(class_="step")
        body = self.all(each for each in item.children if each is not number)
        depth, is_small = re.findall(r"\d+", style)[0], str("font-size" in style).lower()
        return _call("step", body, depth, quoted(number.get_text() if number else ""), is_small)

    def table(self, tag: Tag) -> str:
        rows = [row.find_all(["td", "th"]) for row in tag.find_all("tr")]
        spans = [[int(str(cell.get("colspan", "1"))) for cell in row] for row in rows]
        columns, cells = max(map(sum, spans), default=1), []
        for row, widths in zip(rows, spans, strict=True):
            line = []
            for cell, width in zip(row, widths, strict=True):
                body = self.all(cell.children)
                body = _call("strong", body) if cell.name == "th" else body
                line.append(f"table.cell(colspan: {width})[{body}]")
            line += ["[]"] * (columns - sum(widths))
            is_header = len(row) > 1 and all(cell.name == "th" for cell in row)
            cells += [f"table.header({', '.join(line)})"] if is_header else line  # each page repeats the last
        caption = _call("paragraph", self.all(tag.caption.children)) if tag.caption else ""
        return f"{caption}#table(columns: {columns}, {', '.join(cells)});"

    def picture(self, tag: Tag) -> str:
        source = str(tag.get("src", ""))
        if tag.name == "svg":
            svg = str(tag).replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)
            for name in ("viewBox", "textLength", "lengthAdjust"):  # an HTML parser forgets their case
                svg = svg.replace(f" {name.lower()}=", f" {name}=")
            content = svg.encode()
        elif source.startswith("data:"):
            content = b64decode(source.partition(",")[2])
        elif source.startswith("_images/") and (self.html / source).is_file():
            content = (self.html / source).read_bytes()
        else:
            return _escaped(str(tag.get("alt", "")))
        self.counts["picture"] += 1
        name = str(self.counts["picture"])
        (self.pictures / name).write_bytes(content)
        return (
            f"#picture({quoted(name)}, {quoted(str(tag.get('alt', '')))}, {str(tag.name == 'img').lower()});"
        )


def write_pdf(articles: Mapping[str, str], html: Path, path: Path) -> str:
    """Typeset these pages, whose pictures are under `html`, in order. Returns the warnings."""
    with TemporaryDirectory() as folder:
        printer, source = _Printer(articles, html, Path(folder)), Path(folder, "appendix.typ")
        source.write_text(TEMPLATE.read_text(encoding="utf-8") + printer.document(), encoding="utf-8")
        try:  # tags for every formula would make the file several times as large
            typst.compile(str(source), output=str(path), ignore_system_fonts=True, pdf_tags=False)
        except typst.TypstError as error:
            raise BookError(f"Typst could not make the PDF: {error}") from None
    return "".join(printer.warnings)
