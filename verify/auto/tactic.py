"""The search as a step of a proof, and the replay of what it found."""

from collections.abc import Callable

from verify.auto.certificate import Argument, Replay
from verify.auto.errors import NotFound
from verify.auto.known import Known, cite
from verify.auto.lemmas import vanishing_vector
from verify.auto.search import Search
from verify.auto.setting import Setting
from verify.language import VECTOR, Term, function, norm2, notation
from verify.proof import logic
from verify.proof.logic import meaning
from verify.proof.terms import SCALARS, ProofError, Value, fresh
from verify.tactics import Fact, Proof
from verify.tactics.instances import unwrapped
from verify.tactics.script import Facts, flatten

SECONDS = 30.0  # of processor time, for each inequality


def _by_parts(p: Proof, goal: Term, facts: list[Fact], argue: Callable[[Setting], Argument]) -> Fact:
    """Take the goal apart into inequalities, and replay an argument for each."""
    shape = meaning(goal)

    def shown(part: Term) -> Fact:
        return _by_parts(p, part, facts, argue)

    def so(*parts: Fact) -> Fact:
        theorem = logic.tautology(goal, [each.theorem for each in parts])
        return Fact(p, theorem, tuple(ground for each in parts for ground in each.grounds))

    if shape.op == "and":
        parts: list[Fact] = []
        for part in shape.args:  # what holds at every step may be needed for a later part
            earlier = [each for each in parts if notation(unwrapped(each.formula)) == "for_all"]
            parts.append(_by_parts(p, part, [*facts, *earlier], argue))
        return so(*parts)
    if shape.op == "implies":
        return so(p.assuming(shape.args[0])(lambda: shown(shape.args[1])))
    if shape.op == "forall":
        each = fresh(shape.args[0].args[0], p.fixed() | goal.free)
        return so(p.for_any(each)(lambda: shown(shape.args[0](each))))
    if shape.op == "==" and shape.args[0].sort in SCALARS:
        return so(shown(shape.args[0] <= shape.args[1]), shown(shape.args[1] <= shape.args[0]))
    if shape.op == "==" and shape.args[0].sort == VECTOR:
        nothing = Known.of(shown(norm2(gap := shape.args[0] - shape.args[1]) <= 0).theorem)
        return so(cite(vanishing_vector, [nothing], v=gap).fact(p))
    if shape.op != "<=":
        raise NotFound(f"the search proves `≤` and `=`, under `for_all` and `implies`, and not {goal!s:.200}")
    setting, replay = Setting([Known.of(each) for each in p.known(facts)], shape), Replay()
    theorem = replay.whole(setting, argue(setting))
    invariants = [p.line(each, "induction") for each in replay.invariants]
    return p.line(logic.tautology(goal, [theorem]), "a sum of squares and of known facts", *invariants)


def found(
    p: Proof, goal: Term, facts: Facts = (), search: Search | None = None
) -> tuple[Fact, list[Argument]]:
    """The goal, with the argument that was found for each inequality in it."""
    arguments: list[Argument] = []

    def argue(setting: Setting) -> Argument:
        arguments.append((search or Search(SECONDS)).argument(setting))
        return arguments[-1]

    return _by_parts(p, goal, flatten(facts), argue), arguments


def auto(p: Proof, goal: Term, *facts: Facts) -> Fact:
    """Search for a proof of the goal from the hypotheses in scope and these facts."""
    return found(p, goal, facts)[0]


def by_invariant(p: Proof, t: Term, first: Value, last: Value, invariant: Term, *facts: Facts) -> Fact:
    """`for_all(t, first, last, invariant)`, by an induction whose base and step are searched for."""

    def outright(goal: Term, *more: Fact) -> Fact:
        return found(p, goal, [facts, more], Search(SECONDS, plans=()))[0]

    base = outright(function(t, invariant)(first))
    return p.induction(t, first, last, invariant, base)(lambda before: outright(invariant, before))


def by_squares(p: Proof, *arguments: Argument, goal: Term | None = None) -> Fact:
    """Prove the claim's conclusion, or `goal`, from an argument for each inequality in it."""
    remaining = iter(arguments)

    def argue(setting: Setting) -> Argument:
        if (argument := next(remaining, None)) is None:
            raise ProofError(f"there is no argument for {setting.goal}")
        return argument

    fact = _by_parts(p, p.goal if goal is None else goal, [], argue)
    if next(remaining, None) is not None:  # it would be printed as a part of the proof, unchecked
        raise ProofError("there are more arguments than inequalities")
    return fact
