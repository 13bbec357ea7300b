"""What a user can say about a file. Everything left at None is found in the file or its name."""

from dataclasses import dataclass

# As a split or a label column: "use none, whatever the file suggests".
NONE = "none"


def readable(argument: str) -> str:
    """An argument or a file's name, with its Chinese intact under an ASCII locale too."""
    return argument.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


class _Typed:
    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, str):
                object.__setattr__(self, name, readable(value))


@dataclass(frozen=True)
class ReadOptions(_Typed):
    text_column: str | None = None
    label_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class ImportOptions(_Typed):
    dataset: str | None = None
    split: str | None = None
    label_set: str | None = None
    read: ReadOptions = ReadOptions()
