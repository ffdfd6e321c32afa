"""What one run did."""

from collections import Counter
from dataclasses import dataclass, field

from docpipes.job.plan import Outcome


@dataclass
class Summary:
    outcomes: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    """This run's entries by outcome and reason."""
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    deleted: int = 0
    parsed: int = 0
    parsed_bytes: int = 0
    seconds: float = 0.0
    sandbox: dict[str, str | None] = field(default_factory=dict)
    """Each layer, with None if it was active and otherwise the reason why not."""
    interrupted: bool = False
    withheld: str | None = None
    """Why deletes were held back, if they were."""

    @property
    def success(self) -> int:
        return self.count("success")

    @property
    def partial(self) -> int:
        return self.count("partial")

    @property
    def failed(self) -> int:
        return self.count("failed")

    @property
    def skipped(self) -> int:
        return self.count("skipped")

    @property
    def found_nothing(self) -> bool:
        return not (self.outcomes or self.added or self.changed or self.unchanged or self.deleted or self.unfinished)

    @property
    def unfinished(self) -> str | None:
        return self.withheld or ("stopped before the end; run again to resume" if self.interrupted else None)

    @property
    def exit_status(self) -> int:
        return 2 if self.unfinished else 1 if self.partial or self.failed else 0

    def count(self, code: str) -> int:
        return sum(count for (outcome, _), count in list(self.outcomes.items()) if outcome == code)

    def add(self, outcome: Outcome) -> None:
        if outcome.code == "deleted":
            self.deleted += 1
            return
        self.outcomes[outcome.code, outcome.reason] += 1
        if outcome.attempts:
            self.parsed += 1
            self.parsed_bytes += outcome.size or 0
