import pyarrow.parquet as pq
import pytest
from labels.helpers import crawl, query
from samples import write_csv

from weibo_mood.stages.backlog import clean_backlog, score_backlog
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.text_settings import TextSettings
from weibo_mood.warehouse import labelling
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.weibo_ids import bid_of, link_to

AUTHOR, SECRET = "1234567890", "我家住在幸福路八号，欢迎大家来玩"
POST = {"id": "5000000000000011", "text": SECRET, "author": AUTHOR, "author_name": "小王"}
POST["link"] = link_to(POST["id"])
SHORT = {"id": "5000000000000012", "text": "哈哈", "author": AUTHOR}
OTHERS = {"id": "5000000000000013", "text": "哈哈", "author": "77"}
UNDER = {"link": POST["link"], "author": "77"}
COMMENT = {"id": "5000000000000014", "kind": "comment", "parent": POST["id"], "text": "好", **UNDER}
REPLY = {"id": "5000000000000015", "kind": "reply", "parent": COMMENT["id"], "text": "对", **UNDER}
RECORDS = [POST, SHORT, OTHERS, COMMENT, REPLY]


def stored(workspace):
    return {id for (id,) in query(workspace, "SELECT id FROM texts")}


def ids_of(*records):
    return {record["id"] for record in records}


def contents(workspace):
    """Every file, listed in the manifest or not. Parquet is unpacked, or it would hide a text."""
    return "".join(
        str(pq.read_table(path).to_pydict())
        if (raw := path.read_bytes()).startswith(b"PAR1")
        else raw.decode()
        for path in workspace.warehouse.rglob("*")
        if path.is_file()
    )


@pytest.fixture
def filled(workspace):
    crawl(workspace, *RECORDS)


def test_no_file_keeps_a_trace(cli, workspace, baseline_folder):
    warehouse = Warehouse(workspace)
    crawl(workspace, POST, {**POST, "dataset": "second"})
    for number in range(17):  # Enough to merge files, whose originals then linger.
        crawl(workspace, {"id": str(number), "text": f"第{number}条"})
    for settings in (TextSettings(max_tokens=64), TextSettings()):
        clean_backlog(warehouse, settings)
    score_backlog(warehouse, Scorer(baseline_folder))
    text_ids = [id for (id,) in query(workspace, "SELECT text_id FROM texts WHERE text=?", SECRET)]
    labelling.add_labels(warehouse, "moods", dict.fromkeys(text_ids, "sad"), "new", "a")
    labelling.add_labels(warehouse, "moods", dict.fromkeys(text_ids, "happy"), "new", "b")
    labelling.take_back(warehouse, "new", "b")
    (workspace.warehouse / "texts" / ".killed.tmp").write_text(SECRET, encoding="utf-8")
    [(hashed,)] = query(workspace, "SELECT DISTINCT author FROM texts WHERE text = ?", SECRET)
    traces = ["幸福路", POST["id"], bid_of(POST["id"]), hashed, "小王", *map(str, text_ids)]
    assert all(trace in contents(workspace) for trace in traces)

    outcome = cli("forget", f"https://weibo.com/{AUTHOR}/{bid_of(POST['id'])}", "--json")

    assert outcome.json["datasets"] == {"second": 1, "topic": 1}
    assert (outcome.json["labels"], outcome.json["predictions"]) == (2, 2)
    assert [trace for trace in traces if trace in contents(workspace)] == []
    assert len(stored(workspace)) == len(query(workspace, "FROM predictions")) == 17
    assert "MLflow" in outcome.err


def test_an_author_goes_and_stays_out_while_others_stay(cli, workspace, filled):
    done = cli("forget", "--author", f"https://weibo.com/u/{AUTHOR}", "--json").json
    assert (done["texts"], done["comments_kept"], done["copies_kept"]) == (2, 1, 1)
    later = {"id": "5000000000000021", "text": "新的一条", "author": AUTHOR}
    assert crawl(workspace, *RECORDS, later, {**SHORT, "author": None, "dataset": "b"}) == 0
    assert stored(workspace) == ids_of(OTHERS, COMMENT, REPLY)
    assert AUTHOR not in contents(workspace)


def test_comments_go_only_when_asked_even_later(cli, workspace, filled):
    assert "comments kept: 1" in cli("forget", POST["id"]).out
    assert stored(workspace) == ids_of(SHORT, OTHERS, COMMENT, REPLY)
    cli("forget", POST["id"], "--with-comments")
    new_reply = {**REPLY, "id": "5000000000000031", "parent": "5000000000000032"}
    assert crawl(workspace, *RECORDS, new_reply) == 0
    assert stored(workspace) == ids_of(SHORT, OTHERS)


def test_a_comment_takes_no_other_comment_of_its_post_with_it(cli, workspace, filled):
    sibling = {**COMMENT, "id": "5000000000000041", "text": "别的"}
    crawl(workspace, sibling)
    cli("forget", COMMENT["id"], "--with-comments")
    assert stored(workspace) == ids_of(POST, SHORT, OTHERS, sibling)


def test_copies_without_an_id_go_if_they_are_distinctive(cli, workspace, filled, tmp_path):
    rows = [(SECRET, "happy"), ("哈哈", "happy"), ("别人的话", "sad")]
    cli("import", write_csv(tmp_path / "before.csv", rows))
    cli("forget", "--author", AUTHOR)
    assert cli("import", write_csv(tmp_path / "after.csv", rows)).status == 0
    kept = query(workspace, "SELECT DISTINCT dataset, text FROM examples")
    assert set(kept) == {(name, text) for name in ("before", "after") for text, _ in rows[1:]}
    assert "幸福路" not in contents(workspace)
    assert len(query(workspace, "FROM stored.labels")) == len(kept)


def test_files_bring_back_neither_id_nor_author_nor_name(cli, workspace, filled, tmp_path):
    cli("forget", OTHERS["id"], "--author", AUTHOR, "--author-name", "@小李")
    rows = [
        (OTHERS["id"], "改过的话", "8"),
        ("", "一", AUTHOR),
        ("", "二", "小李"),
        ("", "三", "9"),
    ]
    cli("import", write_csv(tmp_path / "later.csv", rows, ("id", "text", "作者")))
    assert query(workspace, "SELECT text FROM texts WHERE dataset = 'later'") == [("三",)]


def test_a_post_can_be_forgotten_before_it_arrives(cli, workspace):
    crawl(workspace, OTHERS)
    assert "none is stored" in cli("forget", POST["id"]).out
    cli("forget", POST["id"])
    assert crawl(workspace, POST) == 0
    assert len(query(workspace, "FROM stored.tombstones")) == 1


def test_a_dry_run_counts_and_changes_nothing(cli, workspace, filled):
    before = contents(workspace)
    assert cli("forget", "--author", AUTHOR, "--dry-run", "--json").json["texts"] == 2
    assert contents(workspace) == before


@pytest.mark.parametrize("arguments", [[], [POST["id"], AUTHOR], ["--author", "小王"]])
def test_a_bad_request_removes_nothing(cli, workspace, filled, arguments):
    assert cli("forget", *arguments).status == 2
    assert stored(workspace) == ids_of(*RECORDS)


def test_a_wrong_home_is_not_taken_for_success(cli, workspace):
    outcome = cli("forget", POST["id"])
    assert (outcome.status, workspace.home.exists()) == (2, False)
