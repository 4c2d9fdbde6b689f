"""What `ask` returns."""

from dataclasses import dataclass
from typing import Literal

from shadowd_client.results.files import SentFile
from shadowd_client.results.promotions import Promotion, Refusal
from shadowd_client.results.reports import Candidate, Report


@dataclass(frozen=True)
class Round:
    shadow_id: str
    name: str
    model: str
    number: int
    files: list[SentFile]
    tokens: int
    outcome: Literal[
        "sent", "passed", "findings", "incomplete", "suppressed", "refused", "cut_off",
        "needs_files", "too_long", "failed",
    ]  # fmt: skip
    detail: str
    revision: int
    reply: str
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class Asked:
    group: str
    ranking: list[Candidate]
    passed: bool
    report: Report | None
    rounds: list[Round]
    input_tokens: int
    output_tokens: int
    promotion: Promotion | None
    refusal: Refusal | None
    warnings: list[str]
