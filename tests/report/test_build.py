import csv
import html
import re
from collections import Counter
from datetime import UTC, date, datetime, timedelta

import pytest
from PIL import Image
from report import filling, story
from samples import write_csv

from weibo_mood.errors import InputError
from weibo_mood.stages.report.build import write_report
from weibo_mood.warehouse.store import Warehouse


def table(result, name):
    [path] = [path for path in result.figures if path.name == name]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def page_of(result):
    return result.path.read_text("utf-8")


def shares_of(result):
    return {row["mood"]: row["share"] for row in result.shares}


def test_the_story_is_found_with_its_days_and_words(metro_report):
    breakdown, apology = metro_report.turning_points
    assert (breakdown["start"], breakdown["mood"]) == ("2025-03-11 00:00:00", "angry")
    assert (apology["start"], apology["mood"]) == ("2025-03-15 00:00:00", "happy")
    assert {"停运", "故障"} <= set(breakdown["words"].split()[:4])
    assert "补偿" in apology["words"].split()[:3]
    first_turn = re.search('id="turns".*?</article>', page_of(metro_report), re.S)[0]
    assert re.findall(r"<span>(\d+) Mar", first_turn) == ["11"] * 3
    told = " ".join(metro_report.findings)
    for part in ("is “angry”", "(11 Mar 2025)", "400 copies", "for 24 h", "are corrected"):
        assert part in told


def test_a_steady_topic_has_no_turning_point(metro, scorer):
    result = write_report(metro, scorer, datasets=["共享单车"], language="en")
    assert result.turning_points == []
    assert "The mix of moods shows no clear turning point." in result.findings
    assert "Not corrected" in page_of(result)


def test_topics_are_compared_on_one_basis(topics_report):
    assert any("各话题在“愤怒”上差别最大：“地铁新线”" in f for f in topics_report.findings)
    assert not any(row["corrected"] for row in topics_report.shares)
    own_turns = re.search('id="topic-turns".*?</dl>', page_of(topics_report), re.S)[0]
    assert re.search("地铁新线.*3月11日.*3月15日.*共享单车.*未发现转折", own_turns, re.S)


def test_every_printed_query_runs_and_gives_its_figure(metro, metro_report):
    queries = [
        html.unescape(q) for q in re.findall("<pre>(.*?)</pre>", page_of(metro_report), re.S)
    ]
    with Warehouse(metro).connect() as connection:
        results = [connection.sql(query).to_arrow_table().to_pylist() for query in queries]
    assert len(results) >= 7 and all(results)
    by_mood = Counter()
    for row in results[0]:
        by_mood[row["mood"]] += row["texts"]
    assert by_mood == {row["mood"]: row["model_count"] for row in metro_report.shares}
    [over_time] = [rows for rows in results if "start" in rows[0]]
    drawn = [row for row in table(metro_report, "timeline.csv") if row["texts"] != "0"]
    assert [(str(row["start"]), row["mood"], str(row["texts"])) for row in over_time] == [
        (row["start"], row["mood"], row["texts"]) for row in drawn
    ]


def test_figures_are_saved_with_their_numbers(metro_report):
    assert {path.name for path in metro_report.figures} == {
        *(f"{name}.{kind}" for name in ("shares", "timeline") for kind in ("png", "svg", "csv")),
        *("words.csv", "turns.csv"),
    }
    folder = metro_report.figures[0].parent
    with Image.open(folder / "shares.png") as picture:
        assert (0xD5, 0x5E, 0) in {rgb for _, rgb in picture.convert("RGB").getcolors(1 << 24)}
    drawing = (folder / "timeline.svg").read_text("utf-8")
    assert "<text" not in drawing and set(re.findall('<path id="(\\w+)-', drawing)) == {
        "NotoSansCJKsc"
    }
    missing = {r["start"] for r in table(metro_report, "timeline.csv") if r["incomplete"] == "true"}
    assert missing == {"2025-03-07 00:00:00"}


def test_long_copies_count_once_and_short_ones_each(workspace, scorer):
    copies = [f"{story.FLOOD} http://t.cn/x{number}" for number in range(50)]
    filling.store(workspace, [*copies, *["好开心"] * 30, "", "http://t.cn/only"])
    result = write_report(workspace, scorer, language="en")
    assert result.texts == 31
    assert "82 in all: 2 with nothing to read, 49 repeated, 31 counted" in page_of(result)
    assert any("“好开心” occurs 30 times" in finding for finding in result.findings)


def test_days_are_beijing_days_and_until_includes_its_own(workspace, scorer):
    midnight = datetime(2025, 3, 1, 16, tzinfo=UTC)
    times = [midnight + timedelta(minutes=minutes) for minutes in (-1, 0, 1439, 1440)]
    filling.store(workspace, [{"text": "好开心", "time": time} for time in [*times, None]])
    day = date(2025, 3, 2)
    assert write_report(workspace, scorer, since=day, until=day).texts == 2
    assert write_report(workspace, scorer, until=midnight).texts == 1
    with pytest.raises(InputError, match="run from 2025-03-01 to 2025-03-03"):
        write_report(workspace, scorer, since=date(2026, 1, 1))


@pytest.mark.parametrize(
    ("step", "second_start"),
    [
        (timedelta(minutes=50), "2025-03-03 01:00:00"),
        (timedelta(days=1), "2025-03-04 00:00:00"),
        (timedelta(days=20), "2025-03-10 00:00:00"),
        (timedelta(days=100), "2025-04-01 00:00:00"),
    ],
)
def test_the_unit_suits_the_span_and_ignores_a_stray_post(
    workspace, scorer, tmp_path, step, second_start
):
    times = [story.FIRST_DAY + number * step for number in range(40)]
    stray = story.FIRST_DAY - 400 * step - timedelta(days=30)
    filling.store(workspace, [{"text": "好开心", "time": time} for time in [stray, *times]])
    result = write_report(workspace, scorer, language="en", figures=tmp_path / "figures")
    rows = table(result, "timeline.csv")
    assert sorted({row["start"] for row in rows})[1] == second_start
    assert sum(int(row["texts"]) for row in rows) == 40
    assert "Not drawn: 1 text with" in page_of(result)


@pytest.mark.parametrize("year", [1, 1970, 9999])
def test_placeholder_dates_are_not_drawn(workspace, scorer, year):
    times = [datetime(year, 1, 1, tzinfo=UTC)] * 10 + [row["time"] for row in story.posts()[:20]]
    filling.store(workspace, [{"text": "好开心", "time": time} for time in times])
    assert "Not drawn: 10 texts" in page_of(write_report(workspace, scorer, language="en"))


@pytest.mark.parametrize(
    ("given", "corrected"),
    [
        ({}, True),
        ({"origin": "emoticon"}, False),
        ({"label_set": "another"}, False),
        ({"where": "split = 'dev'"}, False),
    ],
)
def test_only_trusted_test_labels_of_the_models_set_correct(workspace, scorer, given, corrected):
    # People read as fear what the model calls anger.
    rows = [row | {"mood": row["mood"].replace("angry", "fear")} for row in story.posts()]
    filling.store(workspace, rows)
    filling.label(workspace, rows, **{"where": "split = 'test'"} | given)
    result = write_report(workspace, scorer)
    assert result.shares[0]["corrected"] == corrected
    assert (shares_of(result)["angry"] < 0.02) == corrected


def test_rows_that_the_model_learnt_from_correct_nothing(workspace, train):
    rows = story.posts()
    filling.store(workspace, rows)
    filling.label(workspace, rows, where="split = 'test'")
    result = write_report(workspace, train([(row["text"], row["mood"]) for row in rows]))
    assert not result.shares[0]["corrected"]


def test_a_file_is_reported_on_with_its_labels_and_topics_but_not_stored(
    workspace, scorer, tmp_path
):
    rows = [("太开心了", "sad", "地铁"), ("气死我了", "angry", "单车"), ("好难过", "sad", "单车")]
    file = write_csv(tmp_path / "comments.csv", rows, ("text", "label", "keyword"))
    result = write_report(workspace, scorer, file=file)
    assert shares_of(result)["sad"] == pytest.approx(2 / 3)
    assert "<h1>单车、地铁</h1>" in page_of(result)
    assert [path.name for path in workspace.home.iterdir()] == ["reports"]
    assert write_report(workspace, scorer, file=file).path != result.path


def test_what_cannot_work_is_refused_before_the_work(workspace, scorer, tmp_path):
    def refusal(**options):
        with pytest.raises(InputError) as raised:
            write_report(workspace, scorer, **options)
        return str(raised.value)

    assert "no texts to report on" in refusal()
    filling.store(workspace, ["http://t.cn/only"])
    file = write_csv(tmp_path / "words.csv", [("太开心了", "happy")])
    assert "The data sets are: topic" in refusal(datasets=["topik"])
    assert "Swap them" in refusal(since=date(2025, 3, 2), until=date(2025, 3, 1))
    assert "one HTML file" in refusal(file=file, out=file)
    assert "is the input" in refusal(file=file, figures=tmp_path)
    assert "can't be written" in refusal(out=file / "report.html")
    assert "Choose zh or en" in refusal(language="fr")
    assert "predictions" not in Warehouse(workspace).manifest().files
    assert "anything to read" in refusal()
