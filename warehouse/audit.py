"""What `check` counts in a data set. Copies are texts with one key, and labels are people's."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from weibo_mood.keys import text_key
from weibo_mood.warehouse.store import MEMORY_LIMIT, Connection, Warehouse, literal

_BLANK = text_key("")
_SHOWN_CHARACTERS = 40
_SAMPLED_END_CHARACTERS = 200
_FEWEST_HELD_OUT = 50


@dataclass(frozen=True)
class Conflict:
    text: str
    labels: list[str]
    rows: int


@dataclass(frozen=True)
class Overlap:
    """Rows of a dev or test split whose text is also in a split that a model meets earlier."""

    dataset: str
    split: str
    also_in_dataset: str
    also_in_split: str
    rows: int
    under_another_label: int


@dataclass(frozen=True)
class Sampled:
    text: str  # Of a long text, its two ends.
    emoticons: list[str]
    label: str


@contextmanager
def audit(warehouse: Warehouse, dataset: str, label_set: str | None) -> Iterator["Audit"]:
    with warehouse.connect() as connection:
        connection.execute(
            f"""SET memory_limit = {literal(MEMORY_LIMIT)}; SET preserve_insertion_order = false;
            CREATE TEMP VIEW known AS
            SELECT text_id, dataset, key, label, split::ENUM('train', 'dev', 'test') AS split
            FROM texts LEFT JOIN (
                SELECT text_id, label FROM counted_labels
                WHERE label_set = {literal(label_set or "")} AND trust(origin) >= trust('imported')
            ) USING (text_id);
            CREATE TEMP TABLE own AS
            SELECT * EXCLUDE (dataset) FROM known WHERE dataset = {literal(dataset)};
            CREATE TEMP TABLE copied AS FROM own SEMI JOIN (
                SELECT key FROM own WHERE key <> {_BLANK} GROUP BY ALL HAVING count(*) > 1
            ) USING (key)"""
        )
        yield Audit(connection, dataset)


@dataclass(frozen=True)
class Audit:
    connection: Connection
    dataset: str

    def counts(self) -> list[tuple[str, str | None, int]]:
        """Rows by split and label."""
        query = "SELECT split, label, count(*) FROM own GROUP BY ALL ORDER BY split, label"
        return self.connection.execute(query).fetchall()

    def blank(self) -> int:
        return self._number(f"SELECT count(*) FROM own WHERE key = {_BLANK}")

    def duplicates(self) -> int:
        """Rows that repeat another row of their split."""
        return self._number("SELECT count(*) - count(DISTINCT (key, split)) FROM copied")

    def conflicts(self, most: int) -> tuple[int, list[Conflict]]:
        """The number of texts with several labels, and those of them with the most rows."""
        self.connection.execute(
            """CREATE OR REPLACE TEMP TABLE conflicts AS
            SELECT key, min(text_id) AS text_id, count(label) AS copies FROM copied
            GROUP BY ALL HAVING min(label) <> max(label)"""
        )
        worst = self.connection.execute(
            f"""SELECT left(text, {_SHOWN_CHARACTERS}), list(DISTINCT label ORDER BY label), copies
            FROM (FROM conflicts ORDER BY copies DESC, key LIMIT ?) AS worst
            JOIN (SELECT text_id, text FROM stored.texts) USING (text_id) JOIN copied USING (key)
            WHERE label IS NOT NULL GROUP BY key, text, copies ORDER BY copies DESC, key""",
            [most],
        ).fetchall()
        return self._number("SELECT count(*) FROM conflicts"), [Conflict(*row) for row in worst]

    def overlaps(self) -> list[Overlap]:
        """Within the data set, then with other data sets' labelled rows; the largest first."""
        found = self.connection.execute(
            f"""WITH others AS MATERIALIZED (
                FROM known WHERE dataset <> $dataset AND label IS NOT NULL AND key <> {_BLANK}
            ),
            shared AS MATERIALIZED (
                SELECT $dataset AS dataset, key, split, label FROM own
                WHERE key IN (SELECT key FROM copied UNION ALL SELECT key FROM others)
                UNION ALL SELECT dataset, key, split, label FROM others SEMI JOIN own USING (key)
            ),
            earlier AS (
                SELECT dataset, key, split, min(label) AS lowest, max(label) AS highest
                FROM shared GROUP BY ALL
            )
            SELECT later.dataset, later.split, earlier.dataset, earlier.split, count(*) AS found,
                count(*) FILTER (label <> lowest OR label <> highest)
            FROM shared AS later JOIN earlier ON later.key = earlier.key
            WHERE later.split > earlier.split AND $dataset IN (later.dataset, earlier.dataset)
            GROUP BY 1, 2, 3, 4
            ORDER BY later.dataset <> earlier.dataset, found DESC, 1, 2, 3, 4""",
            {"dataset": self.dataset},
        ).fetchall()
        return [Overlap(*row) for row in found]

    def sample(self, most: int) -> tuple[list[Sampled], list[Sampled]]:
        """Distinct labelled texts to learn from, and others to judge on: the test split, or a
        third of the texts if either side would be too small. Each is in random order."""
        [(test, rest)] = self.connection.execute(
            "SELECT count(label) FILTER (split = 'test'), count(label) FILTER (split <> 'test') "
            "FROM own"
        ).fetchall()
        # A key's last digit has chosen the split, so the lots are drawn on the others.
        held_out = "split = 'test'" if min(test, rest) >= _FEWEST_HELD_OUT else "key // 10 % 3 = 0"
        end = _SAMPLED_END_CHARACTERS
        found = self.connection.execute(
            f"""WITH labelled AS NOT MATERIALIZED (
                SELECT text_id, key, label, {held_out} AS held_out FROM own WHERE label IS NOT NULL
            ),
            drawn AS (
                (FROM labelled WHERE held_out ORDER BY key, text_id LIMIT $most)
                UNION ALL (FROM labelled WHERE NOT held_out ORDER BY key, text_id LIMIT $most)
            )
            SELECT held_out,
                if(length(text) > {2 * end}, left(text, {end}) || ' ' || right(text, {end}), text),
                emoticons(text), label
            FROM (SELECT DISTINCT ON (key) * FROM drawn ORDER BY held_out DESC, text_id)
            JOIN (SELECT text_id, text FROM stored.texts) USING (text_id) ORDER BY key""",
            {"most": most},
        ).fetchall()
        sides: tuple[list[Sampled], list[Sampled]] = [], []
        for is_held_out, *row in found:
            sides[is_held_out].append(Sampled(*row))
        return sides

    def _number(self, query: str) -> int:
        [(number,)] = self.connection.execute(query).fetchall()
        return number
