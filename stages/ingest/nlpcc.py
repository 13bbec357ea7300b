"""The XML of NLPCC's 2013 and 2014 emotion tasks, which labels both posts and their sentences."""

from collections.abc import Iterator
from xml.etree import ElementTree

from weibo_mood.errors import InputError
from weibo_mood.stages.ingest.columns import find_text
from weibo_mood.stages.ingest.options import ReadOptions
from weibo_mood.stages.ingest.source import Source
from weibo_mood.stages.ingest.table import Row, Table
from weibo_mood.stages.ingest.workbook import choose_sheet

_HEADER = ["id", "text", "label"]


def read_posts(source: Source) -> list[ElementTree.Element]:
    document = source.document().lstrip("\ufeff").lstrip()
    if "<!ENTITY" in document:
        raise InputError(f"{source.name} defines XML entities, which are not read. Remove them.")
    try:
        posts = list(ElementTree.fromstring(document).iter("weibo"))
    except ElementTree.ParseError as error:
        raise InputError(
            f"{source.name} is not valid XML ({error}). Correct it there; if it is a web page, "
            "save its table as CSV or .xlsx."
        ) from None
    if not posts:
        raise InputError(
            f"{source.name} has no <weibo> elements, and NLPCC's is the only XML that is read. "
            "Save it as CSV, .xlsx or JSON."
        )
    return posts


def read_nlpcc(source: Source, options: ReadOptions) -> Table:
    posts = read_posts(source)
    sheet = choose_sheet(source.name, ["posts", "sentences"], options.sheet or "posts")

    def rows() -> Iterator[Row]:
        cells_of = post_rows if sheet == "posts" else sentence_rows
        return enumerate((cells for post in posts for cells in cells_of(post)), 1)

    text_column = find_text(source.name, _HEADER, options.text_column)
    return Table(source.name, _HEADER, text_column, rows, sheet.removesuffix("s"))


def post_rows(post: ElementTree.Element) -> Iterator[list[str | None]]:
    parts = post.findall("sentence")
    text = "".join(piece for part in parts for piece in part.itertext()) if parts else post.text
    yield [post.get("id"), text, post.get("emotion-type") or post.get("emotion-type1")]


def sentence_rows(post: ElementTree.Element) -> Iterator[list[str | None]]:
    for sentence in post.findall("sentence"):
        has_none = "N" in (sentence.get("emotion_tag"), sentence.get("opinionated"))
        yield [
            f"{post.get('id')}-{sentence.get('id')}",
            "".join(sentence.itertext()),
            "none" if has_none else sentence.get("emotion-1-type"),
        ]
