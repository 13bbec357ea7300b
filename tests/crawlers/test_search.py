import time

import pytest
from crawlers.corpora import (
    MIDNIGHT,
    THAT_DAY,
    entries_under,
    ids_under,
    posts_by_hour,
    visits_to,
)

from weibo_mood.crawlers.api import CrawlStopped, crawl_search, datasets_for
from weibo_mood.crawlers.stand_in import random_faults, stand_in
from weibo_mood.crawlers.stand_in_corpus import KEYWORD, Corpus

HOURS = (
    f"SELECT (epoch(since) - {MIDNIGHT}) / 3600, (epoch(until) - {MIDNIGHT}) / 3600 "
    "FROM stored.windows"
)


def search(workspace, server, **options):
    return crawl_search(workspace, [KEYWORD], base_url=server.url, **options)


def test_every_record_arrives_as_written_despite_passing_faults(workspace, serve, query):
    corpus = Corpus.seeded()
    server = serve(corpus, fault=random_faults(0.1))
    summary = search(workspace, server)

    assert sorted(query("SELECT id::BIGINT, text, epoch(time), likes FROM texts")) == sorted(
        (entry.id, entry.text, entry.time, entry.likes) for entry in entries_under(corpus.posts)
    )
    parents = {post.id: post.original and post.original.id for post in corpus.posts}
    parents |= {child.id: e.id for e in entries_under(corpus.posts) for child in e.children}
    assert dict(query("SELECT id::BIGINT, parent::BIGINT FROM texts")) == parents
    assert set(summary.collected) == {"post", "repost", "comment", "reply"}
    assert (summary.records, summary.comments_fetched, summary.comments_shown) == (660, 600, 600)
    assert summary.retried
    assert query("SELECT DISTINCT dataset, topic FROM texts") == [(KEYWORD, KEYWORD)]


def test_the_stand_in_serves_a_callers_texts_each_once(workspace, query):
    texts = [f"第{number}条" for number in range(50)]
    with stand_in(texts, keyword="样例") as url:
        summary = crawl_search(workspace, ["样例"], base_url=url)
    assert summary.datasets == datasets_for(["样例"]) == ["样例"]
    stored = [text.removeprefix("#样例#") for (text,) in query("SELECT text FROM texts")]
    assert sorted(stored) == sorted(texts)


def test_a_search_goes_past_the_cap_with_few_extra_requests(workspace, serve, stored_ids, query):
    corpus = posts_by_hour({hour: 35 + 7 * hour for hour in range(24)} | {12: 430})
    server = serve(corpus)
    summary = search(workspace, server, **THAT_DAY)
    assert stored_ids() == ids_under(corpus.posts)
    assert len(visits_to(server, "/weibo")) <= 1.1 * len(corpus.posts) / 10
    assert (summary.requests, summary.gaps) == (len(server.visits), [])
    assert sum(until - since for since, until in query(HOURS)) == pytest.approx(24)


def test_an_hour_that_cannot_be_split_is_reported(workspace, serve, stored_ids, query):
    corpus = posts_by_hour({8: 5, 9: 1000, 10: 5})
    summary = search(workspace, serve(corpus), **THAT_DAY)
    assert stored_ids() == ids_under(corpus.posts[:5] + corpus.posts[505:])
    assert "2024-03-05 09:00 to 2024-03-05 09:30 (capped)" in str(summary)
    assert query(f"{HOURS} WHERE problem = 'capped'") == [(9, pytest.approx(9.5, abs=0.01))]


def test_only_the_minutes_asked_for_are_kept(workspace, serve, stored_ids):
    corpus = posts_by_hour({9: 12})
    summary = search(workspace, serve(corpus), since="2024-03-05 09:12", until="2024-03-05 09:42")
    assert stored_ids() == ids_under(corpus.posts[3:9])
    assert summary.dropped == {"outside the dates": 6}


def test_no_result_is_confirmed_and_keeps_no_recommended_post(workspace, serve, stored_ids):
    server = serve(Corpus())
    summary = search(workspace, server)
    assert stored_ids() == []
    assert "found no results" in str(summary)
    assert len(visits_to(server, "/weibo")) == 3


def test_a_false_empty_first_page_is_reloaded(workspace, serve):
    faults = iter(["false-empty", "false-empty"])
    server = serve(posts_by_hour({9: 4}), fault=lambda visit: next(faults, None))
    assert search(workspace, server, **THAT_DAY).records == 4


@pytest.mark.parametrize(
    ("fault", "problem"), [("false-empty", "false empty page"), ("throttled", "throttled")]
)
def test_a_lost_page_is_a_gap_that_the_next_crawl_fills(
    workspace, serve, stored_ids, query, fault, problem
):
    corpus = posts_by_hour(dict.fromkeys(range(10, 16), 10))
    server = serve(corpus, fault=lambda visit: fault if visit.query["page"] == "3" else None)
    with pytest.raises(CrawlStopped, match="incomplete") as stopped:
        search(workspace, server, **THAT_DAY)
    assert stopped.value.summary.records == 50
    [(since, until)] = query(f"{HOURS} WHERE problem = '{problem}'")
    assert 12.8 < since < 13 < 14 < until < 14.2

    server.fault, server.visits = None, []
    search(workspace, server, **THAT_DAY)
    assert stored_ids() == ids_under(corpus.posts)
    assert len(visits_to(server, "/weibo")) == 3


def test_a_later_crawl_fetches_only_what_is_new(workspace, serve, stored_ids):
    corpus = Corpus.seeded(posts=20, comments=2000, days=2)
    server = serve(corpus)
    search(workspace, server)
    server.visits.clear()
    assert search(workspace, server).records == 0
    assert visits_to(server, "buildComments") == []

    now = int(time.time())
    first, second = sorted(corpus.posts, key=lambda post: -len(post.children))[:2]
    corpus.add_comment(first, now)
    corpus.add_comment(second.children[5], now)  # A reply on the thread's last page.
    corpus.add_comment(corpus.add_post(now - 1), now)
    assert search(workspace, server).records == 4
    assert stored_ids() == ids_under(corpus.posts)
    pages = [visit.query["id"] for visit in visits_to(server, "buildComments")]
    assert pages.count(str(first.id)) == 1


def test_finished_dates_are_skipped_unless_more_is_asked(workspace, serve):
    corpus = posts_by_hour({9: 3})
    corpus.add_comment(corpus.posts[0], MIDNIGHT + 40_000)
    server = serve(corpus)
    assert search(workspace, server, comments=False, **THAT_DAY).records == 3
    assert search(workspace, server, **THAT_DAY).records == 1
    corpus.add_comment(corpus.posts[1], MIDNIGHT + 40_000)
    assert search(workspace, server, **THAT_DAY).requests == 0
    assert search(workspace, server, refresh=True, **THAT_DAY).records == 1


def test_the_limit_is_exact_and_the_same_crawl_goes_on(workspace, serve, stored_ids, query):
    corpus = Corpus.seeded(posts=40, comments=200)
    server = serve(corpus)
    first = search(workspace, server, limit=7)
    assert (first.records, first.limit_reached) == (7, True)
    assert query("SELECT DISTINCT problem FROM stored.windows") == [("unfinished",)]
    assert search(workspace, server, limit=100).records == 100
    assert not search(workspace, server).limit_reached
    assert stored_ids() == ids_under(corpus.posts)


def test_a_keyword_stays_text(workspace, serve):
    keyword = "#A&B=1+1?'%s'/..#"
    corpus = Corpus()
    corpus.add_post(MIDNIGHT + 5, keyword)
    corpus.add_post(MIDNIGHT + 9)
    summary = crawl_search(workspace, [keyword], base_url=serve(corpus).url, **THAT_DAY)
    assert (summary.datasets, summary.records) == ([keyword], 1)
