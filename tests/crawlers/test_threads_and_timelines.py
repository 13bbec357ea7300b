from itertools import count, cycle

import pytest
from crawlers.corpora import MIDNIGHT, THAT_DAY, ids_under, one_thread, posts_by_hour, visits_to

from weibo_mood.crawlers.api import CrawlStopped, crawl_comments, crawl_user
from weibo_mood.crawlers.stand_in import Answer
from weibo_mood.crawlers.stand_in_pages import comment_json
from weibo_mood.crawlers.stand_in_routes import timeline
from weibo_mood.weibo_ids import bid_of

USER = 7_100_000_001


def test_comments_and_replies_are_paged_to_the_end(cli, serve, stored_ids):
    corpus, post = one_thread(comments=45, replies=41)
    post.hidden = 4
    faults = iter([None, "false-empty"])
    server = serve(corpus, fault=lambda visit: next(faults, None))
    link = f"https://weibo.com/{post.author}/{bid_of(str(post.id))}"
    outcome = cli("crawl", "comments", link, "--base-url", server.url)
    assert outcome.status == 0
    assert stored_ids() == ids_under([post])
    assert "86 fetched so far, of 90 that Weibo shows" in outcome.out
    assert "hides some" in outcome.out
    assert len(visits_to(server, "buildComments")) == 1 + 3 + 3


@pytest.mark.parametrize(
    ("cursors", "has_items", "reason"),
    [(cycle([5, 6, 7]), True, "cursor repeats"), (count(1), False, "in a row were empty")],
)
def test_an_endless_list_is_left_and_reported(workspace, serve, cursors, has_items, reason):
    corpus, post = one_thread(comments=1)

    def endless(visit):
        if visit.path.endswith("buildComments"):
            items = [comment_json(post.children[0])] * has_items
            return Answer({"ok": 1, "data": items, "max_id": next(cursors)})
        return None

    summary = crawl_comments(workspace, [str(post.id)], base_url=serve(corpus, fault=endless).url)
    assert reason in str(summary)
    assert summary.requests < 12


def test_a_deleted_post_is_skipped_but_alone_is_a_failure(workspace, serve):
    corpus = posts_by_hour({9: 2})
    corpus.posts[0].deleted = True
    deleted, alive = (str(post.id) for post in corpus.posts)
    url = serve(corpus).url
    summary = crawl_comments(workspace, [deleted, alive], base_url=url)
    assert (summary.records, summary.dropped) == (1, {"deleted or missing": 1})
    with pytest.raises(CrawlStopped, match="Nothing could be collected"):
        crawl_comments(workspace, [deleted], base_url=url)


def test_a_thread_that_keeps_failing_is_left_for_the_next_crawl(
    workspace, serve, stored_ids, monkeypatch
):
    monkeypatch.setenv("WEIBO_MOOD_CRAWL__RETRIES", "1")
    corpus, post = one_thread(comments=30, replies=5)
    server = serve(corpus, fault=lambda v: "server-error" if v.query.get("is_mix") == "1" else None)
    with pytest.raises(CrawlStopped, match="HTTP 502"):
        crawl_comments(workspace, [str(post.id)], base_url=server.url)
    server.fault = None
    assert crawl_comments(workspace, [str(post.id)], base_url=server.url).records == 3
    assert stored_ids() == ids_under([post])


def account(posts):
    corpus = posts_by_hour({9: posts})
    for post in corpus.posts:
        post.author = USER
    return corpus


def test_a_timeline_within_dates(workspace, serve, stored_ids, query):
    corpus = account(30)
    private, long, unavailable, *_ = wanted = list(corpus.posts)
    private.public = False
    long.text = unavailable.text = "长" * 200 + "尾"
    for number in range(60):
        corpus.add_post(MIDNIGHT - 1 - number).author = USER
    corpus.posts[-1].pinned = True
    refused = bid_of(str(unavailable.id))
    server = serve(
        corpus, fault=lambda v: Answer(status=400) if refused in v.query.values() else None
    )

    summary = crawl_user(workspace, [str(USER)], base_url=server.url, **THAT_DAY)
    assert stored_ids() == ids_under(wanted[1:])
    assert len(visits_to(server, "mymblog")) == 2
    assert summary.dropped == {"outside the dates": 10, "advertisement": 1, "not public": 1}
    assert query("SELECT text, partial FROM texts WHERE text LIKE '长%' ORDER BY id") == [
        (long.text, False),
        ("长" * 140, True),
    ]


def test_a_timeline_that_restarts_past_its_end_is_left(workspace, serve):
    corpus = account(25)
    restart = Answer(timeline(corpus, {"uid": USER}))
    server = serve(corpus, fault=lambda v: restart if int(v.query["page"]) > 2 else None)
    assert crawl_user(workspace, [str(USER)], base_url=server.url).records == 25
    assert len(visits_to(server, "mymblog")) == 3


def test_a_resumed_timeline_survives_being_pushed_down(workspace, serve, stored_ids):
    corpus = account(50)
    wanted = ids_under(corpus.posts)
    url = serve(corpus).url
    crawl_user(workspace, [str(USER)], base_url=url, limit=20)
    for number in range(25):
        corpus.add_post(MIDNIGHT + 50_000 + number).author = USER
    crawl_user(workspace, [str(USER)], base_url=url)
    assert set(stored_ids()) >= set(wanted)
