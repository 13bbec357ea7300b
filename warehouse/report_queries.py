"""The queries behind a report. Its page prints them, and `weibo-mood sql` runs them as printed.

Times come back without a zone, as Asia/Shanghai clock times, and go in the same way.
"""

from dataclasses import dataclass
from datetime import datetime
from textwrap import dedent, indent
from typing import Any

import pyarrow as pa

from weibo_mood.warehouse.store import Connection, literal

# Many people write 加油 or 哈哈哈 on their own, so only a longer text is taken for a copy.
SHORTEST_COPY = 10
FLOOD_COPIES = 3
_MOST_TOPICS_IN_A_FILE = 12

Row = dict[str, Any]

TOTALS = """
    SELECT count(*) AS stored, count(mood) AS readable,
        (SELECT count(*) FROM counted) AS counted,
        (SELECT count(time) FROM counted) AS timed,
        min(time) AS first, max(time) AS last
    FROM selected"""

FLOODS = f"""
    SELECT text_id, copies, count(*) OVER () AS floods, (sum(copies) OVER ())::BIGINT AS flooded
    FROM counted WHERE copies >= {FLOOD_COPIES} ORDER BY copies DESC, text_id LIMIT 5"""

COMMONEST_SHORT_TEXT = f"""
    SELECT min(text_id) AS text_id, count(*) AS copies
    FROM counted WHERE characters < {SHORTEST_COPY}
    GROUP BY digest ORDER BY copies DESC, text_id LIMIT 1"""

MOST_LIKED = """
    SELECT mood, text_id
    FROM (
        SELECT mood, max(likes) AS likes, arg_max(text_id, (likes, text_id)) AS text_id
        FROM selected WHERE likes > 0 AND mood IS NOT NULL GROUP BY mood, digest
    )
    QUALIFY row_number() OVER (PARTITION BY mood ORDER BY likes DESC, text_id) <= 2
    ORDER BY mood, likes DESC, text_id"""

# A few very old posts, such as pinned ones, must not squeeze the rest into one bar. Nor may
# the years 1, 1970 and 9999, which stand for "unknown".
TIME_RANGE = """
    WITH bulk AS (
        SELECT quantile_disc(time, [0.05, 0.95]) AS q,
            3 * greatest(q[2] - q[1], INTERVAL 2 DAY) AS reach
        FROM counted WHERE year(time) BETWEEN 1971 AND 2099
    )
    SELECT min(time) AS first, max(time) AS last, bool_and(time = time::DATE) AS dates_only,
        any_value(q[1] - reach) AS earliest, any_value(q[2] + reach) AS latest
    FROM counted, bulk WHERE time BETWEEN q[1] - reach AND q[2] + reach"""


@dataclass(frozen=True)
class Selection:
    """What a report covers. `until` is not included."""

    model: str
    label_set: str
    datasets: list[str]
    since: datetime | None = None
    until: datetime | None = None


class ReportQueries:
    """`selected` has the chosen texts, `counted` the readable ones with copies taken once, and
    `judged` those with the label that a person or an import gave, if any."""

    def __init__(self, connection: Connection, selection: Selection, labels: list[str]) -> None:
        self._connection = connection
        self._datasets = f"dataset IN ({_listed(selection.datasets)})"
        self._definitions = {
            "selected": self._selected(selection),
            "counted": f"""
                SELECT selected.*, copies
                FROM selected JOIN (
                    SELECT first(text_id ORDER BY time NULLS LAST, text_id) AS text_id,
                        count(*) AS copies
                    FROM selected WHERE mood IS NOT NULL
                    GROUP BY topic, if(characters >= {SHORTEST_COPY}, digest, text_id)
                ) USING (text_id)""",
            "judged": f"""
                SELECT * FROM counted LEFT JOIN (
                    SELECT dataset, key, bool_or(split = 'test') AS held_out,
                        arg_max(label, (trust(origin), labelled_at, text_id)) AS label
                    FROM counted_labels JOIN texts USING (text_id)
                    WHERE label_set = {literal(selection.label_set)}
                        AND label IN ({_listed(labels)}) AND origin IN ('person', 'imported')
                    GROUP BY dataset, key
                ) USING (dataset, key)""",
        }
        for name, definition in self._definitions.items():
            connection.execute(f"CREATE TEMP TABLE {name} AS {definition}")

    def rows(self, query: str) -> list[Row]:
        return self.table(query).to_pylist()

    def table(self, query: str) -> pa.Table:
        return self._connection.sql(query).to_arrow_table()

    def standalone(self, query: str) -> str:
        """The query with the definitions that it needs, to run on its own."""
        needed = 3 if "judged" in query else 2 if "counted" in query else 1
        parts = [
            f"{name} AS (\n{indent(dedent(definition).strip(), '    ')}\n)"
            for name, definition in list(self._definitions.items())[:needed]
        ]
        return "WITH " + ",\n".join(parts) + "\n" + dedent(query).strip()

    def windows(self) -> list[Row]:
        return self.rows(f"""
            SELECT dataset, since::TIMESTAMP AS since, until::TIMESTAMP AS until, problem
            FROM stored.windows WHERE {self._datasets} AND since < until
            ORDER BY recorded_at, problem IS NULL""")

    def stored_span(self) -> tuple[datetime, datetime] | tuple[None, None]:
        """The data sets' first and last times, whatever dates were asked for."""
        [span] = self.rows(f"""
            SELECT min(time)::TIMESTAMP AS first, max(time)::TIMESTAMP AS last
            FROM stored.texts WHERE {self._datasets}""")
        return span["first"], span["last"]

    def posts(self, text_ids: list[int]) -> list[Row]:
        self._connection.register("wanted", pa.table({"text_id": pa.array(text_ids, pa.uint64())}))
        return self.rows("""
            SELECT text_id, id, s.topic, text, link, s.time, s.likes, mood, confidence
            FROM stored.texts JOIN (FROM selected SEMI JOIN wanted USING (text_id)) s
            USING (text_id)""")

    def _selected(self, selection: Selection) -> str:
        conditions = [self._datasets, f"model = {literal(selection.model)}"]
        if selection.since:
            conditions.append(f"time >= TIMESTAMPTZ '{selection.since}'")
        if selection.until:
            conditions.append(f"time < TIMESTAMPTZ '{selection.until}'")
        return f"""
            SELECT text_id, dataset, {self._topic(selection)} AS topic, time::TIMESTAMP AS time,
                likes, key, digest, length(clean_text) AS characters, mood, confidence
            FROM texts JOIN predictions USING (text_id) LEFT JOIN clean USING (text_id)
            WHERE {" AND ".join(conditions)}"""

    def _topic(self, selection: Selection) -> str:
        """A topic is a data set, unless a lone data set's own column divides it into a few."""
        if len(selection.datasets) > 1:
            return "dataset"
        [found] = self.rows(
            f"SELECT count(DISTINCT topic) AS topics, count(topic) = count(*) AS filled "
            f"FROM stored.texts WHERE {self._datasets}"
        )
        divided = found["filled"] and 1 < found["topics"] <= _MOST_TOPICS_IN_A_FILE
        return "topic" if divided else "dataset"


def stored_datasets(connection: Connection) -> list[str]:
    found = connection.execute("SELECT DISTINCT dataset FROM stored.texts ORDER BY ALL")
    return [name for (name,) in found.fetchall()]


MOOD_COUNTS = """
    SELECT topic, mood, label, count(*) AS texts FROM judged GROUP BY ALL ORDER BY ALL"""

_TRAITS = "topic, key, mood, label, confidence, epoch(time) AS time, likes"

HELD_OUT = f"""
    SELECT {_TRAITS} FROM judged WHERE held_out
    QUALIFY row_number() OVER (PARTITION BY topic, key ORDER BY text_id) = 1"""

# What the held-out rows are compared with, to see whether they look randomly drawn.
UNLABELLED_SAMPLE = f"""
    SELECT DISTINCT ON (topic, key) {_TRAITS}
    FROM (
        FROM judged WHERE label IS NULL AND topic IN (SELECT topic FROM judged WHERE held_out)
        QUALIFY row_number() OVER (PARTITION BY topic ORDER BY hash(text_id)) <= 10000
    )
    ORDER BY text_id"""


def mood_over_time(unit: str, first: datetime, last: datetime) -> str:
    return f"""
    SELECT date_trunc('{unit}', time)::TIMESTAMP AS start, topic, mood, count(*) AS texts
    FROM counted WHERE time BETWEEN '{first}' AND '{last}'
    GROUP BY ALL ORDER BY ALL"""


def mood_sample(size: int) -> str:
    """An even sample of each mood, for its words and typical posts."""
    return f"""
    SELECT 'mood ' || mood AS part, text_id, time, confidence, likes FROM counted
    QUALIFY row_number() OVER (PARTITION BY mood ORDER BY hash(text_id)) <= {size}"""


def turn_sample(
    name: str, unit: str, mood: str, times: tuple[datetime, datetime, datetime], size: int
) -> str:
    """The texts nearest to a turning point: of any mood before it, of the rising mood after."""
    before, turn, after = times
    return f"""
    (SELECT '{name} before' AS part, text_id, time, confidence, likes FROM counted
    WHERE time >= '{before}' AND time < '{turn}'
    ORDER BY date_trunc('{unit}', time) DESC, hash(text_id) LIMIT {size})
    UNION ALL
    (SELECT '{name} after', text_id, time, confidence, likes FROM counted
    WHERE time >= '{turn}' AND time < '{after}' AND mood = {literal(mood)}
    ORDER BY date_trunc('{unit}', time), hash(text_id) LIMIT {size})"""


def with_clean_text(*samples: str) -> str:
    together = "\n    UNION ALL".join(f"\n    ({indent(s, '    ').strip()})" for s in samples)
    return f"""
    SELECT part, text_id, time, confidence, likes, left(clean_text, 200) AS text
    FROM clean JOIN ({together}
    ) USING (text_id) ORDER BY part, text_id"""


def _listed(values: list[str]) -> str:
    return ", ".join(map(literal, values))
