"""A local server that stands in for Weibo, with faults that can be switched on."""

import json
import random
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from weibo_mood.crawlers import stand_in_routes as routes
from weibo_mood.crawlers.site import STAND_IN_PATH
from weibo_mood.crawlers.stand_in_corpus import KEYWORD, Corpus
from weibo_mood.crawlers.stand_in_pages import VISITOR_PAGE, search_page


class Answer(NamedTuple):
    body: str | bytes | dict[str, Any] = ""
    status: int = 200
    headers: Sequence[tuple[str, str]] = ()


class Visit(NamedTuple):
    path: str
    query: dict[str, str]
    cookie: str | None


# Given a request, a fault's name, an answer to send in place of the right one, or None.
Fault = Callable[[Visit], str | Answer | None]

REFUSALS = {
    "login": Answer({"ok": -100, "url": "https://weibo.com/login.php"}),
    "login-page": Answer(VISITOR_PAGE),
    "login-redirect": Answer(status=302, headers=[("Location", "/passport/visitor")]),
    "captcha": Answer({"ok": -100, "url": "https://weibo.com/captcha/show"}),
    "rate-limit": Answer(status=418),
    "blocked": Answer(status=432),
}
PASSING_FAULTS = ("server-error", "hang-up", "cut-short", "false-empty", "throttled")
FAULTS = (*PASSING_FAULTS, *REFUSALS, "layout")


def random_faults(share: float, names: Sequence[str] = PASSING_FAULTS, seed: int = 0) -> Fault:
    chance = random.Random(seed)
    return lambda visit: chance.choice(names) if chance.random() < share else None


@dataclass
class StandIn:
    """Its fields may be changed while it serves."""

    corpus: Corpus = field(default_factory=Corpus.seeded)
    fault: Fault | None = None
    robots: Answer = field(default_factory=lambda: Answer("User-agent: *\nAllow: /\n"))
    # If set, a request whose Cookie header lacks this is sent to log in.
    cookie: str | None = None
    visits: list[Visit] = field(default_factory=list)
    faults_served: int = 0

    @contextmanager
    def serving(self, port: int = 0) -> Iterator[str]:
        """Yield the base URL. Unless a cookie is asked for, it is one that never gets a cookie."""
        with _Server(("127.0.0.1", port), _Handler) as server:
            server.stand_in = self
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}{'' if self.cookie else STAND_IN_PATH}"
            finally:
                server.shutdown()

    def answer(self, visit: Visit) -> Answer | None:
        """None hangs up."""
        self.visits.append(visit)
        if visit.path == "/robots.txt":
            return self.robots
        if visit.path not in routes.ROUTES:
            return Answer("<html><title>404</title></html>", 404)
        if self.cookie and self.cookie not in (visit.cookie or ""):
            return REFUSALS["login-redirect" if visit.path == "/weibo" else "login"]
        fault = self.fault(visit) if self.fault else None
        self.faults_served += fault is not None
        try:
            if fault is None:
                return Answer(routes.ROUTES[visit.path](self.corpus, visit.query))
            return fault if isinstance(fault, Answer) else self._faulty(fault, visit)
        except (KeyError, ValueError):
            return Answer(status=400)

    def _faulty(self, fault: str, visit: Visit) -> Answer | None:
        if fault in REFUSALS:
            return REFUSALS[fault]
        if fault == "hang-up":
            return None
        is_search = visit.path == "/weibo"
        if fault == "throttled" and is_search:
            return Answer(search_page([], now=0))
        if fault == "false-empty" and is_search:
            return Answer(routes.no_result(self.corpus))
        is_first_page = visit.query.get("max_id", "0") == "0"
        if fault == "false-empty" and visit.path.endswith("Comments") and is_first_page:
            return Answer(routes.empty_comments(self.corpus, visit.query))
        if fault in ("cut-short", "layout"):
            body = _encoded(routes.ROUTES[visit.path](self.corpus, visit.query))
            if fault == "layout":
                return Answer(body.replace(b"feed_list_", b"feed-").replace(b'"text', b'"words'))
            return Answer(body[: len(body) // 2], headers=[("Content-Length", str(len(body)))])
        return Answer(status=502)


@contextmanager
def stand_in(
    texts: Sequence[str] | None = None, *, keyword: str = KEYWORD, days: float = 5, seed: int = 0
) -> Iterator[str]:
    """Serve a seeded corpus on a free loopback port, and yield the base URL to crawl.

    `texts` become the posts and comments under `keyword`, oldest first, over the last `days`.
    A crawl of this URL sends no cookie and does not pause.
    """
    with StandIn(Corpus.seeded(texts, keyword=keyword, days=days, seed=seed)).serving() as url:
        yield url


class _Server(ThreadingHTTPServer):
    stand_in: StandIn

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # A crawl may stop at any moment.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = 1 << 16

    def do_GET(self) -> None:
        parts = urlsplit(self.path)
        path, query = parts.path.removeprefix(STAND_IN_PATH), dict(parse_qsl(parts.query))
        answer = self.server.stand_in.answer(Visit(path, query, self.headers["Cookie"]))
        if answer is None:
            self.close_connection = True
            return
        body = _encoded(answer.body)
        kind = {b"{": "application/json", b"<": "text/html"}.get(body[:1], "text/plain")
        headers = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        headers.update(answer.headers)
        self.send_response(answer.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        self.close_connection |= int(headers["Content-Length"]) > len(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _encoded(body: str | bytes | dict[str, Any]) -> bytes:
    if isinstance(body, dict):
        body = json.dumps(body, ensure_ascii=False)
    return body.encode() if isinstance(body, str) else body
