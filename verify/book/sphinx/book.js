// Typesets formulas as they come into view, opens the card that a link leads to, and marks what scrolls.
(() => {
  const FORMULAS = ".math:not(.text_html *), .text_html";
  const SCROLLS = ".claim p, .claim li, .cell_output .output, .cell_output, div.math, .table-wrapper, pre";

  function markWhatScrolls() {
    const boxes = [...document.querySelectorAll(`article :is(${SCROLLS})`)];
    const wide = boxes.map((box) => box.checkVisibility?.() !== false && box.scrollWidth > box.clientWidth + 1);
    boxes.forEach((box, i) => box.classList.toggle("scrolls", wide[i]));
  }

  function typeset(formulas) {
    const waiting = formulas.filter((each) => !each.classList.contains("set"));
    if (!waiting.length) return;
    // A formula's height changes as it is typeset, which must not push away the card that was just reached.
    const card = document.querySelector(".claim:target"), top = card?.getBoundingClientRect().top;
    MathJax.typeset(waiting);
    MathJax.typesetClear(); // or each call would go through all the formulas so far
    for (const each of waiting) {
      each.classList.add("set");
      // A browser would break the line between a formula and the comma after it.
      const after = each.nextSibling, [marks] = after?.data?.match(/^[.,;:?)]+/) ?? [];
      if (marks) each.append(marks), after.deleteData(0, marks.length);
    }
    markWhatScrolls();
    if (Math.abs(top) < innerHeight / 4) scrollBy({ top: card.getBoundingClientRect().top - top, behavior: "instant" });
  }
  const typesetWithin = (root) => typeset([...root.querySelectorAll(FORMULAS)]);

  function openTarget() {
    const card = document.querySelector(".claim:target");
    if (!card) return;
    for (const fold of [card, ...card.querySelectorAll(".proof")]) fold.open = true;
    card.scrollIntoView({ behavior: "instant" });
  }

  function start() {
    // Watch the paragraph, since a formula that is scrolled out of its paragraph is never in view.
    const held = new Map();
    const near = new IntersectionObserver(
      (changes) => typeset(changes.filter((each) => each.isIntersecting).flatMap((each) => held.get(each.target))),
      { rootMargin: "50% 0px" },
    );
    for (const formula of document.querySelectorAll(FORMULAS)) {
      const block = formula.closest("p, li, table") ?? formula;
      held.set(block, [...(held.get(block) ?? []), formula]);
    }
    held.forEach((_, block) => near.observe(block));
    openTarget();
    markWhatScrolls();
    addEventListener("hashchange", openTarget);
    addEventListener("resize", markWhatScrolls);
    addEventListener("toggle", markWhatScrolls, true);
    addEventListener("beforeprint", () => typesetWithin(document));
  }

  addEventListener("load", () => MathJax.startup.promise.then(start));
})();
