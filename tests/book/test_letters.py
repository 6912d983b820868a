"""In the statement of a claim, one letter stands for one thing."""

import re
from collections import defaultdict

from verify import fw, oco, sb
from verify.claims import built_in
from verify.language import name_of, real
from verify.language.printing import definitions_in, latex
from verify.render.symbols import symbol_lines

# The papers tell these apart by an index or an argument.
AS_IN_THE_PAPERS = [{"loss[#1]", "loss[#1](#2)"}, {"b[#1]", "b[#1](#2)"}, {"w", "weights"}]


def shared_letters(statement):
    """The names of the variables and definitions that are typeset with one letter."""
    things = defaultdict(list)
    for each in statement.free:
        things[latex(each)].append(name_of(each))
    for each in definitions_in([statement]):
        if letter := re.sub(r"_\{#[^}]*\}|(\\left)?\(#.*", "", each.data.latex):
            things[letter].append(each.data.text)
    return [sorted(names) for names in things.values() if len(names) > 1]


def test_a_variable_and_a_definition_with_one_letter_are_found():
    assert shared_letters(sb.epsilon[oco.t] <= real("epsilon")) == [["epsilon", "ε[#1]"]]


def test_no_claim_has_one_letter_for_two_things():
    allowed = [*map(sorted, AS_IN_THE_PAPERS)]
    found = [(id, names) for id, claim in built_in().items() for names in shared_letters(claim.statement)]
    assert [(id, names) for id, names in found if names not in allowed] == []


def test_the_glossary_tells_the_weights_from_a_comparator():
    lines = symbol_lines([fw.w, fw.weights], [], (), {})
    assert sorted(latex(line.formulas[0]) for line in lines) == ["w", "w_{t}"]
