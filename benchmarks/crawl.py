"""Crawl the stand-in through the command line: speed, requests, kills, repeats and memory.

    python benchmarks/crawl.py [speed] [kills] [memory] [--comments 100000]

It needs a POSIX system. The stand-in runs in this process, on the same cores as the crawl.
"""

import argparse
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path

from weibo_mood.crawlers.stand_in import StandIn, random_faults
from weibo_mood.crawlers.stand_in_corpus import KEYWORD, Corpus, Entry
from weibo_mood.crawlers.stand_in_pages import PREVIEWED_REPLIES
from weibo_mood.crawlers.stand_in_routes import ITEMS_A_PAGE, POSTS_A_PAGE
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.workspace import Workspace

KILLS = 20
# A child of this large process would inherit its peak memory, so a small one goes between.
PEAK_MEMORY = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def make_corpus(comments: int) -> Corpus:
    # Every post is recent, the dearest case for a repeat crawl.
    return Corpus.seeded(posts=comments // 100, comments=comments, days=2.9)


def walk(entries: list[Entry]) -> Iterator[Entry]:
    for entry in entries:
        yield entry
        yield from walk(entry.children)


def fewest_requests(corpus: Corpus) -> int:
    """robots.txt, and full pages of everything, as if a search had no cap."""
    lists = [post.children for post in corpus.posts]
    lists += [c.children for top in lists for c in top if len(c.children) > PREVIEWED_REPLIES]
    pages = sum(ceil(len(items) / ITEMS_A_PAGE) for items in lists)
    return 1 + ceil(len(corpus.posts) / POSTS_A_PAGE) + pages


def command(url: str, home: Path) -> list[str]:
    options = ["--base-url", url, "--home", str(home), "--limit", "100000000", "--json"]
    return [sys.executable, "-m", "weibo_mood", "crawl", "search", KEYWORD, *options]


def timed(arguments: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(arguments, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def audit(corpus: Corpus, home: Path) -> str:
    with Warehouse(Workspace.at(home)).connect() as connection:
        stored = Counter(connection.execute("SELECT id, text FROM texts").fetchall())
    wanted = {(str(entry.id), entry.text) for entry in walk(corpus.posts)}
    once = sum(stored[record] == 1 for record in wanted)
    return (
        f"{once:,} of {len(wanted):,} records exactly once, {len(wanted - stored.keys())} lost, "
        f"{stored.total() - len(stored)} doubled, {len(stored.keys() - wanted)} unwanted"
    )


def speed(comments: int, folder: Path) -> None:
    corpus = make_corpus(comments)
    records = sum(1 for _ in walk(corpus.posts))
    server = StandIn(corpus)
    with server.serving() as url:
        runs = []
        for run in range(3):
            server.visits.clear()
            home = folder / f"speed-{run}"
            runs.append(timed(command(url, home)))
        first, fewest, seconds = (
            len(server.visits),
            fewest_requests(corpus),
            statistics.median(runs),
        )
        print(f"clean crawl: {audit(corpus, home)}")
        print(f"  {records / seconds:,.0f} records/s ({seconds:.1f} s with start-up, median of 3)")
        print(f"  {first:,} requests, {first / fewest:.3f}x the fewest possible ({fewest:,})")
        server.visits.clear()
        timed(command(url, home))
        again = len(server.visits)
        print(f"  a repeat crawl: {again:,} requests, {again / first:.1%} of the first")


def kills(comments: int, folder: Path) -> None:
    corpus, home, chance = make_corpus(comments), folder / "kills", random.Random(0)
    server, fewest = StandIn(corpus, random_faults(0.1)), fewest_requests(corpus)
    landed = reruns = 0
    with server.serving() as url:
        for number, requests in enumerate(sorted(chance.sample(range(fewest * 9 // 10), KILLS))):
            process = subprocess.Popen(
                command(url, home), stdout=subprocess.DEVNULL, start_new_session=True
            )
            if number % 4 == 3:  # During start-up, while it stores what the last kill left.
                time.sleep(chance.uniform(0.4, 0.9))
            else:
                requests = max(requests, len(server.visits) + 5)
                while len(server.visits) < requests and process.poll() is None:
                    time.sleep(0.001)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            landed += process.wait() == -signal.SIGKILL
        while True:
            ended = subprocess.run(command(url, home), capture_output=True, check=False)
            if json.loads(ended.stdout)["stopped_by"] != "gaps" or reruns == 3:
                break
            reruns += 1
    requests, faulty = len(server.visits), server.faults_served
    print(f"{landed} kills, {faulty / requests:.1%} faulty replies: {audit(corpus, home)}")
    print(f"  exit status {ended.returncode}, after {reruns} more runs to fill reported gaps")
    print(f"  {requests:,} requests, {requests / fewest:.3f}x the fewest with no faults")
    print(f"  {requests / (fewest + faulty):.3f}x the fewest with one retry for each faulty reply")


def memory(comments: int, folder: Path) -> None:
    for size in (comments, comments * 10):
        corpus, home = make_corpus(size), folder / f"memory-{size}"
        with StandIn(corpus).serving() as url:
            peak = subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, *command(url, home)])
        megabytes = int(peak) / (1e6 if sys.platform == "darwin" else 1e3)
        print(f"{size:,} comments: peak {megabytes:.0f} MB; {audit(corpus, home)}")


def main() -> None:
    parts = {"speed": speed, "kills": kills, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--comments", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for part in arguments.parts:
            parts[part](arguments.comments, Path(folder))


if __name__ == "__main__":
    main()
