"""What a crawl did."""

from dataclasses import dataclass, field

from weibo_mood.errors import WeiboMoodError

_MOST_NOTES = 50


@dataclass
class CrawlSummary:
    datasets: list[str] = field(default_factory=list)
    # New in the warehouse.
    records: int = 0
    requests: int = 0
    # These count by kind of record, or by reason.
    collected: dict[str, int] = field(default_factory=dict)
    dropped: dict[str, int] = field(default_factory=dict)
    retried: dict[str, int] = field(default_factory=dict)
    failed: dict[str, int] = field(default_factory=dict)
    partial_texts: int = 0
    # These two cover earlier crawls of the same keywords, posts or accounts as well.
    comments_fetched: int = 0
    comments_shown: int = 0
    gaps: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    limit_reached: bool = False
    stopped_by: str | None = None
    error: str | None = None
    seconds: float = 0

    def note(self, text: str) -> None:
        if len(self.notes) < _MOST_NOTES and text not in self.notes:
            self.notes.append(text)

    def __str__(self) -> str:
        lines = []
        if self.datasets:
            names = ", ".join(self.datasets)
            lines.append(f"Stored {self.records:,} new records in {names}.")
        lines.append(f"Requests: {self.requests:,} in {self.seconds:.1f} s")
        tallies = {
            "Collected": self.collected,
            "Dropped": self.dropped,
            "Retried": self.retried,
            "Failed": self.failed,
        }
        for title, tally in tallies.items():
            if tally:
                lines.append(f"{title}: {', '.join(f'{k} {n:,}' for k, n in tally.items())}")
        if self.partial_texts:
            lines.append(f"Long texts stored cut, and flagged partial: {self.partial_texts:,}")
        if self.comments_shown or self.comments_fetched:
            lines.append(
                f"Comments: {self.comments_fetched:,} fetched so far, of "
                f"{self.comments_shown:,} that Weibo shows"
            )
        lines += [
            f"Gap in {gap['keyword']}: {gap['since']} to {gap['until']} ({gap['problem']})"
            for gap in self.gaps
        ]
        lines += self.notes
        if self.limit_reached:
            lines.append("Stopped at the limit. Run it again to go on, or raise --limit.")
        return "\n".join(lines)


class CrawlStopped(WeiboMoodError):
    """The crawl ended early or with gaps. What it collected is stored, and in `summary`."""

    def __init__(self, summary: CrawlSummary) -> None:
        super().__init__(summary)
        self.summary = summary

    def __str__(self) -> str:
        kept = " Progress is kept: the same command goes on from here."
        final = ("robots", "missing", "error")
        resumable = self.summary.datasets and self.summary.stopped_by not in final
        return f"{self.summary.error}{kept if resumable else ''}"


def tally(counts: dict[str, int], reason: str, amount: int = 1) -> None:
    if amount:
        counts[reason] = counts.get(reason, 0) + amount
