"""Made-up rows in the shapes that Weibo's other crawlers write."""

import json
from datetime import date, datetime, time

import pytest
from ingest.samples import query, save, save_workbook

from weibo_mood.progress import log
from weibo_mood.stages.ingest.ids import from_bid
from weibo_mood.stages.ingest.importer import import_files
from weibo_mood.stages.ingest.times import TimeReader
from weibo_mood.weibo_ids import link_to

POST, BID, OTHER = "4929368064000546", "NcjZQgMIW", "4929368064000777"
WHEN, TEXT = "2023-07-30 17:20:00", "新开的面馆味道不错"
AS_POST = (POST, "post", None, TEXT, WHEN, 3, 2, 1, link_to(POST))
AS_REPOST = (POST, "post", OTHER, *AS_POST[3:])
AS_COMMENT = (OTHER, "comment", POST, TEXT, WHEN, 3, None, 1, AS_POST[-1])
COUNTS = {"attitudes_count": 3, "reposts_count": 2, "comments_count": 1}

EXPORTS = {
    "search.csv": (
        "id,bid,用户昵称,微博正文,话题,转发数,评论数,点赞数,发布时间,retweet_id\n"
        f"{POST},{BID},甲,{TEXT},,2,1,3,2023-07-30 17:20,\n",
        AS_POST,
    ),
    "search-after-excel.csv": (
        "id,bid,微博正文,转发数,评论数,点赞数,发布时间\n"
        f"4.92937E+15,{BID},{TEXT},2,1,3,2023/7/30 17:20",
        AS_POST,
    ),
    "only-bid.csv": (
        f"微博id,微博正文,发布位置,发布时间,点赞数,转发数,评论数\n{BID},{TEXT},无,{WHEN},3,2,1\n",
        AS_POST,
    ),
    "ragged.csv": (
        "id,正文,日期,点赞数,评论数,转发数,完整日期,源微博id,源微博正文,源微博点赞数\n"
        f"{POST}\t,{TEXT},2023-07-30,3,1,2,{WHEN},{OTHER}\t\n",
        AS_REPOST,
    ),
    "timeline.json": (
        {
            "user": {"id": "1"},
            "weibo": [
                {"id": int(POST), "text": TEXT, "created_at": WHEN, **COUNTS}
                | {"retweet": {"id": int(OTHER), "text": "别人的话"}}
            ],
        },
        AS_REPOST,
    ),
    "posts.jsonl": (
        {"_id": POST, "content": TEXT, "crawl_time": 1_700_000_000, "created_at": WHEN, **COUNTS}
        | {"url": f"https://weibo.com/1000000001/{BID}"},
        AS_POST,
    ),
    "comments.jsonl": (
        {"_id": int(OTHER), "content": TEXT, "created_at": WHEN, "like_counts": 3}
        | {"comment_user": {"_id": "1"}},
        (OTHER, "comment", None, TEXT, WHEN, 3, None, None, None),
    ),
    "wrong-epoch.json": (
        [
            {"comment_id": OTHER, "note_id": POST, "parent_comment_id": OTHER, "content": TEXT}
            | {"create_time": 1_690_737_600, "create_date_time": f"{WHEN}+08:00"}
            | {"comment_like_count": "3", "sub_comment_count": "1"}
        ],
        AS_COMMENT,
    ),
    "two-ids.csv": (
        f"id,weibo_id,text,created_at,like_count,回复数\n{OTHER},{POST},{TEXT},{WHEN},3,1\n",
        AS_COMMENT,
    ),
    "only-the-posts-id.csv": (
        f"微博id,评论内容,评论时间,点赞数,回复数\n{POST},{TEXT},{WHEN},3,1\n",
        ("row-1", *AS_COMMENT[1:]),
    ),
}


@pytest.fixture
def notes(monkeypatch):
    found = []
    monkeypatch.setattr(log, "warning", lambda _, note: found.append(note))
    return found


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_needs_no_options(tmp_path, workspace, notes, name):
    content, expected = EXPORTS[name]
    content = content if isinstance(content, str) else json.dumps(content)
    import_files(workspace, [save(tmp_path / name, content, "utf-8-sig")])
    assert notes == []
    assert query(
        workspace,
        "SELECT id, kind, parent, text, strftime(time, '%Y-%m-%d %H:%M:%S'), likes, reposts, "
        "comments, link FROM texts",
    ) == [expected]


def test_a_bid_is_its_number():
    assert [from_bid(bid) for bid in ("z0JH2lOMb", BID, "comment12", "123456789")] == [
        *("3501756485200075", POST, None, None)
    ]


def test_an_account_is_stored_only_as_a_hash(tmp_path, workspace):
    import_files(workspace, [save(tmp_path / "a.csv", "昵称,text\n小王,一\n小王,二\n小李,三\n")])
    assert query(workspace, "SELECT count(DISTINCT author) FROM texts") == [(2,)]
    assert "小王" not in str(query(workspace, "SELECT columns(*)::VARCHAR FROM texts"))


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-25 18:30", "2024-03-25T18:30:00", "2024-03-25T10:30:00Z", " 2024-3-25 18:30 "),
        *("2024-03-25 16:00:00 +0530", "2024/3/25 18:30", "2024.03.25 18:30:00", "24-3-25 18:30"),
        *("2024年3月25日 18:30", "2024年03月25日18时30分", "2024年3月25日 星期一 下午6:30"),
        *(
            "2024/3/25 6:30 PM",
            "25/03/2024 18:30",
            "3/25/24 18:30",
            "２０２４－０３－２５ １８：３０",
        ),
        *("Mon Mar 25 18:30:00 +0800 2024", "25 March 2024 18:30", "202403251830"),
        *(
            1_711_362_600,
            "1711362600000",
            45376.7708333,
            datetime.fromisoformat("2024-03-25 18:30"),
        ),
    ],
)
def test_spellings_of_one_time(cell):
    assert TimeReader(lambda: [("", cell)]).seconds(cell) == 1_711_362_600


@pytest.mark.parametrize(
    "cell",
    ["3月25日 18:30", "03-25 18:30", "March 2024", "昨天", "2024-13-01", "1970-01-01", 0, [1]],
)
def test_no_part_of_a_time_is_guessed(cell):
    assert TimeReader(list).seconds(cell) is None


def times_in(workspace):
    sql = "SELECT strftime(time, '%Y-%m-%d %H:%M') FROM texts ORDER BY text"
    return [time for (time,) in query(workspace, sql)]


def test_a_later_row_settles_day_and_month(tmp_path, workspace):
    import_files(workspace, [save(tmp_path / "a.csv", "text,date\na,03/04/2024\nb,13/04/2024\n")])
    assert times_in(workspace) == ["2024-04-03 00:00", "2024-04-13 00:00"]


def test_day_and_clock_in_two_columns(tmp_path, workspace):
    rows = [
        ("text", "日期", "时间"),
        ("a", date(2024, 3, 25), time(18, 30)),
        ("b", "2024/3/26", "9:05"),
    ]
    import_files(workspace, [save_workbook(tmp_path / "a.xlsx", data=rows)])
    assert times_in(workspace) == ["2024-03-25 18:30", "2024-03-26 09:05"]


def test_a_relative_time_comes_from_the_id_or_is_reported(tmp_path, workspace, notes):
    import_files(
        workspace, [save(tmp_path / "a.csv", f"id,text,time\n{POST},a,5分钟前\n7,b,刚刚\n")]
    )
    assert times_in(workspace) == ["2023-07-31 00:59", None]
    assert [note[:20] for note in notes] == ["a.csv, line 3: '刚刚' "]


def test_counts_as_weibo_shows_them(tmp_path, workspace, notes):
    cells = ["12", "1.2万", "100万+", "1,234", "１２", "0.3E+01", "赞", "", "很多", "1.000"]
    import_files(workspace, [save(tmp_path / "a.csv", [("text", "点赞数"), *enumerate(cells)])])
    likes = [count for (count,) in query(workspace, "SELECT likes FROM texts ORDER BY text")]
    assert likes == [12, 12_000, 1_000_000, 1234, 12, 3, 0, None, None, None]
    assert "line 10: '很多' is not a number of likes. 2 such rows" in notes[0]


def test_ids_that_a_workbook_has_rounded_are_reported(tmp_path, workspace, notes):
    rows = [("id", "text"), *((4_929_368_064_000_540 + 10 * n, "好") for n in range(5))]
    import_files(workspace, [save_workbook(tmp_path / "a.xlsx", data=rows)])
    assert query(workspace, "SELECT count(*), min(id), min(link) FROM texts") == [
        (5, "row-1", None)
    ]
    assert "row 2: '4929368064000540' and the ids below it all end in 0" in notes[0]
