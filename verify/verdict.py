"""Verdicts: each claim's proof goes before the checker, and each claim is attacked, proved or not."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any

from tdcore import InputError
from tdcore.numbers.rationals import parse_exact
from verify.claims import with_id
from verify.judgement import Judgement
from verify.language import name_of
from verify.loading import blaming_author, find_claim, select
from verify.parallel import Background
from verify.proof.acceptance import established
from verify.proving import Attempt, attempt
from verify.render.reports import table_latex, table_markdown, verdict_text
from verify.search import Findings, survey
from verify.statements.claim import Claim
from verify.support.settings import check_names

MANY = 12  # claims: with fewer, a worker that has to import everything takes longer than it saves


@dataclass(frozen=True)
class Evidence:
    """What the checker and the search made of one claim, before its dependencies are taken into account."""

    attempt: Attempt
    findings: Findings

    @property
    def objection(self) -> str:
        """Why, a witness aside, the claim cannot be said to hold."""
        if self.attempt.failure and not self.findings.deviation:
            return f"the proof fails: {self.attempt.failure}"
        return self.findings.objection


class Verdict(Judgement):
    """A judgement that a notebook displays as a card."""

    def _repr_markdown_(self) -> str:
        from verify.render.cards import card  # only a notebook needs it

        return card(self)


class Verdicts(list[Verdict]):
    """A verdict table. Index it by position or by id."""

    def __getitem__(self, key: Any) -> Any:
        return {each.id: each for each in self}[key] if isinstance(key, str) else super().__getitem__(key)

    def to_latex(self) -> str:
        return table_latex(self)

    def _repr_markdown_(self) -> str:
        return table_markdown(self)


def _argue(claim: Claim, settings: Mapping[str, Fraction]) -> Attempt:
    # A claim can be false in general and true at the settings, so a disproof says nothing about those.
    with blaming_author(claim):
        return attempt(claim) if claim.proof or (claim.disproof and not settings) else Attempt(None)


def _attack(claim: Claim, settings: Mapping[str, Fraction], seed: int, brief: bool) -> Findings:
    with blaming_author(claim):
        return survey(claim, settings, seed, brief)


def _examine(claim: Claim, settings: Mapping[str, Fraction], seed: int) -> Evidence:
    tried = _argue(claim, settings)
    return Evidence(tried, _attack(claim, settings, seed, brief=bool(tried.support)))


def _attack_built_in(name: str, seed: int) -> Findings:
    """Only a name can travel to a worker. It does not wait for the proof, and takes it to be accepted."""
    claim = find_claim(name)
    return _attack(claim, {}, seed, brief=bool(claim.proof or claim.disproof))


def _judge(claim: Claim, evidence: Evidence, known: Mapping[str, Evidence], proved: set[str]) -> Verdict:
    support, found = evidence.attempt.support, evidence.findings
    cited = support.claims if support else ()
    lacking = [name for name in cited if name not in proved]
    if found.witness:
        verdict, reason = "refuted", "by an exact witness"
    elif evidence.objection:
        verdict, reason = "undecided", evidence.objection
    elif lacking:
        verdict, reason = "undecided", f"it rests on {lacking[0]}, which is not proved"
    elif support:
        verdict, reason = ("refuted", "its negation is proved") if claim.disproof else ("proved", "")
    else:
        verdict, reason = "survived", f"no witness in {found.evaluations:,} evaluations"
        reason += "".join(f", {name} ≤ {size}" for name, size in found.largest.items())
        reason += f"; {found.caveat}" * bool(found.caveat)
        reason += "; `tdverify attack` searches further"
        if len(claim.checkable) < len(claim.then):
            reason += "; the conclusions about limits or existence were not attacked"
    rules, pending, seen = set(support.rules if support else ()), list(cited), set(cited)
    while pending:
        if below := known[pending.pop()].attempt.support:
            rules.update(below.rules)
            pending += set(below.claims) - seen
            seen.update(below.claims)
    return Verdict(claim, verdict, reason, cited, tuple(sorted(rules)), found, evidence.attempt.argument)


def settable(claim: Claim) -> set[str]:
    """The names that `--set` can fix."""
    return {"n", *(name_of(each) for each in claim.inputs if each.sort in ("integer", "real"))}


def _examine_all(
    claims: Iterable[Claim], seed: int, jobs: int, tick: Callable[[], None]
) -> tuple[dict[str, Evidence], set[str]]:
    """Evidence on the claims and on all that they cite, and the ids of those that are proved.

    Proofs share their lemmas, so this process makes them all. Meanwhile workers attack the built-in claims.
    """
    by_id: dict[str, Claim] = {}
    tried: dict[str, Attempt] = {}
    known: dict[str, Evidence] = {}
    pending = list(dict.fromkeys(claims))
    many = sum(with_id(claim.id) is claim for claim in pending) >= MANY
    if not (many or any(claim.proof or claim.disproof for claim in pending)):
        jobs = 1  # there is nothing to do meanwhile
    with Background(partial(_attack_built_in, seed=seed), jobs, many) as attacks:
        while pending:
            for claim in pending:
                if by_id.setdefault(claim.id, claim) is not claim:
                    raise InputError(f"two different claims have the id {claim.id!r}")
            batch = [claim for claim in dict.fromkeys(pending) if claim.id not in tried]
            for claim in batch:
                if with_id(claim.id) is claim:
                    attacks.add(claim.id)
            for claim in batch:
                tried[claim.id] = _argue(claim, {})
                tick()
            pending = [cited for claim in batch for cited in tried[claim.id].cited]
        for name, found in attacks.results():
            if not tried[name].failure:  # or else a brief attack is not enough
                known[name] = Evidence(tried[name], found)
                tick()
    for name in (each for each in tried if each not in known):
        known[name] = Evidence(tried[name], _attack(by_id[name], {}, seed, brief=bool(tried[name].support)))
        tick()
    sound = {
        name: each.attempt.support
        for name, each in known.items()
        if each.attempt.support and not (by_id[name].disproof or each.objection or each.findings.witness)
    }
    return known, established(sound)


def check(
    *targets: Claim | str,
    settings: Mapping[str, Any] | None = None,
    scale: Any = None,
    seed: int = 0,
    jobs: int = 1,
    tick: Callable[[], None] = lambda: None,
) -> Verdicts:
    """The verdicts on some claims, each given as itself or as `tdverify check` names it. None means all."""
    named: Sequence[Claim | str] = targets or ["*"]
    claims = list(
        dict.fromkeys(c for each in named for c in ([each] if isinstance(each, Claim) else select([each])))
    )
    fixed = {name: parse_exact(str(value)) for name, value in (settings or {}).items()}
    check_names(fixed, set().union(*map(settable, claims)))
    asked = [claim if scale is None else claim.scaled(parse_exact(str(scale))) for claim in claims]

    special: dict[Claim, Evidence] = {}
    needed: list[Claim] = []
    owns = [{name: value for name, value in fixed.items() if name in settable(claim)} for claim in claims]
    for claim, version, own in zip(claims, asked, owns, strict=True):
        if own or version is not claim:
            special[version] = _examine(version, own, seed)
            needed += special[version].attempt.cited
            tick()
        else:
            needed.append(claim)
    known, proved = _examine_all(needed, seed, jobs, tick)
    return Verdicts(
        replace(_judge(claim, special.get(claim) or known[claim.id], known, proved), settings=own)
        for claim, own in zip(asked, owns, strict=True)
    )


def assert_holds(claim: Claim | str, proved: bool = False, **options: Any) -> None:
    """For a test suite: fail if the claim is refuted or undecided or, with `proved`, anything but proved."""
    __tracebackhide__ = True
    for each in check(claim, **options):
        if each.verdict not in (("proved",) if proved else ("proved", "survived")):
            raise AssertionError(verdict_text(each))
