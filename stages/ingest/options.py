"""What a user can say about a file. Everything left at None is found in the file or its name."""

from dataclasses import dataclass

# As a split or a label column: "use none, whatever the file suggests".
NONE = "none"


@dataclass(frozen=True)
class ReadOptions:
    text_column: str | None = None
    label_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class ImportOptions:
    dataset: str | None = None
    split: str | None = None
    label_set: str | None = None
    read: ReadOptions = ReadOptions()
