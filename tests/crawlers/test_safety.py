"""The cookie, authors' identities, robots.txt, pace and size."""

import gzip
import os
import ssl
import sys
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from pathlib import Path

import pytest
from crawlers.corpora import THAT_DAY, one_thread, posts_by_hour
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from weibo_mood.crawl_settings import CrawlSettings
from weibo_mood.crawlers.api import CrawlStopped, check_crawl, crawl_comments, crawl_search
from weibo_mood.crawlers.cookie import read_cookie, without_cookie
from weibo_mood.crawlers.job import Job
from weibo_mood.crawlers.site import Site
from weibo_mood.crawlers.stand_in import REFUSALS, Answer
from weibo_mood.crawlers.stand_in_corpus import KEYWORD, Corpus
from weibo_mood.crawlers.stand_in_pages import OWN_ACCOUNT
from weibo_mood.errors import InputError

MARKER = "MARKER-5f3a9c"
COOKIE = f"SUB={MARKER}; XSRF-TOKEN=token-{MARKER}"


@pytest.fixture
def logged_in(monkeypatch):
    monkeypatch.setenv("WEIBO_MOOD_COOKIE", COOKIE)


def bytes_under(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_the_cookie_is_sent_but_written_nowhere(cli, serve, tmp_path, logged_in, monkeypatch):
    monkeypatch.setenv("WEIBO_MOOD_CRAWL__RETRIES", "0")
    corpus, post = one_thread(comments=1)
    echo = Answer({"ok": 0, "msg": f"{'bad cookie ' * 5}{MARKER}"})
    server = serve(corpus, cookie=MARKER, fault=lambda v: echo if "id" in v.query else None)
    outcome = cli(
        *("crawl", "search", KEYWORD, "--since", "2024-03-05", "--base-url", server.url),
        *("--save-replies", tmp_path / "replies"),
    )
    assert {visit.cookie for visit in server.visits} == {COOKIE}
    assert "bad cookie" in outcome.err
    assert MARKER[:5] not in outcome.out + outcome.err
    written = bytes_under(tmp_path)
    assert f'mid="{post.id}"'.encode() in written
    assert not any(secret.encode() in written for secret in (MARKER, *OWN_ACCOUNT))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_cookie_is_in_no_list_of_processes(workspace, serve, logged_in):
    listed = []

    def list_our_children(visit):
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"PPid:\t{os.getpid()}\n".encode() in (process / "status").read_bytes():
                    listed.extend((process / name).read_bytes() for name in ("cmdline", "environ"))

    server = serve(Corpus.seeded(posts=1, comments=1), cookie=MARKER, fault=list_our_children)
    check_crawl(workspace, KEYWORD, base_url=server.url)
    assert b"crawlers.spider" in b"".join(listed)
    assert MARKER.encode() not in b"".join(listed)


def test_no_redirect_is_followed(workspace, serve, logged_in):
    elsewhere = serve(Corpus(), cookie=MARKER)
    away = Answer(status=302, headers=[("Location", f"{elsewhere.url}/weibo?q=a")])
    server = serve(Corpus(), cookie=MARKER, fault=lambda visit: away)
    with pytest.raises(CrawlStopped, match="follows no redirect"):
        crawl_search(workspace, [KEYWORD], base_url=server.url)
    assert elsewhere.visits == []


def test_the_stand_in_gets_no_cookie(workspace, serve, logged_in):
    server = serve(Corpus.seeded(posts=2, comments=2))
    check_crawl(workspace, KEYWORD, base_url=server.url)
    assert {visit.cookie for visit in server.visits} == {None}


@pytest.mark.parametrize(
    ("base_url", "cookie_origin", "gets_it"),
    [
        (None, None, True),
        ("http://localhost:8000/", None, True),
        ("http://[::1]:8000", None, True),
        ("http://127.0.0.1:8000/stand-in/", None, False),
        ("https://gateway.invalid", None, False),
        ("https://127.0.0.1.gateway.invalid", None, False),
        ("https://gateway.invalid/weibo", "https://gateway.invalid/", True),
        ("https://gateway.invalid:8443", "https://gateway.invalid", False),
        ("http://gateway.invalid", "http://gateway.invalid", False),
    ],
)
def test_who_gets_the_cookie(base_url, cookie_origin, gets_it):
    assert Site.at(base_url).takes_cookie(cookie_origin) == gets_it


@pytest.mark.parametrize("base_url", ["", "127.0.0.1:80", "file:///a", "http://a@b", "http://a:x"])
def test_an_unusable_base_url_never_means_weibo(base_url):
    with pytest.raises(InputError):
        Site.at(base_url)


@pytest.mark.parametrize("text", ["SUB=abc\r\n", "\ufeffCookie: SUB=abc", '"SUB=abc"', "abc"])
def test_a_cookie_file_as_people_paste_it(tmp_path, text):
    (tmp_path / "cookie").write_bytes(text.encode())
    assert read_cookie(tmp_path / "cookie") == "SUB=abc"


@pytest.mark.parametrize("text", [f"SUB={MARKER}\r\nHost: a", f"SUB={MARKER}…"])
def test_a_malformed_cookie_is_refused_unquoted(monkeypatch, text):
    monkeypatch.setenv("WEIBO_MOOD_COOKIE", text)
    with pytest.raises(InputError) as refused:
        read_cookie(None)
    assert MARKER not in str(refused.value)


def test_only_secret_values_are_removed():
    cookie = f"{COOKIE}; entry=weibo.com; on=1"
    assert without_cookie(f"weibo.com/1 {MARKER}", cookie) == "weibo.com/1 [removed]"


def test_authors_are_hashed_unless_names_are_asked_for(workspace, serve, query):
    corpus, post = one_thread(comments=3)
    post.text = "长" * 200
    url = serve(corpus).url
    crawl_comments(workspace, [str(post.id)], base_url=url)
    left = bytes_under(workspace.crawl_state) + str(query("FROM texts")).encode()
    assert str(post.author).encode() not in left
    assert "乘客".encode() not in left
    assert query("SELECT DISTINCT length(author) FROM texts") == [(16,)]
    crawl_comments(workspace, [str(post.id)], base_url=url, dataset="named", names=True)
    assert query(
        "SELECT dataset, count(*) FROM texts WHERE author_name LIKE '乘客%' GROUP BY 1"
    ) == [("named", 4)]


@pytest.mark.parametrize(
    "robots",
    [Answer("User-agent: *\nDisallow: /\n"), REFUSALS["login-page"], Answer("<html>欢迎</html>")],
)
def test_without_permission_nothing_is_fetched(workspace, serve, robots):
    server = serve(Corpus(), robots=robots)
    with pytest.raises(CrawlStopped, match="obey_robots = false"):
        crawl_search(workspace, [KEYWORD], base_url=server.url)
    assert [visit.path for visit in server.visits] == ["/robots.txt"]


def test_an_operator_can_take_the_decision(workspace, serve):
    workspace.home.mkdir()
    workspace.settings_file.write_text("[crawl]\nobey_robots = false\n", encoding="utf-8")
    server = serve(posts_by_hour({9: 1}), robots=Answer("User-agent: *\nDisallow: /\n"))
    assert crawl_search(workspace, [KEYWORD], base_url=server.url, **THAT_DAY).records == 1


@pytest.mark.parametrize(
    ("options", "robots", "first_reply", "pause"),
    [
        ({"delay": 0.3}, Answer(status=404), None, 0.25),
        ({}, Answer("User-agent: *\nCrawl-delay: 0.3\n"), None, 0.25),
        ({}, Answer(), Answer(status=429, headers=[("Retry-After", "1")]), 1),
    ],
)
def test_pauses_are_kept(workspace, serve, options, robots, first_reply, pause):
    moments = []

    def note_the_time(visit):
        moments.append(time.monotonic())
        return first_reply if len(moments) == 1 else None

    corpus = posts_by_hour({9: 10 if first_reply else 20})
    server = serve(corpus, robots=robots, fault=note_the_time)
    crawl_search(workspace, [KEYWORD], base_url=server.url, **options, **THAT_DAY)
    assert min(later - earlier for earlier, later in pairwise(moments)) >= pause


def test_weibo_itself_is_crawled_slowly_by_default(tmp_path):
    job = Job(kind="search", targets={}, home=tmp_path, site=Site(), settings=CrawlSettings())
    assert (job.delay, job.concurrency) == (10, 1)


@pytest.mark.parametrize("packed", [False, True])
def test_an_oversized_reply_is_refused(workspace, serve, packed):
    body = b" " * (9 << 20)
    huge = (
        Answer(gzip.compress(body), 200, [("Content-Encoding", "gzip")]) if packed else Answer(body)
    )
    with pytest.raises(CrawlStopped, match="too large"):
        check_crawl(workspace, base_url=serve(Corpus(), fault=lambda visit: huge).url)


def test_a_certificate_that_nobody_vouches_for_is_refused(workspace, tmp_path, logged_in):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, pem = datetime.now(UTC), serialization.Encoding.PEM
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(1))
    (tmp_path / "server.pem").write_bytes(
        certificate.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem")
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            with pytest.raises(CrawlStopped, match="certificate can't be verified"):
                check_crawl(workspace, base_url=f"https://127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()
