"""`datasets`: public data sets, fetched from pinned commits into <set>/<split>.csv.gz."""

import csv
import gzip
import hashlib
import json
import tempfile
import tomllib
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from http.client import HTTPException
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import urlopen

from weibo_mood.durable import replacing
from weibo_mood.errors import InputError, WeiboMoodError
from weibo_mood.progress import log
from weibo_mood.stages.ingest.public_forms import FORMS
from weibo_mood.workspace import Workspace

GITHUB = "https://raw.githubusercontent.com"
TERMS = "The copy states no licence for the texts. Use them for research only; don't pass them on."

_SECONDS_OF_SILENCE = 30
_LARGEST_FILE_BYTES = 32 << 20

Row = Sequence[str | None]


@dataclass(frozen=True)
class Part:
    split: str  # May start with a folder, as in sentences/train.
    repository: str
    commits: dict[str, str]  # By path, in the order that the form reads them.
    form: str
    rows: int
    sha256: str  # See `checksum`.
    labels: dict[str, str] = field(default_factory=dict)  # Ours, for those that the files spell.
    header: Sequence[str] = ("text", "label")

    def file(self, folder: Path) -> Path:
        return folder / f"{self.split}.csv.gz"


@dataclass(frozen=True)
class PublicSet:
    name: str
    about: str
    label_set: str
    credit: str
    caution: str
    parts: list[Part]

    def folder(self, workspace: Workspace) -> Path:
        return workspace.datasets / self.name

    def is_pulled(self, workspace: Workspace) -> bool:
        return all(part.file(self.folder(workspace)).exists() for part in self.parts)

    def notice(self) -> list[str]:
        copies = dict.fromkeys(part.repository for part in self.parts)
        return [
            f"Credit: {self.credit}",
            f"Copied from GitHub: {', '.join(copies)}.",
            f"Terms: {TERMS}",
            f"Caution: {self.caution}",
        ]


def catalogue() -> dict[str, PublicSet]:
    listed = tomllib.loads(files(__package__).joinpath("public_sets.toml").read_text("utf-8"))
    return {
        name: PublicSet(name, **{**entry, "parts": [Part(**part) for part in entry["parts"]]})
        for name, entry in listed.items()
    }


def find_set(name: str) -> PublicSet:
    known = catalogue()
    if name not in known:
        raise InputError(f"There is no set {name} to pull. Choose among: {', '.join(known)}.")
    return known[name]


def pull(workspace: Workspace, public: PublicSet, base_url: str = GITHUB) -> list[Path]:
    """Fetch the splits that are missing. Nothing is written unless all of them match their
    checksums. Returns the files fetched."""
    if urlsplit(base_url).scheme not in ("http", "https"):
        raise InputError(f"--base-url is {base_url}. Give an address that starts with https://.")
    folder = public.folder(workspace)
    missing = [part for part in public.parts if not _is_there(part, folder)]
    with tempfile.TemporaryDirectory(prefix="weibo-mood-") as scratch:
        tables = {part.file(folder): _fetch(part, base_url, Path(scratch)) for part in missing}
    for path, table in tables.items():
        with (
            replacing(path) as temporary,
            gzip.open(temporary, "wt", 6, encoding="utf-8", newline="") as file,
        ):
            csv.writer(file).writerows(table)
    with replacing(folder / "CREDIT.txt") as temporary:
        temporary.write_text("\n".join([public.about, *public.notice(), ""]), encoding="utf-8")
    return list(tables)


def checksum(table: Iterable[Row]) -> str:
    """Of the header and the rows as JSON, so it vouches for the reading as well as the download."""
    return hashlib.sha256(json.dumps(list(table)).encode()).hexdigest()


def _is_there(part: Part, folder: Path) -> bool:
    path = part.file(folder)
    if not path.exists():
        return False
    try:
        with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
            if checksum(csv.reader(file)) == part.sha256:
                return True
    except (gzip.BadGzipFile, zlib.error, EOFError, UnicodeError, csv.Error):
        pass
    raise InputError(f"{path} is not the published file. Move it away, and pull again.")


def _fetch(part: Part, base_url: str, scratch: Path) -> list[Row]:
    root = f"{base_url.rstrip('/')}/{part.repository}"
    urls = [f"{root}/{commit}/{quote(path)}" for path, commit in part.commits.items()]
    paths = [_download(url, scratch) for url in urls]
    try:
        rows = FORMS[part.form](*paths)
        table = [part.header, *([t, part.labels.get(c or "", c), *more] for t, c, *more in rows)]
    except (InputError, ValueError, KeyError, TypeError, csv.Error):
        table = []
    if checksum(table) != part.sha256:
        raise WeiboMoodError(
            f"The rows in {' and '.join(urls)} are not those that were pinned, so nothing was "
            "saved. If a proxy or a mirror is in between, try without it."
        )
    return table


def _download(url: str, scratch: Path) -> Path:
    path = scratch / hashlib.sha256(url.encode()).hexdigest()
    if not path.exists():
        log.info("Fetching %s", url)
        try:
            with urlopen(url, timeout=_SECONDS_OF_SILENCE) as reply:
                content = reply.read(_LARGEST_FILE_BYTES)
        except (OSError, HTTPException) as error:
            raise WeiboMoodError(
                f"{url} could not be fetched ({error}). Check the network, set HTTPS_PROXY, or "
                "name a mirror with --base-url."
            ) from None
        path.write_bytes(content)
    return path
