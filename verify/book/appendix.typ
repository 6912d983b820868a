// The look of appendix.pdf. pdf.py appends the pages, as calls of these functions.
// It uses only the fonts that come with Typst, so it looks the same on every machine.
#set document(title: "tdverify: the appendix")
#set page(paper: "a4", margin: (x: 1.9cm, y: 1.9cm), numbering: "1")
#set text(font: ("New Computer Modern", "New Computer Modern Math", "Libertinus Serif"), size: 10pt)
#set par(leading: 0.6em, spacing: 0.9em)
#set figure(supplement: [Plot]) // "Figure 2" is the papers'
#set table(stroke: (x, y) => (bottom: 0.3pt + luma(200)), inset: 3.5pt)
#show table: set text(size: 8pt)
#show heading.where(level: 1): it => pagebreak(weak: true) + it
#show heading: set block(above: 1.5em, below: 0.9em)

#let grey = luma(70)
#let colours = (proved: rgb("007a59"), refuted: rgb("b84f00"), lemma: rgb("0072b2"), rule: rgb("0072b2"))
#let colour(kind) = colours.at(kind, default: rgb("946200"))

// Limits stand beside a sum, so that it takes one line and not three.
#let sum = math.scripts(math.class("large", math.inline(sym.sum)))
#let product = math.scripts(math.class("large", math.inline(sym.product)))
#let cases(..rows) = math.display(math.cases(..rows)) // or those within others would shrink

#let kappa = text(font: "Libertinus Serif")[κ] // that of the text font looks like an x
#let paragraph(body) = block(spacing: 0.8em, body)
#let tall(body) = text(top-edge: "bounds", bottom-edge: "bounds", body)
#let fit(body) = context {
  let share = 13cm / measure($display(body)$).width
  if share < 1 { box(scale(share * 100%, reflow: true, $display(body)$)) } else { body }
}
#let aside(body) = text(size: 0.85em, fill: grey, body)
#let small(body) = text(size: 0.88em, body)
#let lead(body) = block(sticky: true, spacing: 0.8em, body)
#let subheading(body) = lead(emph(body))
#let formula(body) = block(inset: (left: 1.2em), spacing: 0.8em, body)
#let notation(body) = paragraph(small(body))
#let remark(body) = text(fill: grey)[(#body)]
#let why(body) = h(0.9em) + text(size: 0.9em, fill: grey, body)
#let verdict(word, _) = text(fill: colour(word), weight: "bold", word)
#let repair(body) = block(stroke: (left: 1pt + colour("proved")), inset: (left: 0.7em, y: 0.3em), body)

#let step(depth, number, routine, body) = block(inset: (left: 1.9em + depth * 1.2em), spacing: 0.8em, {
  h(-1.9em)
  box(width: 1.9em, strong(number))
  h(0pt, weak: true)
  if routine { small(body) } else { body }
})

#let card(kind, number, headline, body) = block(
  width: 100%,
  spacing: 1.2em,
  stroke: (left: 1.5pt + colour(kind)),
  inset: (left: 0.8em, y: 0.3em),
  block(sticky: true, strong(text(fill: colour(kind), number)) + h(0.6em) + headline) + body,
)

// A reference: its words, and then the number and the page of what it leads to.
#let see(address, number, body) = link(label(address), {
  body
  let page = context counter(page).at(label(address)).first()
  text(size: 0.85em, fill: colour("lemma"))[ \[#if number != "" [#number,~]p.~#page\]]
})

#let picture(file, alt, numbered) = layout(room => {
  let content = image(read(file, encoding: none), alt: alt)
  let shown = image(read(file, encoding: none), alt: alt, width: calc.min(room.width, 0.65 * measure(content).width))
  if numbered { figure(shown, caption: aside(alt)) } else { shown }
})

#v(3cm)
#text(size: 22pt)[tdverify: the appendix]

Verdicts, errata and proofs, printed from the statements that the checker read.

Claims are numbered C1, C2, …, lemmas L1, L2, … and rules R1, R2, …. A reference in brackets gives that number and
its page. "Theorem 6.1" and "(10)" are the papers' own numbers. The chapter of lemmas begins with how to read a step.
Where the book on screen has sliders, one setting is shown, and the code of the chapters is left out.

#v(1cm)
#text(size: 14pt, weight: "bold")[Contents]
#outline(title: none, depth: 1)

