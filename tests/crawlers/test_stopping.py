"""Refusals, kills and crawls at once: the progress is kept, and nothing is lost or doubled."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pytest
from crawlers.corpora import ids_under

from weibo_mood.crawlers.api import CrawlStopped, crawl_search
from weibo_mood.crawlers.stand_in_corpus import KEYWORD, Corpus

posix_only = pytest.mark.skipif(os.name != "posix", reason="signals a process group")


def small():
    return Corpus.seeded(posts=15, comments=60)


def start(workspace, server, *options):
    command = ["crawl", "search", KEYWORD, "--base-url", server.url, "--home", workspace.home]
    return subprocess.Popen(
        [sys.executable, "-m", "weibo_mood", *command, *options],
        start_new_session=True,
        stdout=subprocess.DEVNULL,
    )


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.mark.parametrize(
    ("fault", "cause", "remedy"),
    [
        ("login-redirect", "login", "WEIBO_MOOD_COOKIE"),
        ("captcha", "captcha", "Solve it in the browser"),
        ("rate-limit", "rate limit", "2 to 3 hours"),
        ("layout", "layout", "--save-replies"),
        ("throttled", "blank", "throttling"),
    ],
)
def test_a_refusal_fails_with_its_remedy(cli, serve, fault, cause, remedy):
    server = serve(small(), fault=lambda visit: fault)
    outcome = cli("crawl", "search", KEYWORD, "--base-url", server.url, "--json")
    assert outcome.status == 1
    assert json.loads(outcome.out)["stopped_by"] == cause
    assert remedy in outcome.err
    assert "Traceback" not in outcome.err
    assert len(server.visits) == (4 if fault == "throttled" else 2)


def test_a_blocked_crawl_keeps_what_it_has_and_goes_on_later(workspace, serve, stored_ids):
    corpus = small()
    server = serve(corpus)
    server.fault = lambda visit: "blocked" if len(server.visits) > 8 else None
    with pytest.raises(CrawlStopped, match=r"432.*Progress is kept") as stopped:
        crawl_search(workspace, [KEYWORD], base_url=server.url)
    assert len(stored_ids()) == stopped.value.summary.records >= 10

    first_page = server.visits[1]
    server.fault = None
    crawl_search(workspace, [KEYWORD], base_url=server.url)
    assert stored_ids() == ids_under(corpus.posts)
    assert server.visits.count(first_page) == 1


def test_a_crawl_resumed_much_later_also_gets_what_is_new(workspace, serve, stored_ids):
    corpus = small()
    url = serve(corpus).url
    crawl_search(workspace, [KEYWORD], base_url=url, limit=40)
    with closing(sqlite3.connect(workspace.crawl_state / "state.sqlite")) as db, db:
        db.execute("UPDATE sources SET planned_at = planned_at - 1800")
    corpus.add_post(int(time.time()))
    crawl_search(workspace, [KEYWORD], base_url=url)
    assert stored_ids() == ids_under(corpus.posts)


@posix_only
def test_kills_lose_and_double_nothing(workspace, serve, stored_ids):
    corpus = Corpus.seeded(posts=100, comments=4000)
    server = serve(corpus)
    for requests, kill in [(3, os.killpg), (60, os.killpg), (130, os.kill), (200, os.killpg)]:
        process = start(workspace, server)
        wait_for(lambda requests=requests: len(server.visits) >= requests)
        with suppress(ProcessLookupError):
            kill(process.pid, signal.SIGKILL)
        process.wait()
    assert start(workspace, server).wait() == 0
    assert stored_ids() == ids_under(corpus.posts)


@posix_only
def test_ctrl_c_during_a_pause_stores_what_was_fetched(workspace, serve, stored_ids, monkeypatch):
    monkeypatch.setenv("WEIBO_MOOD_CRAWL__OBEY_ROBOTS", "false")
    server = serve(small())
    process = start(workspace, server, "--delay", "300")
    wait_for(lambda: server.visits)
    time.sleep(0.5)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(timeout=30) != 0
    assert (len(stored_ids()), len(server.visits)) == (10, 1)


def test_two_crawls_at_once_take_turns(workspace, serve, stored_ids):
    corpus = small()
    server = serve(corpus)
    processes = [start(workspace, server) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert stored_ids() == ids_under(corpus.posts)


def test_progress_is_forgotten_with_the_warehouse(workspace, serve):
    server = serve(small())
    crawl_search(workspace, [KEYWORD], base_url=server.url)
    shutil.rmtree(workspace.warehouse)
    assert crawl_search(workspace, [KEYWORD], base_url=server.url).records == 75


def test_state_of_a_newer_format_is_refused(workspace, serve):
    workspace.crawl_state.mkdir(parents=True)
    with closing(sqlite3.connect(workspace.crawl_state / "state.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(CrawlStopped, match="Upgrade weibo-mood"):
        crawl_search(workspace, [KEYWORD], base_url=serve(small()).url)


def test_check_takes_two_requests_and_stores_nothing(cli, workspace, serve):
    server = serve(small())
    outcome = cli("crawl", "check", KEYWORD, "--base-url", server.url)
    assert (outcome.status, len(server.visits[1:])) == (0, 2)
    assert "read 10 posts" in outcome.out
    assert not workspace.home.exists()
    server.fault = lambda visit: "login-page"
    outcome = cli("crawl", "check", KEYWORD, "--base-url", server.url)
    assert outcome.status == 1
    assert "expired" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["search", " "], "keyword is empty"),
        (["search", "a", "--since", "2024-05-02", "--until", "2024-05-01"], "before --until"),
        (["search", "a", "--since", "last week"], "is not a time"),
        (["search", "a", "--cookie-file", "absent.txt"], "cookie file can't be read"),
        (["comments", "4.92937E+15"], "is not a post"),
        (["user", "某人"], "not an account's id"),
    ],
)
def test_bad_input_is_refused_before_any_request(cli, serve, arguments, message):
    server = serve(Corpus(), cookie="SUB=")
    outcome = cli("crawl", *arguments, "--base-url", server.url)
    assert (outcome.status, server.visits) == (2, [])
    assert message in outcome.err
