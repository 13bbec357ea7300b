import csv
import gzip
import json
import re
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from typer.testing import CliRunner

from weibo_mood.cli.datasets import app
from weibo_mood.errors import InputError, WeiboMoodError
from weibo_mood.stages.ingest import public_sets
from weibo_mood.stages.ingest.label_sets import WELL_KNOWN
from weibo_mood.stages.ingest.public_forms import FORMS
from weibo_mood.stages.ingest.public_sets import Part, PublicSet, catalogue, checksum, pull

COMMIT = "1" * 40
XML = """<?xml version="1.0" encoding="UTF-8"?>
<TestData><weibo id="1" emotion-type1="like" emotion-type2="fear">
  <sentence id="1" opinionated="N">下雨了。</sentence>
  <sentence id="2" opinionated="Y" emotion-1-type="like">好看&amp;好玩</sentence>
</weibo></TestData>"""
# A form's files, and the rows in them.
PUBLISHED = {
    "smp-json": (
        ['[{"id": 1, "content": " 今天\\n真开心", "label": "1"}]'],
        [[" 今天\n真开心", "positive"]],
    ),
    "smp-folds": (
        [",id,content,label\n2,2,nan,0\n10,10,好开心,1\n", ',id,content,label\n1,1,"a,b",0\n'],
        [["a,b", "negative"], ["", "negative"], ["好开心", "positive"]],
    ),
    "label-tab-text": (
        ['1\t"今天\u2028真好 \r\n0\t\r\n'],
        [['"今天\u2028真好 ', "positive"], ["", "negative"]],
    ),
    "label-space-text": (["like 今天 真好\n"], [["今天 真好", "like"]]),
    "unquoted-tsv": (['label\ttext_a\n1\t"房间"很干净'], [['"房间"很干净', "positive"]]),
    "quoted-tsv": (['label\tx\n0\t"说""好""的呢"\n'], [['说"好"的呢', "negative"]]),
    "nlpcc-posts": ([XML], [["下雨了。好看&好玩", "like", "fear"]]),
    "nlpcc-sentences": ([XML], [["下雨了。", "none"], ["好看&好玩", "like"]]),
    "texts-and-emotions": (
        ["下雨了\n\n又气又怕\n真好", "\nsadness,,/>\nanger,fear\nlike"],
        [
            ["下雨了", "none", "none"],
            ["", "sadness", ""],
            ["又气又怕", "anger", "fear"],
            ["真好", "like", "none"],
        ],
    ),
    "reviews": (
        ['<review id="0"  label="1">\n这本书<很>好\n</review>\n\n'],
        [["这本书<很>好", "positive"]],
    ),
    "pos-and-neg": (
        [b"fine \x85 very fine \n", b" a clich\xe9 \n"],
        [["fine … very fine", "positive"], ["a cliché", "negative"]],
    ),
}


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A stand-in for GitHub's file server. `site.asked` lists the paths requested."""

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def log_request(self, *_):
            server.asked.append(self.path)

    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "site")) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        server.folder = tmp_path / "site" / "owner" / "name" / COMMIT
        server.folder.mkdir(parents=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def publish(site, form, split):
    contents, rows = PUBLISHED[form]
    paths = [f"{form} {number}.txt" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        (site.folder / path).write_bytes(content if form == "pos-and-neg" else content.encode())
    header = ["text", "label", "label2"][: len(rows[0])]
    pinned = len(rows), checksum([header, *rows]), {"0": "negative", "1": "positive"}, header
    return Part(split, "owner/name", dict.fromkeys(paths, COMMIT), form, *pinned)


def made_up(*parts):
    return PublicSet("made-up", "Made-up posts", "polarity", "Its makers.", "None.", list(parts))


@pytest.fixture
def public(site):
    return made_up(publish(site, "smp-folds", "train"), publish(site, "quoted-tsv", "test"))


@pytest.mark.parametrize("form", FORMS)
def test_each_published_form_becomes_text_and_label(site, workspace, form):
    part = publish(site, form, "sentences/all")
    [path] = pull(workspace, made_up(part), site.url)
    assert path == workspace.home / "datasets" / "made-up" / "sentences" / "all.csv.gz"
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [part.header, *PUBLISHED[form][1]]


def test_a_pulled_set_is_credited_fetched_once_and_ready_to_import(
    site, public, workspace, cli, monkeypatch
):
    def datasets(*arguments):
        return CliRunner().invoke(app, [*arguments, "--home", str(workspace.home)]).stdout

    monkeypatch.setattr(public_sets, "catalogue", lambda: {public.name: public})
    assert [row["pulled"] for row in json.loads(datasets("list", "--json"))] == [False]
    said = datasets("pull", "made-up", "--base-url", site.url)
    credit = (public.folder(workspace) / "CREDIT.txt").read_text("utf-8")
    assert all("Its makers." in text and "research only" in text for text in (said, credit))
    again = json.loads(datasets("pull", "made-up", "--base-url", site.url, "--json"))
    assert (again["fetched"], again["pulled"], len(site.asked)) == ([], True, 3)
    imported = cli(*again["commands"][0].split()[1:], "--json").json
    assert [(row["dataset"], row["split"], row["label_set"]) for row in imported] == [
        ("made-up", "train", "polarity"),
        ("made-up", "test", "polarity"),
    ]


@pytest.mark.parametrize("served", ['label\tx\n1\t"说""好""的呢"\n', "<html>\nSign in", "", None])
def test_a_changed_or_missing_file_saves_nothing(site, public, workspace, served):
    path = site.folder / "quoted-tsv 0.txt"
    path.unlink() if served is None else path.write_text(served, "utf-8")
    with pytest.raises(WeiboMoodError, match="404" if served is None else "not those that were"):
        pull(workspace, public, site.url)
    assert not workspace.home.exists()


def test_a_users_own_file_is_never_overwritten(site, public, workspace):
    path = public.parts[0].file(public.folder(workspace))
    path.parent.mkdir(parents=True)
    path.write_bytes(b"mine")
    with pytest.raises(InputError, match="Move it away"):
        pull(workspace, public, site.url)
    assert path.read_bytes() == b"mine"


def test_only_the_missing_split_is_fetched(site, public, workspace):
    pull(workspace, replace(public, parts=public.parts[:1]), site.url)
    assert [path.name for path in pull(workspace, public, site.url)] == ["test.csv.gz"]


def test_the_catalogue_pins_every_file_and_uses_known_labels():
    for public in catalogue().values():
        for part in public.parts:
            assert part.form in FORMS and re.fullmatch("[0-9a-f]{64}", part.sha256)
            assert all(re.fullmatch("[0-9a-f]{40}", commit) for commit in part.commits.values())
            assert set(part.labels.values()) <= WELL_KNOWN[public.label_set]
    with pytest.raises(InputError, match="smp2020-usual"):
        public_sets.find_set("smp")
