"""The stored tables. docs/warehouse.md describes their columns; views.sql builds on them."""

import pyarrow as pa

FORMAT_VERSION = 1

TIME = pa.timestamp("us", tz="UTC")

# What a crawl or an import hands over. Only `id`, `dataset`, `kind` and `text` must be filled.
ARRIVING = pa.schema(
    [
        ("id", pa.string()),
        ("dataset", pa.string()),
        ("kind", pa.string()),
        ("parent", pa.string()),
        ("text", pa.string()),
        ("partial", pa.bool_()),
        ("time", TIME),
        ("topic", pa.string()),
        ("likes", pa.int64()),
        ("reposts", pa.int64()),
        ("comments", pa.int64()),
        ("link", pa.string()),
        ("author", pa.string()),
        ("author_name", pa.string()),
        ("published_split", pa.string()),
    ]
)

TABLES = {
    "texts": pa.schema(
        [
            ("text_id", pa.uint64()),
            *ARRIVING,
            ("key", pa.uint64()),
            ("source", pa.string()),
            ("arrived_at", TIME),
        ]
    ),
    "clean": pa.schema(
        [
            ("text_id", pa.uint64()),
            ("clean_text", pa.string()),
            ("digest", pa.uint64()),
            ("cut", pa.bool_()),
            ("dropped", pa.string()),
        ]
    ),
    "labels": pa.schema(
        [
            ("text_id", pa.uint64()),
            ("label_set", pa.string()),
            ("label", pa.string()),
            ("origin", pa.string()),
            ("source", pa.string()),
            ("labelled_at", TIME),
        ]
    ),
    "predictions": pa.schema(
        [
            ("text_id", pa.uint64()),
            ("model", pa.string()),
            ("mood", pa.string()),
            ("confidence", pa.float32()),
            ("probabilities", pa.map_(pa.string(), pa.float32())),
        ]
    ),
    "imports": pa.schema(
        [
            ("import_id", pa.string()),
            ("file", pa.string()),
            ("dataset", pa.string()),
            ("label_set", pa.string()),
            ("rows", pa.int64()),
            ("imported_at", TIME),
        ]
    ),
    # Files overlap, so undoing an import needs to know which other imports hold a text.
    "import_rows": pa.schema([("import_id", pa.string()), ("text_id", pa.uint64())]),
    # What `forget` removed, as salted digests of the marks that texts.py defines.
    "tombstones": pa.schema([("digest", pa.uint64()), ("forgotten_at", TIME)]),
    # Spans of time that a crawl searched. `problem` is empty where it got all there was.
    "windows": pa.schema(
        [
            ("dataset", pa.string()),
            ("since", TIME),
            ("until", TIME),
            ("problem", pa.string()),
            ("recorded_at", TIME),
        ]
    ),
}
