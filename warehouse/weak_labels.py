"""Labels that a text's emoticons give. views.sql keeps them out of dev and test."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from weibo_mood.warehouse.store import Connection, Transaction, Warehouse

_FEWEST_CHARACTERS = 4  # Of words, once the emoticons have gone.
_WANTED = "($datasets::VARCHAR[] IS NULL OR list_contains($datasets::VARCHAR[], dataset))"

# Train texts whose known emoticons all give one label. The clean text is read, as it has the
# author's own words without the repost chain.
_VERDICTS = """
    CREATE TEMP TABLE verdicts AS
    WITH marked AS MATERIALIZED (
        SELECT text_id, dataset, text, clean_text, emoticons(clean_text) AS marks
        FROM texts JOIN clean USING (text_id) WHERE split = 'train' AND marks <> []
    ),
    agreed AS (
        SELECT text_id, min(label) AS label
        FROM (SELECT text_id, unnest(marks) AS emoticon FROM marked) JOIN lexicon USING (emoticon)
        GROUP BY ALL HAVING count(label) = count(*) AND min(label) = max(label)
    )
    SELECT text_id, dataset, label, given, wording(clean_text) AS words
    FROM marked JOIN agreed USING (text_id) LEFT JOIN (
        SELECT text_id, label AS given FROM counted_labels
        WHERE label_set = $label_set AND trust(origin) > trust('emoticon')
    ) USING (text_id)
    -- One that only cleaning brings out, such as an HTML entity, could not be removed.
    WHERE len(emoticons(text)) >= len(marks) AND length(words) >= $fewest
"""

# One text for each wording, and none where its copies disagree.
_NEW_LABELS = f"""
    SELECT text_id, label, $label_set AS label_set, 'emoticon' AS origin, 'emoticons' AS source,
        now() AS labelled_at
    FROM (
        SELECT words, min(text_id) AS text_id, min(label) AS label FROM verdicts
        WHERE given IS NULL AND {_WANTED} GROUP BY ALL HAVING min(label) = max(label)
    )
    QUALIFY $per_class::BIGINT IS NULL
        OR row_number() OVER (PARTITION BY label ORDER BY digest(words)) <= $per_class
"""


@dataclass(frozen=True)
class Outcome:
    labels: Counter[str]
    left_out: Counter[str]  # Of those, the ones that training drops, by reason.
    # The same rule on the train texts that people have labelled.
    compared: int
    agreed: int


def replace_weak_labels(
    warehouse: Warehouse,
    label_set: str,
    datasets: Sequence[str] | None,
    lexicon: Mapping[str, str | None],
    per_class: int | None,
) -> Outcome:
    """`lexicon` gives each emoticon's label, or None if a text that has it must get no label."""
    scope = {"label_set": label_set, "datasets": datasets}
    with warehouse.transaction() as transaction:
        connection = transaction.connection
        _remove(transaction, label_set, datasets)
        labels = pa.array(lexicon.values(), pa.string())
        connection.register("lexicon", pa.table({"emoticon": list(lexicon), "label": labels}))
        connection.execute(_VERDICTS, {"label_set": label_set, "fewest": _FEWEST_CHARACTERS})
        transaction.append("labels", _NEW_LABELS, {**scope, "per_class": per_class})
        return _outcome(connection, scope)


def remove_weak_labels(
    warehouse: Warehouse, label_set: str | None, datasets: Sequence[str] | None
) -> int:
    """Those of every label set if none is named."""
    with warehouse.transaction() as transaction:
        return _remove(transaction, label_set, datasets)


def _remove(transaction: Transaction, label_set: str | None, datasets: Sequence[str] | None) -> int:
    return transaction.delete(
        "labels",
        "origin = 'emoticon' AND label_set = coalesce($label_set::VARCHAR, label_set) "
        f"AND text_id IN (SELECT text_id FROM stored.texts WHERE {_WANTED})",
        {"label_set": label_set, "datasets": datasets},
    )


def _outcome(connection: Connection, scope: Mapping[str, object]) -> Outcome:
    labels: Counter[str] = Counter()
    left_out: Counter[str] = Counter()
    for label, dropped, rows in connection.execute(
        f"""SELECT label, dropped, count(*) FROM examples
        WHERE label_set = $label_set AND origin = 'emoticon' AND {_WANTED} GROUP BY ALL""",
        scope,
    ).fetchall():
        labels[label] += rows
        if dropped:
            left_out[dropped] += rows
    [(compared, agreed)] = connection.execute(
        "SELECT count(given), count(*) FILTER (given = label) FROM verdicts"
    ).fetchall()
    return Outcome(labels, left_out, compared, agreed)
