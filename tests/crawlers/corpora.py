"""Corpora for the tests, and what a full crawl of one must store."""

from datetime import datetime

from weibo_mood.crawlers.stand_in_corpus import Corpus
from weibo_mood.crawlers.times import BEIJING

DAY = "2024-03-05"
MIDNIGHT = int(datetime(2024, 3, 5, tzinfo=BEIJING).timestamp())
THAT_DAY = {"since": DAY, "until": DAY}


def posts_by_hour(counts):
    """Posts spread evenly over each named hour of DAY."""
    corpus = Corpus()
    for hour, posts in counts.items():
        for number in range(posts):
            corpus.add_post(MIDNIGHT + hour * 3600 + 1 + number * 3598 // posts)
    return corpus


def one_thread(comments, replies=0):
    corpus = posts_by_hour({9: 1})
    [post] = corpus.posts
    for number in range(comments):
        corpus.add_comment(post, post.time + 1 + number)
    for number in range(replies):
        corpus.add_comment(post.children[0], post.time + 1000 + number)
    return corpus, post


def entries_under(entries):
    for entry in entries:
        yield entry
        yield from entries_under(entry.children)


def ids_under(entries):
    return sorted(entry.id for entry in entries_under(entries))


def visits_to(server, route):
    return [visit for visit in server.visits if visit.path.endswith(route)]
