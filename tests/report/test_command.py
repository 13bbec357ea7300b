from pathlib import Path

from report import filling, story
from samples import write_csv


def test_it_scores_what_is_new_and_keeps_to_the_dates(cli, workspace, scorer):
    rows = story.posts(scale=0.2)
    filling.store(workspace, rows[:20])
    assert cli("report", "--model", scorer.folder, "--json").json["texts"] == 20
    filling.store(workspace, rows)
    dates = "--since", "2025-03-11", "--until", "2025年3月12日"
    result = cli("report", "--model", scorer.folder, "--json", *dates).json
    assert result["texts"] == len({row["text"] for row in rows if row["time"].day in (11, 12)})
    assert Path(result["path"]).parent == workspace.reports


def test_a_file_with_a_users_dictionary(cli, workspace, scorer, tmp_path):
    rows = [(row["text"],) for row in story.posts(scale=0.4)]
    file = write_csv(tmp_path / "地铁.csv", rows, ["留言内容"])
    (tmp_path / "own.txt").write_text("必须投诉\n", encoding="utf-8")
    (tmp_path / "stop.txt").write_text("忍无可忍\n", encoding="utf-8")
    outcome = cli(
        *("report", "--file", file, "--text-column", "留言内容", "--model", scorer.folder),
        *("--user-dict", tmp_path / "own.txt", "--stop-words", tmp_path / "stop.txt"),
        *("--language", "en", "--out", tmp_path / "new" / "page.html"),
    )
    assert outcome.status == 0, outcome.err
    assert "“angry”" in outcome.out and "page.html" in outcome.out
    page = (tmp_path / "new" / "page.html").read_text("utf-8")
    assert ">必须投诉</li>" in page and ">忍无可忍</li>" not in page
    plain = cli("report", "--file", file, "--model", scorer.folder, "--json").json["path"]
    page = Path(plain).read_text("utf-8")
    assert ">必须投诉</li>" not in page and ">忍无可忍</li>" in page
    assert not workspace.warehouse.exists()


def test_bad_options_name_their_remedy(cli):
    for options, remedy in (
        (("--since", "last week"), "Write 2026-05-01"),
        (("--file", "a.csv", "--dataset", "a"), "Leave out --dataset"),
        (("--text-column", "a"), "Name it with --file"),
    ):
        outcome = cli("report", *options)
        assert (outcome.status, remedy in outcome.err) == (2, True)
