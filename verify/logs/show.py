"""A report as text and as JSON."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import RenderableType
from rich.table import Table

from tdcore import (
    EXACT,
    FLOAT,
    TERMINAL,
    TRUNCATED,
    Arithmetic,
    Array,
    Digits,
    Diverged,
    Learner,
    Number,
    rational,
)
from tdcore.learner import bootstraps
from verify.logs.columns import same_name
from verify.logs.cuts import NEGLIGIBLE, Ending, ending
from verify.logs.guarantees import WIDE, Guarantee, lacking
from verify.logs.hypotheses import short
from verify.logs.learners import SPELT, parameters
from verify.logs.log import Log
from verify.logs.report import LogReport, Losses, advice

if TYPE_CHECKING:  # it imports the whole search
    from verify.judgement import Judgement

ENDS = re.compile(
    r"(is_?)?(done|terminal|term|trunc|timeout)s?|is_?(terminated|truncated|last)", re.IGNORECASE
)
BASELINES = {"zero": "always predicting 0", "constant": "best constant in hindsight"}


def in_full(value: Number | None, kind: Arithmetic) -> float | str | None:
    """A float as itself, and any other number as text that keeps its digits."""
    if value is None:
        return None
    if kind is FLOAT:
        return float(value) if math.isfinite(value) else None
    # A bound with a logarithm in it has the default digits, even in an exact run.
    with (kind if isinstance(kind, Digits) else Digits()).precision():
        return str(value)


def column(values: Array, kind: Arithmetic) -> list[Any]:
    return (values + 0).tolist() if kind is FLOAT else [in_full(value, kind) for value in values]


def _settings(learner: Learner) -> dict[str, Any]:
    """Each parameter that is set, as a word or an exact number."""
    values = {key: getattr(learner, f.name) for key, f in parameters(type(learner)).items()}
    return {
        key: EXACT.parameter(v) if isinstance(v, float) else v for key, v in values.items() if v is not None
    }


def _alarms(report: LogReport) -> list[str]:
    """What a reader must know before any number."""
    alarms = [f"No results for {name}: {error}" for name, error in report.failures.items()]
    for name, score in report.scores.items():
        if score.diverged:
            holds = any(bound.holds for bound in score.bounds)
            comfort = " A bound can hold even so, and is then no comfort." if holds else ""
            alarms.append(
                f"{name} diverged: its loss is {short(score.loss)}, and always predicting 0 would lose "
                f"{short(report.y @ report.y)}.{advice(score.learner)}{comfort}"
            )
    return alarms


def _cuts(report: LogReport) -> tuple[int, int]:
    """How many episodes were cut short, and how many of those have no next state."""
    stream = report.stream
    return int((stream.ends == TRUNCATED).sum()), len(stream.blind_cuts)


def _notes(log: Log, report: LogReport) -> list[str]:
    notes, unused = list(log.notes), log.columns.unused
    if log.labels is None and not log.columns.flags and any(same_name(name, "episode") for name in unused):
        notes.append("The log was read as one continuing stream. To end episodes, pass --episode episode.")
    if len(log.columns.flags) < 2 and (flags := [name for name in unused if ENDS.fullmatch(name)]):
        notes.append(
            f"If {flags[0]!r} flags each episode's last row, pass it as --terminated or --truncated."
        )
    learners, (cuts, blind) = [score.learner for score in report.scores.values()], _cuts(report)
    if report.stream.gamma != 0 and (report.stream.ends[:-1] == TRUNCATED).any():
        if blind and any(map(bootstraps, learners)):
            notes.append(
                f"At {blind:,} of {cuts:,} cuts the next state is not known, so a learner that bootstraps "
                "skips that update. To give the state, pass --next-features."
            )
        if names := dict.fromkeys(each.name for each in learners if not bootstraps(each)):
            notes.append(f"Without bootstrapping, the outcomes are learned as cut short: {', '.join(names)}.")
    for a, reason in report.unfitted.items():
        notes.append(
            f"There is no best linear predictor at a = {short(a)}, and so no relative loss: {reason}"
        )
    if report.stream.wide:
        notes.append(f"No bound is shown, since {WIDE}.")
    if any(each.name == "averaged-vovk" for each in learners):
        notes.append("averaged-vovk predicts the averages (10.1), but its loss here is on the sums (7.1).")
    return notes + [f"{name}: {s.result.note}" for name, s in report.scores.items() if s.result.note]


def _ending(log: Log, report: LogReport) -> Ending:
    if "terminated" in log.columns.flags and report.stream.episodic and report.stream.ends[-1] == TERMINAL:
        return Ending(report.stream.arithmetic.number(0), 0)
    return ending(report.stream, report.y)


def _chosen(report: LogReport, name: str) -> dict[str, Any]:
    return {SPELT.get(key, key): value for key, value in report.chosen.get(name, {}).items()}


def as_json(log: Log, report: LogReport, claims: Sequence[Judgement] = ()) -> dict[str, Any]:
    kind, columns, end = report.stream.arithmetic, log.columns, _ending(log, report)

    def numbers(source: Any, *keys: str) -> dict[str, Any]:
        return {key: source and in_full(getattr(source, key), kind) for key in keys}

    def bound_json(bound: Guarantee) -> dict[str, Any]:
        facts = ("holds", "broken", "weak", "joined", "verdict")
        sides = numbers(bound, "left", "right", "left_of_zero")
        return {"id": bound.id, "title": bound.title} | sides | {key: getattr(bound, key) for key in facts}

    def learner_json(name: str) -> dict[str, Any]:
        score = report.scores.get(name)
        return {
            "learner": name,
            "parameters": {key: str(value) for key, value in _settings(report.learners[name]).items()},
            "chosen": list(_chosen(report, name)),
            "diverged": score.diverged if score else isinstance(report.failures[name], Diverged),
            "error": None if score else str(report.failures[name]),
            "compiled": score and score.result.compiled,
            **numbers(score, "loss", "known_loss", "relative_loss"),
            "best_loss": in_full(report.best_loss(name), kind),
            "bounds": list(map(bound_json, score.bounds if score else [])),
            "predictions": score and column(score.result.predictions, kind),
        }

    def named(position: int | None) -> str | None:
        return None if position is None else columns.names[position]

    learners = list(map(learner_json, report.learners))
    return {
        "T": report.stream.T,
        "n": report.stream.n,
        "columns": {
            "reward": named(columns.reward),
            "features": list(map(named, columns.features)),
            "episode": named(columns.episode),
            **{flag: named(columns.flags.get(flag)) for flag in ("terminated", "truncated")},
            "next_features": list(map(named, columns.next_features)),
            "unused": columns.unused,
        },
        "ending": {"last_outcome": in_full(end.last_outcome, kind), "rows": end.rows},
        "ranking": {"tolerance": report.tolerance, "rows": int(report.known.sum()), "order": report.ranking},
        "baselines": {name: numbers(each, *Losses._fields) for name, each in report.baselines.items()},
        "claims": [{"id": each.id, "verdict": each.verdict, "reason": each.reason} for each in claims],
        "notes": _alarms(report) + _notes(log, report),
    } | (learners[0] if len(learners) == 1 else {"learners": learners})


def as_text(
    log: Log, report: LogReport, claims: Sequence[Judgement] = (), all_bounds: bool = False
) -> Iterator[RenderableType]:
    yield from _alarms(report)
    yield from _description(log, report)
    yield from _notes(log, report)
    for name in report.chosen:
        yield f"Chosen for {name} from the log's scale: {_listed(_chosen(report, name))}"
    if report.chosen:
        yield "Such steps are for the worst case. To tune one, sweep it, as in --set step=0.001,0.01,0.1."
    yield _losses(report)
    yield from _known_rows(log, report)
    yield from _bounds(report, all_bounds)
    evaluated = {bound.id for score in report.scores.values() for bound in score.bounds}
    for each in claims:
        aside = "" if each.id in evaluated else ". It is about none of these learners with these parameters"
        yield f"Your claim {each.id} is {each.verdict}{f' ({each.reason})' if each.reason else ''}{aside}."


def _description(log: Log, report: LogReport) -> Iterator[str]:
    stream, columns = report.stream, log.columns
    kind = stream.arithmetic
    arithmetic = f"{kind.digits} digits" if isinstance(kind, Digits) else f"{kind.name} arithmetic"
    yield f"{stream.T:,} rows, {stream.n:,} feature(s), gamma = {short(stream.gamma)}, {arithmetic}"
    yield _names("Reward", [columns.names[columns.reward]])
    yield (
        _names("Features", [columns.names[i] for i in columns.features])
        if columns.features
        else "Features: a sparse array"
    )
    if columns.next_features:
        yield _names("Next features", [columns.names[i] for i in columns.next_features])
    if marks := [columns.names[i] for i in (columns.episode, *columns.flags.values()) if i is not None]:
        lengths, cuts = stream.episode_lengths, _cuts(report)[0] if stream.episodic else 1
        span = " to ".join(f"{each:,}" for each in sorted({lengths.min(), lengths.max()}))
        how = f"; {len(lengths) - cuts:,} terminated, {cuts:,} cut short" if columns.flags else ""
        yield f"{_names('Episodes', marks)} ({len(lengths):,} of {span} rows{how})"
    if columns.unused:
        yield _names("Not used", columns.unused)


def _listed(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {v if isinstance(v, str) else short(v)}" for key, v in settings.items())


def _label(name: str, learner: Learner) -> str:
    """The name, with the parameters that have an effect."""
    settings = _settings(learner)
    idle = {"bandwidth"} if "kernel" not in settings and hasattr(learner, "kernel") else set()
    idle |= {key for key, usual in [("ball", "l2"), ("schedule", "constant")] if settings.get(key) == usual}
    listed = _listed({key: value for key, value in settings.items() if key not in idle})
    return f"{name.partition('[')[0]} ({listed})" if listed else name


def _losses(report: LogReport) -> Table:
    rows: list[tuple[str, Any, Any, Any]] = [
        (_label(name, score.learner), score.known_loss, score.loss, score.relative_loss)
        for name, score in report.scores.items()
    ]
    for name, (loss, known_loss) in report.baselines.items():
        rows.append((BASELINES[name], known_loss, loss, None))
    if report.known.any():
        rows.sort(key=lambda row: row[1])
    for a, best in report.bests.items():
        rows.append((f"best linear in hindsight (a = {short(a)})", None, best.loss, None))
    partly = bool(report.known.any() and not report.known.all())
    headings = ["Loss on known rows", "Loss on all rows"] if partly else ["Loss"]
    table = _table(["Learner"], [*headings, "Relative loss"])
    for label, *values in rows:
        table.add_row(label, *("" if each is None else short(each) for each in values[not partly :]))
    return table


def _known_rows(log: Log, report: LogReport) -> Iterator[str]:
    stream, known, end = report.stream, int(report.known.sum()), _ending(log, report)
    within = f"known to within {100 * report.tolerance:g}% of the largest ({short(abs(report.y).max())})"
    if not known:
        yield (
            f"No ranking: no outcome is {within}. These losses are on outcomes that are cut short, and can "
            "favour the worse learner. Use longer episodes, a smaller gamma or a larger --tolerance."
        )
    elif known < stream.T:
        yield f"Ranked on the {known:,} of {stream.T:,} rows whose outcomes are {within}."
    if log.columns.flags:
        return
    if end.last_outcome is None:
        yield f"If the log cut its last episode short, the last {end.rows:,} outcome(s) lack some rewards."
    elif end.last_outcome:
        yield (
            "Rewards after the last row count as zero. If they went on, no larger than those seen, the last "
            f"outcome could move by {short(end.last_outcome)}, and the last {end.rows:,} of {stream.T:,} by "
            f"over {NEGLIGIBLE:.0%} of the largest."
        )


def _result(bound: Guarantee) -> str:
    result = "holds, but is weak" if bound.weak else "holds" if bound.holds else "FAILS"
    return f"{result} (claim {bound.verdict})" if bound.verdict else result


def _bounds(report: LogReport, all_bounds: bool) -> Iterator[RenderableType]:
    """By default, the bounds on each learner's loss and the user's own. The rest are only counted."""
    table, listed, others = _table(["Learner", "Bound"], ["Left", "Right", "Slack", "Result"]), [], 0
    unmet: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name, score in report.scores.items():
        covered = any(bound.on_loss and bound.holds for bound in score.bounds)
        explained = False
        for bound in score.bounds:
            wanted = all_bounds or bound.verdict or bound.holds is False
            if bound.holds is None and (wanted or (bound.on_loss and not covered)):
                unmet[name, "; ".join(bound.broken) if wanted else bound.broken[0]].append(bound.id)
                explained = True
            elif bound.holds is not None and (wanted or bound.on_loss):
                sides = () if bound.left is None else (bound.left, bound.right)
                cells = (
                    [*map(short, sides), short(rational(sides[1]) - rational(sides[0]))]
                    if sides
                    else [""] * 3
                )
                table.add_row(name, bound.id, *cells, _result(bound))
                listed.append(bound)
                explained = True
            elif bound.holds:
                others += 1
        if not report.stream.wide and (not explained or (not covered and "Y" in lacking(score.learner))):
            unmet[_why_no_bound(score.learner, report), ""].append(name)
    if listed:
        yield table
    if any(bound.weak for bound in listed):
        yield "A weak bound is no reassurance on this log: always predicting 0 would meet it too."
    if any(bound.joined for bound in listed):
        yield "A bound for a continuing stream is evaluated on the episodes joined by steps from x = 0."
    if listed and not report.known.all():
        yield "The bounds are about all rows, with the outcomes as they are cut short."
    for (first, reason), names in unmet.items():
        if reason:
            hint = ". kappa is proportional to the step" if "kappa" in reason else ""
            yield f"No guarantee for {first} from {', '.join(names)}: {reason}{hint}"
        else:
            yield f"No built-in bound covers the loss of {', '.join(names)}{first}."
    if others:
        yield f"{others} more hold, on regret, stability or a learner's own errors. --all-bounds shows them."


def _why_no_bound(learner: Learner, report: LogReport) -> str:
    if report.stream.episodic and bootstraps(learner):
        cut = (report.stream.ends[:-1] == TRUNCATED).any()
        return ": none is about bootstrapping across a cut" if cut else " in episodes"
    if unset := lacking(learner):
        return f" without --set for {', '.join(unset)}"
    return " with these parameters on this kind of log"


def _names(label: str, names: list[str]) -> str:
    shown = names if len(names) <= 60 else [*names[:50], f"... {len(names) - 51} more ...", names[-1]]
    return f"{label}: {', '.join(shown)}"


def _table(words: list[str], numbers: list[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in words + numbers:
        table.add_column(heading, justify="left" if heading in words else "right", overflow="fold")
    return table
