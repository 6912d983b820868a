"""The bounds that apply to a learner on a user's log. Both sides come from the claims themselves."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from tdcore import EXACT, FLOAT, TD, TERMINAL, TRUNCATED, Learner, Result, Stream, outcomes, rational, run
from tdcore.errors import InputError, Irrational, Undecided
from tdcore.learner import bootstraps
from tdcore.learners.family import Residual
from tdcore.limits import MAX_DENSE_CELLS, MAX_DENSE_FEATURES
from tdcore.numbers.arithmetic import Digits, Exact, is_finite, kind_of
from verify import fw, sb
from verify.episodic import averaged, episode, episodic
from verify.evaluation import Series
from verify.evaluation.evaluator import Undefined
from verify.language import Term
from verify.loading import blaming_author
from verify.logs.binding import OnStream, sides, variables
from verify.logs.hypotheses import breaches, rounding
from verify.logs.matching import matching
from verify.logs.replays import Joined, Replay
from verify.logs.shortlist import shortlist
from verify.proof.terms import SCALARS
from verify.statements.assessment import first_failure
from verify.statements.claim import Claim

ANY_PREDICTORS = {sb.f, sb.f_next, sb.f_star}  # a claim with these inputs is about every learner
ANY_LEARNER = "any learner"
PREDICTIONS = {fw.y_hat, sb.f, sb.f_next, sb.w}
OPEN = "rounding leaves it open; try more digits with --arithmetic"
WIDE = (
    f"a claim is evaluated with the zeros written out, for up to {MAX_DENSE_FEATURES:,} features and "
    f"{MAX_DENSE_CELLS:,} cells"
)
OUTCOME_MODELS = (fw.discounted, episodic, averaged, sb.discounted, sb.linear_comparator)
CURVE_POINTS = 200  # a curve has at most this many points,
CURVE_ROWS = 4_000_000  # and passes over about this many rows
RECHECK_CELLS = 5_000  # a rounded run of a log this small is repeated exactly if it seems to break a bound


@dataclass(frozen=True)
class Guarantee:
    """`holds` is None when nothing is promised, and `broken` then says why."""

    id: str
    title: str
    left: Any = None
    right: Any = None
    holds: bool | None = None
    broken: list[str] = field(default_factory=list)
    curves: Callable[[], tuple[Any, Any, Any]] | None = None  # rows, and both sides there
    left_of_zero: Any = None  # the left side of a learner that always predicts 0
    on_loss: bool = False  # whether it bounds this learner's loss, and not its regret or that of any learner
    joined: bool = False  # whether it is about the episodes joined into one stream
    verdict: str | None = None  # of a user's own claim

    @property
    def weak(self) -> bool:
        """Whether always predicting 0 would meet it too."""
        return bool(self.holds and self.left_of_zero is not None and self.left_of_zero <= self.right)


@dataclass(frozen=True)
class OwnClaims:
    """A user's claims with their verdicts, and values for variables that the log does not give."""

    verdicts: Mapping[Claim, str] = field(default_factory=dict)
    values: Mapping[str, Any] = field(default_factory=dict)


def _subjects(claim: Claim) -> list[str]:
    """The learners that a claim has a proof about, by class."""
    if not claim.proof:
        return []
    if claim.runs:
        return [repr(model.learner) for model in claim.runs]
    return [ANY_LEARNER] if variables(claim) - set(claim.defined) >= ANY_PREDICTORS else []


def claims_about(learner: Learner) -> list[Claim]:
    general = {ANY_LEARNER} if isinstance(learner, Residual | TD) else set()
    return shortlist({repr(type(learner)), *general}, _subjects)


class _Forms:
    """Claims know episodes that end in terminal states, and continuing streams. A log may be neither."""

    def __init__(self, learner: Learner, stream: Stream, made: Result | None) -> None:
        self.learner, self.stream, self.made = learner, stream, made
        cuts = np.flatnonzero((stream.ends == TRUNCATED) & stream.episodic)
        self.is_cut = bool(len(cuts) and cuts[0] < stream.T - 1)
        self.whole = Replay(learner, stream.ending([*cuts, -1], TERMINAL) if stream.episodic else stream)
        if made and not self.is_cut:
            self.whole.take(made)

    @cached_property
    def ignores_cuts(self) -> bool:
        return self.whole.repeats((self.made or run(self.learner, self.stream)).predictions)

    @cached_property
    def joined(self) -> Joined:
        return Joined(self.whole)

    def of(self, claim: Claim, own: bool) -> Replay | str:
        """The run that the claim is to be evaluated on, or why it does not cover the run that was made."""
        stream, used, gamma = self.stream, variables(claim), self.stream.unrounded[2]
        if not all(model in (*claim.runs, *OUTCOME_MODELS) for model in claim.models):
            return "it builds its own data"
        if gamma != 0 and not all(fw.gamma in set(each) for each in (used, *(m.needs for m in claim.runs))):
            return "it is about regression, so it needs gamma = 0"
        if episode in used and not stream.episodic:
            return "it is about episodes, and the log is one continuing stream"
        if self.is_cut and not self.ignores_cuts:
            return "the learner treats a cut differently from the terminal state that the claim assumes"
        if episode in used or not stream.episodic:
            return self.whole
        # The least-squares learners have claims of their own for episodes, so they are spared the trial.
        worth_trying = gamma == 0 or (gamma != 1 and (own or bootstraps(self.learner)))
        if worth_trying and (not claim.runs or self.joined.is_the_same_run):
            return self.joined
        return "it is about a continuing stream, and the log has episodes"


def _curves(claim: Claim, log: Replay, parameters: dict[str, Any]) -> tuple[Any, Any, Any]:
    value, length = log.to(FLOAT).bind(claim, parameters), log.stream.T
    count = min(length, CURVE_POINTS, max(8, CURVE_ROWS // length))
    rows = np.linspace(length, 1, count)[::-1].round().astype(int)
    left, right = ([float(value(side, {fw.T: row})) for row in rows.tolist()] for side in sides(claim) or ())
    return log.rows_of_log(rows), left, right


def _left_of_zero(value: OnStream, left: Term) -> Any:
    """The left side with 0 for every prediction and weight."""
    idle, learned = (
        OnStream(value.claim, value.stream, value.known, value.shared, value.ready),
        left.free & PREDICTIONS,
    )
    idle.values |= value.values
    for each in learned:
        idle.values[each] = Series(0 * value(each).entries, value(each).first)
    with suppress(ArithmeticError):
        return idle.real(left) if learned else None


def _evaluate(claim: Claim, log: Replay, parameters: dict[str, Any], own: bool) -> Guarantee:
    """The claim as the run's own arithmetic sees it, except that hypotheses are decided exactly."""
    found, value, ends = Guarantee(claim.id, claim.title), log.bind(claim, parameters), sides(claim)

    def exact() -> OnStream:
        return log.to(EXACT).bind(claim, parameters)

    try:
        with log.stream.arithmetic.precision(), np.errstate(all="ignore"):
            if broken := breaches(value, exact, set(parameters)):
                return replace(found, broken=broken)
            if own and (failure := first_failure(value, claim.checkable)):  # of any conclusion, at any row
                leaf, scope = failure
                if leaf.op not in ("<=", "<", "==") or leaf.args[0].sort not in SCALARS:
                    return replace(found, holds=False)
                left, right = (value.real(side, scope) for side in leaf.args)
                found = replace(found, left=left, right=right, holds=False)
            elif ends:
                left, right = map(value.real, ends)
                found = replace(found, left=left, right=right, holds=bool(left <= right))
                curves = partial(_curves, claim, log, parameters)
                found = replace(found, curves=curves, left_of_zero=_left_of_zero(value, ends[0]))
            else:
                return replace(found, holds=True)
    except Irrational:
        return _evaluate(claim, log.to(Digits()), parameters, own)
    finally:
        log.remember(value)
    if not (is_finite(left) and is_finite(right)):
        raise OverflowError
    return found


def _guarantee(claim: Claim, log: Replay, parameters: dict[str, Any], verdict: str | None) -> Guarantee:
    """Rounding must not be what breaks a bound, and a claim that cannot be evaluated spoils no other."""
    stream, kind, own = log.stream, log.stream.arithmetic, verdict is not None

    def nothing(reason: str) -> Guarantee:
        return Guarantee(claim.id, claim.title, broken=[reason])

    try:
        found = _evaluate(claim, log, parameters, own)
        doubtful = found.holds is False or (isinstance(kind, Digits) and parameters.get("a") == 0)  # a rank
    except ZeroDivisionError:
        found, doubtful = nothing("its formula divides by zero on this log"), True
    except Undecided as doubt:
        found, doubtful = nothing(str(doubt)), True
    except OverflowError:
        found, doubtful = nothing("its sides are beyond float64; try --arithmetic 30"), False
    except (InputError, Undefined) as error:
        found, doubtful = nothing(str(error)), False
    settled = not rounding(stream)
    if doubtful and rounding(stream) and stream.x.size <= RECHECK_CELLS:
        with suppress(InputError, ArithmeticError):
            found, settled = _evaluate(claim, log.to(EXACT), parameters, own), True
    if found.left is None:
        return nothing(OPEN) if found.holds is False and not settled else found
    if found.holds is False and not isinstance(kind_of(found.left - found.right), Exact):
        left, right = rational(found.left), rational(found.right)
        size = abs(right) + stream.T * rational(abs(outcomes(stream)).max()) ** 2
        close = abs(left - right) <= (rounding(stream) or rounding(log.to(Digits()).stream)) * size
        proved = verdict in (None, "proved")
        if close != proved:  # sides far apart gainsay no proof, and sides this near break no claim
            return nothing(OPEN)
        found = replace(found, holds=proved)  # a proof applies, since its hypotheses are met
    if rounding(stream):
        of_zero = None if found.left_of_zero is None else kind.number(found.left_of_zero)
        return replace(
            found, left=kind.number(found.left), right=kind.number(found.right), left_of_zero=of_zero
        )
    return found


def lacking(learner: Learner) -> list[str]:
    """What some bounds on the learner's error need: a parameter that is not set, or another schedule."""
    claims = [
        claim for claim in claims_about(learner) if not isinstance(learner, Residual) or _on_error(claim)
    ]
    runs = [each.parameters for claim in claims for each in claim.runs if each.learner is type(learner)]
    unset = {name for each in runs for name in each if name != "w0" and getattr(learner, name) is None}
    schedules = sorted({each.get("schedule", "constant") for each in runs})
    if schedules and getattr(learner, "schedule", "constant") not in schedules:
        unset.add(f"schedule={schedules[0]}")
    return sorted(unset)


def _on_error(claim: Claim) -> bool:
    """Whether the left side compares predictions with outcomes."""
    ends = sides(claim)
    return ends is not None and any(ends[0].free >= pair for pair in ({fw.y_hat, fw.y}, {sb.f, sb.v}))


def guarantees(
    learner: Learner, stream: Stream, made: Result | None = None, own: OwnClaims | None = None
) -> list[Guarantee]:
    """Each built-in bound that has a proof and covers this run, and the user's claims on the learner."""
    own, found = own or OwnClaims(), []
    if stream.wide:
        return [Guarantee(each.id, each.title, broken=[WIDE], verdict=v) for each, v in own.verdicts.items()]
    forms = _Forms(learner, stream, made)
    for claim in [*filter(sides, claims_about(learner)), *own.verdicts]:
        verdict, log = own.verdicts.get(claim), forms.of(claim, claim in own.verdicts)
        if isinstance(log, str) and not verdict:
            continue
        parameters = matching(claim, learner, stream if isinstance(log, str) else log.stream)
        if parameters is None:
            continue
        parameters = dict(own.values if verdict else {}) | parameters
        if isinstance(log, str):
            one = Guarantee(claim.id, claim.title, broken=[log])
        elif missing := log.bind(claim, parameters).missing():
            if not verdict:
                continue
            one = Guarantee(claim.id, claim.title, broken=[f"it needs a value for {', '.join(missing)}"])
        else:
            with blaming_author(claim) if verdict else nullcontext():
                one = _guarantee(claim, log, parameters, verdict)
        joined = isinstance(log, Joined) and len(log.added) > 0
        found.append(
            replace(one, on_loss=bool(claim.runs) and _on_error(claim), joined=joined, verdict=verdict)
        )
    return found
