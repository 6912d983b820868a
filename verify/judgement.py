"""What is known of a claim once it is checked. `verdict` reaches it, and `render` shows it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from verify.search import Findings
from verify.statements.claim import Argument, Claim


@dataclass(frozen=True)
class Judgement:
    claim: Claim
    verdict: str  # proved, refuted, survived or undecided
    reason: str
    depends_on: tuple[str, ...]  # the claims that its proof cites
    assumes: tuple[str, ...]  # the rules that it rests on, through those claims too
    findings: Findings = field(repr=False)
    argument: Argument = field(repr=False)  # the steps of its proof or disproof, if that was accepted
    settings: Mapping[str, Fraction] = field(default_factory=dict, repr=False)  # those that the claim has

    @property
    def id(self) -> str:
        return self.claim.id

    @property
    def variant(self) -> str:
        """How what was judged differs from the claim that has this id, if it does."""
        scaled = [f"scaled by {self.claim.scale}"] * (self.claim.scale != 1)
        fixed = ", ".join(f"{name} = {value}" for name, value in self.settings.items())
        return " ".join(scaled + [f"at {fixed}"] * bool(fixed))

    @property
    def trusts(self) -> tuple[str, ...]:
        return self.claim.trusts

    @property
    def is_caution(self) -> bool:
        """Whether what is refuted is a tempting misreading, which is no erratum of the paper."""
        return self.claim.erratum is not None and self.claim.erratum.kind == "caution"

    @property
    def as_expected(self) -> bool:
        return self.verdict == self.claim.expected

    def to_json(self) -> dict[str, Any]:
        found = self.findings
        return {
            "id": self.id,
            "title": self.claim.title,
            "verdict": self.verdict,
            "expected": self.claim.expected,
            "reason": self.reason,
            "depends_on": list(self.depends_on),
            "assumes": list(self.assumes),
            "trusts": list(self.trusts),
            "described": list(self.claim.described),
            "witness": found.witness and found.witness.to_json(),
            "ratio": found.ratio,
            "evaluations": found.evaluations,
        }
