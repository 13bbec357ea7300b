import json
import os
import subprocess
import sys

from ingest.samples import TABLE, query, save


def test_import_and_undo(cli, tmp_path, workspace):
    path = str(save(tmp_path / "评论.csv", TABLE))
    [result] = cli("import", path, "--split", "test", "--json").json
    assert (result["dataset"], result["split"], result["added"]) == ("评论", "test", 4)
    assert cli("import", path, "--split", "test").out == (
        "评论.csv: 4 rows, already imported into 评论 (test), 4 labelled in 评论 "
        f"[{result['import_id']}]\n"
    )
    assert "removed 4 texts and 4 labels" in cli("import", "--undo").out
    assert query(workspace, "FROM texts") == []


def test_bad_usage_exits_2_and_creates_nothing(cli, workspace):
    for arguments in ([], ["missing.csv"], ["--undo"], ["--undo", "--dataset", "a"]):
        result = cli("import", *arguments)
        assert (result.status, result.out, result.err[:6]) == (2, "", "Error:")
    assert not workspace.home.exists()


def test_chinese_names_under_an_ascii_locale(tmp_path):
    path = save(tmp_path / "数据 [1]" / "train.csv", "留言,心情\n今天真开心,高兴\n", "gb18030")
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    arguments = ["import", path, "--text-column", "留言", "--home", tmp_path / "home", "--json"]
    output = subprocess.check_output(
        [sys.executable, "-m", "weibo_mood", *arguments], env=os.environ | ascii_locale
    )
    [result] = json.loads(output)
    assert (result["dataset"], result["label_set"], result["labelled"]) == ("数据 [1]", "数据-1", 1)


def test_a_scored_workbook_comes_back_as_a_models_labels(cli, tmp_path, workspace, baseline_folder):
    source = save(tmp_path / "a.csv", "id,内容\n1,今天真开心\n2,\n3,http://t.cn/x\n", "gb18030")
    out = tmp_path / "moods.xlsx"
    assert cli("predict", "--file", source, "--out", out, "--model", baseline_folder).status == 0
    [result] = cli("import", out, "--json").json
    assert (result["rows"], result["labelled"]) == (3, 1)
    assert query(workspace, "SELECT origin FROM labels") == [("model",)]
