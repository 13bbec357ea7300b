"""Writes a report, on the warehouse or straight from a file."""

import re
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from weibo_mood.durable import replacing
from weibo_mood.errors import InputError
from weibo_mood.settings import load_settings
from weibo_mood.stages.backlog import clean_backlog, score_backlog
from weibo_mood.stages.ingest.columns import listed
from weibo_mood.stages.ingest.label_sets import is_number
from weibo_mood.stages.ingest.options import ImportOptions, ReadOptions
from weibo_mood.stages.report.analysis import analyse
from weibo_mood.stages.report.figures import figure_paths, save_figures, share_rows, turn_rows
from weibo_mood.stages.report.findings import findings
from weibo_mood.stages.report.gaps import find_gaps
from weibo_mood.stages.report.page import render_page
from weibo_mood.stages.report.wording import Wording
from weibo_mood.stages.report.words import Vocabulary
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.warehouse.report_queries import (
    TOTALS,
    ReportQueries,
    Row,
    Selection,
    stored_datasets,
)
from weibo_mood.warehouse.store import TIME_ZONE, Warehouse
from weibo_mood.workspace import Workspace


@dataclass(frozen=True)
class ReportResult:
    path: Path
    findings: list[str]
    model: str
    texts: int
    shares: list[Row]
    turning_points: list[Row]
    figures: list[Path]


def write_report(
    workspace: Workspace,
    scorer: Scorer,
    *,
    datasets: Sequence[str] | None = None,
    since: date | datetime | None = None,
    until: date | datetime | None = None,
    out: Path | None = None,
    language: str | None = None,
    figures: Path | None = None,
    user_words: Sequence[str] = (),
    stop_words: Sequence[str] = (),
    file: Path | None = None,
    read: ReadOptions = ReadOptions(),  # noqa: B008  It is frozen.
) -> ReportResult:
    """Report on `datasets` (by default all), after cleaning and scoring what is new in them.

    With `file`, report on that alone and leave the warehouse untouched. A date as `until` includes
    that day. Times without a zone are Beijing's."""
    stored = load_settings(workspace)
    language, settings = language or stored.language, stored.text
    say = Wording(language, scorer.labels)
    start, end = _clock_time(since, 0), _clock_time(until, 1)
    if start and end and start >= end:
        raise InputError("--since is not before --until. Swap them.")
    _check_outputs(out, figures, file)

    with (
        tempfile.TemporaryDirectory(prefix="weibo-mood-") as scratch,
        ThreadPoolExecutor(1) as pool,
    ):
        # jieba's dictionary loads while DuckDB works.
        vocabulary = pool.submit(Vocabulary, settings, user_words, stop_words)
        source, label_set = workspace, scorer.label_set
        if file:
            source = Workspace.at(scratch)
            label_set = _import(source, file, read, scorer)
        warehouse = Warehouse(source)
        selection = Selection(scorer.name, label_set, _chosen(warehouse, datasets), start, end)
        clean_backlog(warehouse, settings)
        score_backlog(warehouse, scorer, selection.datasets)
        with warehouse.connect() as connection:
            queries = ReportQueries(connection, selection, scorer.labels)
            _check_not_empty(queries, selection)
            gaps = find_gaps(queries.windows(), start, end)
            analysis = analyse(queries, scorer.labels, scorer.learnt_keys, gaps, vocabulary.result)

    made, found = datetime.now(ZoneInfo(TIME_ZONE)), findings(analysis, say)
    about = {"selection": selection, "scores": scorer.scores, "from_file": bool(file)}
    page = render_page(analysis, say, findings=found, made=made, **about)
    path = out or _new_path(workspace, selection, language, made)
    with replacing(path) as temporary:
        temporary.write_bytes(page.encode(errors="replace"))
    return ReportResult(
        path=path,
        findings=found,
        model=scorer.name,
        texts=analysis.shares.total,
        shares=share_rows(analysis.shares, analysis.labels),
        turning_points=turn_rows(analysis),
        figures=save_figures(analysis, say, figures) if figures else [],
    )


def _clock_time(bound: date | datetime | None, days_on: int) -> datetime | None:
    if bound is None:
        return None
    if not isinstance(bound, datetime):
        return datetime.combine(bound, time()) + timedelta(days_on)
    return bound.astimezone(ZoneInfo(TIME_ZONE)).replace(tzinfo=None) if bound.tzinfo else bound


def _check_outputs(out: Path | None, figures: Path | None, file: Path | None) -> None:
    """Refuse, before any work, what would fail or do harm at its end."""
    if out and (out.is_dir() or out.suffix.lower() not in (".html", ".htm")):
        raise InputError(f"The report is one HTML file, and {out} is not. Try --out report.html.")
    written = [*([out] if out else []), *(figure_paths(figures) if figures else [])]
    for path in written:
        if file and file.exists() and path.exists() and path.samefile(file):
            raise InputError(f"{path} is the input, and would be overwritten. Write elsewhere.")
        try:
            folder = next(folder for folder in path.absolute().parents if folder.exists())
            tempfile.TemporaryFile(dir=folder).close()
            if path.exists():
                path.open("r+b").close()
        except OSError as error:
            raise InputError(
                f"{path} can't be written ({error.strerror}). Close it if Excel has it open, or "
                "write elsewhere."
            ) from None


def _import(scratch: Workspace, file: Path, read: ReadOptions, scorer: Scorer) -> str:
    """Returns the label set whose labels mean what the model's do."""
    from weibo_mood.stages.ingest.importer import import_files

    fitting = [scorer.label_set]

    def note(label_set: str, rows: Counter[str]) -> None:
        # Bare numbers say nothing of their meaning.
        if set(rows) <= set(scorer.labels) and not all(map(is_number, rows)):
            fitting.append(label_set)

    import_files(scratch, [file], ImportOptions(read=read), note)
    return fitting[-1]


def _chosen(warehouse: Warehouse, datasets: Sequence[str] | None) -> list[str]:
    with warehouse.connect() as connection:
        stored = stored_datasets(connection)
    if not stored:
        raise InputError(
            "This workspace has no texts to report on. Import or crawl some, name a file with "
            "--file, or check --home."
        )
    if missing := [name for name in datasets or () if name not in stored]:
        raise InputError(
            f"There is no data set called {listed(missing)}. The data sets are: {listed(stored)}. "
            "Name one with --dataset."
        )
    return list(dict.fromkeys(datasets or stored))


def _check_not_empty(queries: ReportQueries, selection: Selection) -> None:
    [totals], names = queries.rows(TOTALS), listed(selection.datasets)
    if not totals["stored"]:
        first, last = queries.stored_span()
        held = f"run from {first:%Y-%m-%d} to {last:%Y-%m-%d}" if first else "have no times"
        raise InputError(
            f"No text of {names} is within those dates: the texts {held}. "
            "Change --since and --until, or leave them out."
        )
    if not totals["readable"]:
        raise InputError(
            f"No text of {names} has anything to read: each is empty, or only a link or a name. "
            "If it came from a file, name the right column with --text-column."
        )


def _new_path(workspace: Workspace, selection: Selection, language: str, made: datetime) -> Path:
    """An earlier report may have been handed in, so it is never replaced unasked."""
    # Only ASCII, since the file system's encoding may be no wider.
    topic = "-".join(re.findall(r"[A-Za-z0-9]+", " ".join(selection.datasets)))[:40]
    stem = "-".join(filter(None, ["report", topic, f"{made:%Y%m%d-%H%M%S}", language]))
    path, copies = workspace.reports / f"{stem}.html", 1
    while path.exists():
        copies += 1
        path = path.with_name(f"{stem}-{copies}.html")
    return path
