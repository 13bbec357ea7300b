"""Made-up rows, and ways to save and read them."""

import csv
import io

import openpyxl

from weibo_mood.stages.ingest.options import ReadOptions
from weibo_mood.stages.ingest.reader import read_table
from weibo_mood.warehouse.store import Warehouse

ROWS = [
    ("等了一下午，快递还是没到", "angry"),
    ('他说"明天见"，然后\n就没有然后了', "sad"),
    ("  周末去爬山,风景真好😀", "happy"),
    ("图书馆\t周一闭馆；请相互转告", "neutral"),
]
TEXTS = [text for text, _ in ROWS]
LABELS = [label for _, label in ROWS]
TABLE = [("text", "label"), *ROWS]


def as_csv(rows, **dialect):
    written = io.StringIO()
    csv.writer(written, **dialect).writerows(rows)
    return written.getvalue()


def save(path, content, encoding="utf-8"):
    """`content` is bytes, text, or rows for a CSV."""
    if not isinstance(content, bytes | str):
        content = as_csv(content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def save_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


def texts_of(path, **options):
    table = read_table(path, ReadOptions(**options))
    return [text for batch in table.batches() for text in batch.texts]


def query(workspace, sql):
    with Warehouse(workspace).connect() as connection:
        return connection.execute(sql).fetchall()
