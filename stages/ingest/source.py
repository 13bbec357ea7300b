"""A user's file as bytes or lines, gzipped or not."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO

import chardet

from weibo_mood.errors import InputError
from weibo_mood.stages.ingest import limits

_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp1252"),
]
_SAMPLE_BYTES = 1 << 20


class Source:
    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        self.name = path.name
        self.suffix = Path(self.name.lower().removesuffix(".gz")).suffix
        self._named_encoding = encoding
        if not path.exists():
            raise InputError(f"{path} does not exist. Check its name and folder.")
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name the files in it.")
        if not path.is_file():
            raise InputError(f"{path} is a pipe or a device. Save its content to a file first.")
        try:
            with path.open("rb") as file:
                self.gzipped = file.read(2) == b"\x1f\x8b"
        except PermissionError:
            raise InputError(
                f"{path} can't be read. Close the program that has it open, or check its "
                "permissions."
            ) from None
        with self._binary() as file:
            self.head = file.read(_SAMPLE_BYTES)

    @cached_property
    def encoding(self) -> str:
        if self._named_encoding:
            return self._named_encoding
        found = chardet.detect(
            self.head,
            max_bytes=_SAMPLE_BYTES,
            include_encodings=_ENCODINGS,
            compat_names=False,
            no_match_encoding="utf-8",
        )["encoding"]
        if found is None:
            raise InputError(
                f"{self.name} is not a text file, a workbook or Parquet. Save it as CSV or .xlsx; "
                "if it is text, name its encoding with --encoding."
            )
        return found

    def lines(self) -> Iterator[str]:
        """Each line with its ending. Only CR and LF end a line."""
        with self._text() as file:
            for number, line in enumerate(iter(partial(file.readline, limits.ROW_CHARACTERS), "")):
                if len(line) == limits.ROW_CHARACTERS:
                    raise InputError(
                        f"{self.name}, line {number + 1} is longer than the limit of "
                        f"{limits.ROW_CHARACTERS:,} characters. Put each text on a line of its own."
                    )
                yield line

    def start(self, characters: int) -> str:
        with self._text() as file:
            return file.read(characters)

    def document(self) -> str:
        """All the text, for the forms that can't be read a line at a time."""
        self._check_document_size()
        return self.start(-1)

    def seekable(self) -> BinaryIO:
        if not self.gzipped:
            return self.path.open("rb")
        self._check_document_size()
        with self._binary() as file:
            return io.BytesIO(file.read())

    def check_unpacked(self, size: int, held_whole: bool) -> None:
        packed = self.path.stat().st_size
        if size > max(limits.UNPACKING_ALLOWANCE_BYTES, packed * limits.UNPACKING_RATIO):
            raise InputError(
                f"{self.name} unpacks to more than the limit of {limits.UNPACKING_RATIO} times "
                "its size. If it is sound, save it as a plain CSV."
            )
        if held_whole and size > limits.DOCUMENT_BYTES:
            raise InputError(
                f"{self.name} holds more than {limits.DOCUMENT_BYTES >> 20} MiB, the limit for "
                "its form. Save it as CSV, JSON Lines or plain Parquet, which may be of any size."
            )

    def _check_document_size(self) -> None:
        if not self.gzipped:
            self.check_unpacked(self.path.stat().st_size, held_whole=True)
            return
        with self._binary() as file:
            while file.read(_SAMPLE_BYTES):
                self.check_unpacked(file.tell(), held_whole=True)

    @contextmanager
    def _binary(self) -> Iterator[io.BufferedReader]:
        try:
            with self.path.open("rb") as file:
                yield io.BufferedReader(_Unpacking(self, file), 1 << 16) if self.gzipped else file
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(
                f"{self.name} is cut short or damaged ({error}). Copy or download it again."
            ) from None

    @contextmanager
    def _text(self, errors: str = "strict") -> Iterator[io.TextIOWrapper]:
        with self._binary() as binary:
            try:
                file = io.TextIOWrapper(binary, self.encoding, errors, newline="")
            except LookupError:
                raise InputError(
                    f"There is no encoding called {self.encoding}. Give --encoding a name such as "
                    "utf-8, gb18030, utf-16 or big5."
                ) from None
            try:
                yield file
            except UnicodeError:
                where = f", line {self._first_bad_line()}" if errors == "strict" else ""
                raise InputError(
                    f"{self.name}{where} is not valid {self.encoding}. Name the file's encoding "
                    "with --encoding (gb18030, for one); if that is right, repair the line."
                ) from None

    def _first_bad_line(self) -> int:
        with self._text("replace") as file:
            return next((number for number, line in enumerate(file, 1) if "\ufffd" in line), 1)


class _Unpacking(io.RawIOBase):
    """Gunzips, and stops as soon as the file has grown past the limit."""

    def __init__(self, source: Source, packed: BinaryIO) -> None:
        self._source = source
        self._file = gzip.GzipFile(fileobj=packed)

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._file.tell()

    def readinto(self, buffer: "memoryview") -> int:  # type: ignore[override]
        size = self._file.readinto(buffer)
        self._source.check_unpacked(self.tell(), held_whole=False)
        return size
