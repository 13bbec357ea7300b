"""One table as Markdown, LaTeX and CSV. Users' labels and texts stay text in each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from weibo_mood.durable import replacing
from weibo_mood.stages.ingest.writer import write_rows
from weibo_mood.stages.markdown import plain, table

_LATEX = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
        **{mark: f"{{{mark}}}" for mark in "[]*"},  # After a line break they would be options.
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)


@dataclass(frozen=True)
class Listing:
    name: str
    title: str
    shown: list[dict[str, str]]  # For people: a dict for each line, by column.
    records: list[dict[str, Any]]  # For programs: the same lines, with numbers as numbers.
    notes: Sequence[str] = ()

    @property
    def header(self) -> list[str]:
        return _columns(self.shown)

    @property
    def lines(self) -> list[list[str]]:
        header = self.header
        return [[line.get(column, "") for column in header] for line in self.shown]


def markdown(listing: Listing) -> str:
    parts = [f"### {plain(listing.title)}", table(listing.header, listing.lines)]
    return "\n\n".join([*parts, *map(plain, listing.notes)])


def latex(listing: Listing) -> str:
    def escaped(text: str) -> str:
        return " ".join(text.split()).translate(_LATEX)

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(escaped, cells)) + r" \\"

    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,adjustbox}.",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{escaped(' '.join([f'{listing.title}.', *listing.notes]))}}}",
            r"\begin{adjustbox}{max width=\linewidth}",
            rf"\begin{{tabular}}{{{'l' * len(listing.header)}}}",
            *(r"\toprule", line(listing.header), r"\midrule"),
            *map(line, listing.lines),
            *(r"\bottomrule", r"\end{tabular}", r"\end{adjustbox}", r"\end{table}", ""),
        ]
    )


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_csv(path: Path, records: list[dict[str, Any]]) -> None:
    columns = _columns(records)
    rows = [[record.get(column) for column in columns] for record in records]
    write_rows(pa.schema([(column, pa.null()) for column in columns]), [rows], path, "csv")


def _columns(lines: Sequence[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(column for line in lines for column in line))
