"""Removes posts' and authors' texts from every file, and leaves tombstones that keep them out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from weibo_mood.errors import InputError, WeiboMoodError
from weibo_mood.warehouse.schemas import TABLES
from weibo_mood.warehouse.store import Connection, Warehouse
from weibo_mood.warehouse.texts import AUTHOR_HASH, HAS_WEIBO_ID, TOMBSTONE, is_marked
from weibo_mood.workspace import Workspace

# Many people write the same few words, so a shorter text without id or author may be anyone's.
_DISTINCTIVE_CHARACTERS = 12
_IS_COMMENT = "kind IN ('comment', 'reply')"


@dataclass(frozen=True)
class Forgotten:
    texts: int
    datasets: dict[str, int]
    labels: int
    predictions: int
    # Other people's texts: those under a removed one, and those with the same words as one.
    comments_kept: int
    copies_kept: int


def forget(
    workspace: Workspace,
    posts: Mapping[str, str] | None = None,
    authors: Sequence[str] = (),
    *,
    with_comments: bool = False,
    dry_run: bool = False,
) -> Forgotten:
    """`posts` maps each post's or comment's id to the link that a crawl would store for it.
    `authors` are user ids, or names where a file gave only those."""
    warehouse = Warehouse(workspace)
    manifest = warehouse.manifest()
    if not manifest.files:
        raise InputError(f"{workspace.home} has no warehouse, so nothing to forget. Check --home.")
    request = (manifest.salt, posts or {}, authors, with_comments)
    if dry_run:
        with warehouse.connect() as connection:
            _find(connection, *request)
            return _count(connection)
    with warehouse.transaction() as transaction:
        _find(transaction.connection, *request)
        forgotten = _count(transaction.connection)
        for table, schema in TABLES.items():
            if "text_id" in schema.names:
                transaction.delete(table, "text_id IN (SELECT text_id FROM doomed)")
        transaction.append(
            "tombstones",
            "SELECT digest, now() AS forgotten_at FROM marks "
            "ANTI JOIN stored.tombstones USING (digest) ORDER BY digest",
        )
    if stuck := warehouse.erase_old_files():
        raise WeiboMoodError(
            f"The texts are out of every table, but {stuck[0]} may still hold them and can't be "
            "deleted. Stop what is reading the warehouse, and run the same command again."
        )
    return forgotten


def _find(
    connection: Connection,
    salt: str,
    posts: Mapping[str, str],
    authors: Sequence[str],
    with_comments: bool,
) -> None:
    """Make the tables `marks`, of new tombstones, and `doomed`, of the texts that they name."""

    def mark(query: str, **parameters: object) -> None:
        connection.execute(
            f"INSERT OR IGNORE INTO marks SELECT DISTINCT {TOMBSTONE.format('mark')} "
            f"FROM ({query}) AS found(mark) WHERE mark IS NOT NULL",
            {"salt": salt, **parameters},
        )

    def gather() -> None:
        connection.execute(
            f"CREATE OR REPLACE TEMP TABLE doomed AS FROM stored.texts WHERE {is_marked('marks')}",
            {"salt": salt},
        )

    connection.execute("CREATE TEMP TABLE marks (digest UBIGINT PRIMARY KEY)")
    given = "unnest($given::VARCHAR[])"
    mark(f"SELECT 'id:' || {given}", given=list(posts))
    mark(f"SELECT 'author:' || {AUTHOR_HASH.format(given)}", given=list(authors))
    gather()
    if with_comments:
        mark(f"SELECT 'under:' || {given}", given=[*posts, *posts.values()])
        mark("SELECT 'under:' || link FROM doomed WHERE kind = 'post' AND source = 'crawl'")
        for _ in ("comments", "their replies"):
            mark(f"SELECT 'under:' || id FROM doomed WHERE {HAS_WEIBO_ID}")
            gather()
    # Another file may hold the same text without its author, or without its id.
    mark(f"SELECT 'id:' || id FROM doomed WHERE {HAS_WEIBO_ID}")
    mark("SELECT 'words:' || key || ':' || author FROM doomed")
    mark(
        "SELECT 'words:' || key || ':' FROM doomed WHERE length(text) >= $shortest",
        shortest=_DISTINCTIVE_CHARACTERS,
    )
    gather()


def _count(connection: Connection) -> Forgotten:
    datasets = dict(
        connection.execute("SELECT dataset, count(*) FROM doomed GROUP BY 1 ORDER BY 1").fetchall()
    )
    [counts] = connection.execute(
        f"""WITH kept AS NOT MATERIALIZED (FROM stored.texts ANTI JOIN doomed USING (text_id))
        SELECT
            (SELECT count(*) FROM stored.labels SEMI JOIN doomed USING (text_id)),
            (SELECT count(*) FROM stored.predictions SEMI JOIN doomed USING (text_id)),
            (SELECT count(*) FROM kept WHERE {_IS_COMMENT} AND parent IN (SELECT id FROM doomed)),
            (SELECT count(*) FROM kept SEMI JOIN doomed USING (key))"""
    ).fetchall()
    return Forgotten(sum(datasets.values()), datasets, *counts)
