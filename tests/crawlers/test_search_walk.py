"""The search's walk over any spread of posts and lost pages, without the network."""

import json
import tempfile
from urllib.parse import parse_qsl, urlsplit

from crawlers.corpora import MIDNIGHT, THAT_DAY, posts_by_hour
from hypothesis import given, settings
from hypothesis import strategies as st

from weibo_mood.crawl_settings import CrawlSettings
from weibo_mood.crawlers import stand_in_routes
from weibo_mood.crawlers.frontier import Frontier
from weibo_mood.crawlers.job import Job
from weibo_mood.crawlers.site import Site
from weibo_mood.crawlers.spans import subtract
from weibo_mood.crawlers.stand_in_corpus import KEYWORD
from weibo_mood.crawlers.state import open_state
from weibo_mood.crawlers.summary import CrawlSummary
from weibo_mood.crawlers.trouble import Failed
from weibo_mood.workspace import Workspace


def walk(db, job, corpus, lost):
    frontier, requests = Frontier(db, job, CrawlSummary()), 0
    while taken := frontier.take():
        task, source = taken
        requests += 1
        assert requests < 1000
        query = dict(parse_qsl(urlsplit(task.url(source)).query))
        try:
            if requests in lost:
                raise Failed("throttled")
            task.read(stand_in_routes.search(corpus, query).encode(), source)
        except Failed as failure:
            task.give_up(failure, source)
    outbox = db.execute("SELECT records FROM outbox")
    kept = [int(record[0]) for (records,) in outbox for record in json.loads(records)]
    return kept, db.execute("SELECT since, until, problem FROM outbox_windows").fetchall()


@settings(max_examples=30)
@given(
    st.dictionaries(
        st.integers(0, 23), st.sampled_from([1, 9, 40, 140, 455, 499, 501, 620]), max_size=4
    ),
    st.sets(st.integers(1, 110), max_size=8),
)
def test_every_post_is_kept_or_lies_in_a_reported_gap(counts, lost):
    corpus = posts_by_hour(counts)
    with tempfile.TemporaryDirectory() as home, open_state_in(home) as db:
        options = {"home": home, "site": Site("http://127.0.0.1"), "settings": CrawlSettings()}
        job = Job(kind="search", targets={KEYWORD: "a"}, **options, **THAT_DAY)
        kept, windows = walk(db, job, corpus, lost)

    assert len(kept) == len(set(kept))
    gaps = [(since, until) for since, until, problem in windows if problem]
    for post in corpus.posts:
        assert post.id in kept or any(since <= post.time < until for since, until in gaps)
    assert subtract((MIDNIGHT, MIDNIGHT + 86400), [window[:2] for window in windows]) == []
    capped = {(since - MIDNIGHT) // 3600 for since, _, problem in windows if problem == "capped"}
    assert all(counts.get(hour, 0) > 490 for hour in capped)


def open_state_in(home):
    workspace = Workspace.at(home)
    workspace.crawl_state.mkdir()
    return open_state(workspace)
