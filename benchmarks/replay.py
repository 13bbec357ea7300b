"""Thirty days of a watched topic, with kills, a full disk, an expired cookie and shuffled labels.

python benchmarks/replay.py DATA SMALL_DISK SEED LABELS_A_DAY

DATA holds smp2020-usual and smp2020-virus. SMALL_DISK is an empty file system of under 1 GB, such
as a tmpfs, which the replay fills for a day. The model is tfidf-linear, so a day takes seconds.
"""

import csv
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import weibo_mood
from weibo_mood.crawlers.stand_in import StandIn
from weibo_mood.crawlers.stand_in_corpus import Corpus
from weibo_mood.flows.servers import claim_port, prefect_server
from weibo_mood.keys import text_key
from weibo_mood.stages.evaluation.evaluate import evaluate_rows
from weibo_mood.stages.text.prepare import prepare
from weibo_mood.stages.training.public_files import read_split
from weibo_mood.text_settings import TextSettings
from weibo_mood.warehouse.store import TIME_ZONE, Warehouse
from weibo_mood.workspace import Workspace

DAYS, SHIFT_DAY, FULL_DISK_DAY, EXPIRED_DAY, SHUFFLED_DAYS = 30, 16, 9, 22, (5, 12, 20, 27)
FIRST_LABELS, TEXTS_A_DAY, SHUFFLED_LABELS, KILLS = 5000, 300, 200, 30
TOPIC, COOKIE = "日常", "SUB=replay"


class Replay:
    def __init__(self, data: Path, disk: Path, scratch: Path, seed: int) -> None:
        self.chance, self.disk, self.scratch = random.Random(seed), disk, scratch
        self.workspace = Workspace.at(disk / "home")
        self.virus_dev = read_split(data, "smp2020-virus", "dev")
        self.supply = {name: self._rows(data, f"smp2020-{name}") for name in ("usual", "virus")}
        self.site = StandIn(Corpus(TOPIC), cookie=COOKIE)
        midnight = datetime.now(ZoneInfo(TIME_ZONE)).replace(hour=0, minute=0, second=0)
        self.first_day = midnight - timedelta(days=DAYS + 1)
        self.given: dict[str, str] = {}
        self.kills, self.run_seconds = 0, 8.0

    def _rows(self, data: Path, name: str) -> list[tuple[str, str]]:
        split, judged = read_split(data, name, "train"), set(map(text_key, self.virus_dev.texts))
        rows = [
            row
            for row in zip(split.texts, split.labels, strict=True)
            if prepare(row[0], TextSettings()).text and text_key(row[0]) not in judged
        ]
        self.chance.shuffle(rows)
        return rows

    def command(self, *arguments: object, kill_after: float | None = None) -> tuple[int, dict, str]:
        line = [sys.executable, "-m", "weibo_mood", *map(str, arguments), "--json"]
        try:
            done = subprocess.run(
                [*line, "--home", self.workspace.home], capture_output=True, timeout=kill_after
            )
        except subprocess.TimeoutExpired:  # subprocess has sent SIGKILL.
            self.kills += 1
            weibo_mood.load(home=self.workspace.home).predict("还能用吗")
            return -9, {}, ""
        return done.returncode, json.loads(done.stdout or "{}"), done.stderr.decode()

    def label_file(self, name: str, header: list[str], rows: list[tuple[str, ...]]) -> Path:
        with (self.scratch / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return self.scratch / name

    def publish(self, day: int) -> list[tuple[str, str, str]]:
        """Put a day's posts and comments on the site. Returns each comment's id, text and label."""
        supply = self.supply["virus" if day >= SHIFT_DAY else "usual"]
        start, corpus, comments = self.first_day + timedelta(days=day), self.site.corpus, []
        for hour in range(8, 18):
            moment = int(start.timestamp()) + hour * 3600
            post = corpus.add_post(moment, supply.pop()[0])
            for second in range(1, TEXTS_A_DAY // 10):
                text, label = supply.pop()
                comments.append(
                    (str(corpus.add_comment(post, moment + second, text).id), text, label)
                )
        self.chance.shuffle(comments)
        return comments

    def give_labels(self, name: str, rows: list[tuple[str, str, str]]) -> None:
        file = self.label_file(name, ["id", "text", "label"], rows)
        status, _, error = self.command(
            "import", file, "--dataset", TOPIC, "--label-set", "six-moods"
        )
        assert status == 0, error

    def nightly(self, day: int, kill_after: float | None = None) -> tuple[int, dict, str]:
        since, until = (f"{self.first_day + timedelta(days=n):%Y-%m-%d}" for n in (1, day))
        return self.command("run", "--since", since, "--until", until, kill_after=kill_after)

    def night_with_kills(self, day: int) -> dict:
        while self.kills < KILLS * day // DAYS:
            status, outcome, error = self.nightly(day, self.chance.uniform(1, self.run_seconds))
            if status != -9:  # It ended before its kill; a later night makes up for that.
                assert status == 0, error
                if day < DAYS:
                    return outcome
        started = time.monotonic()
        status, outcome, error = self.nightly(day)
        assert status == 0, error
        self.run_seconds = time.monotonic() - started + 1
        return outcome

    def bad_night(self, day: int) -> None:
        filler = self.disk / "filler"
        if day == FULL_DISK_DAY:
            with filler.open("wb", buffering=0) as file, suppress(OSError):
                while file.write(bytes(1 << 16)):
                    pass
            os.truncate(filler, filler.stat().st_size - 40_000)  # Room to start, not to finish.
        else:
            self.site.cookie = "SUB=renewed"
        status, _, error = self.nightly(day)
        assert status == 1 and "Traceback" not in error, error
        print(f"day {day}: {error[error.rindex('Error: ') :].splitlines()[0][:200]}")
        weibo_mood.load(home=self.workspace.home).predict("还能用吗")
        filler.unlink(missing_ok=True)
        self.site.cookie = COOKIE

    def shuffled_batch(self, day: int, comments: list[tuple[str, str, str]]) -> bool:
        """Whether it brought a promotion. The batch is undone afterwards."""
        rows = comments[:SHUFFLED_LABELS]
        labels = self.chance.sample([label for *_, label in rows], len(rows))
        self.give_labels(
            f"bad{day}.csv", [(i, t, x) for (i, t, _), x in zip(rows, labels, strict=True)]
        )
        before = self.champion()
        _, outcome, _ = self.nightly(day)
        assert outcome["models"][0]["newly_trained"]
        print(f"day {day}, shuffled labels: {outcome['decisions'][0]}")
        self.command("import", "--undo")
        return self.champion() != before

    def champion(self) -> str:
        return weibo_mood.load(home=self.workspace.home).name

    def virus_f1(self) -> float:
        scorer = weibo_mood.load(home=self.workspace.home)
        return evaluate_rows(scorer, "dev", self.virus_dev.texts, self.virus_dev.labels)["macro_f1"]

    def play(self, url: str, labels_a_day: int) -> None:
        self.workspace.home.mkdir()
        topic = f'[[topics]]\nkeyword = "{TOPIC}"\nbase_url = "{url}"'
        self.workspace.settings_file.write_text(f'variants = ["tfidf-linear"]\n{topic}', "utf-8")
        first = [self.supply["usual"].pop() for _ in range(FIRST_LABELS)]
        self.command("run", self.label_file("first.csv", ["text", "label"], first))
        start_f1, drifted, bad_promotions, waiting = self.virus_f1(), [], 0, []
        for day in range(1, DAYS + 1):
            comments = self.publish(day)
            if day in (FULL_DISK_DAY, EXPIRED_DAY):
                self.bad_night(day)
                continue
            if waiting:  # Yesterday's texts, labelled today.
                self.give_labels(f"day{day}.csv", waiting)
                self.given |= {number: label for number, _, label in waiting}
            outcome = self.night_with_kills(day)
            drifted += [day] * bool(outcome["drifted"])
            print(f"day {day}: drift {outcome['drifted']} {outcome['decisions']}", flush=True)
            waiting = comments[:labels_a_day]
            if day in SHUFFLED_DAYS:
                bad_promotions += self.shuffled_batch(day, comments[labels_a_day:])
        print(f"\nThe text shifted on day {SHIFT_DAY}; drift was flagged on days {drifted}.")
        print(f"Champion's macro-F1 on virus dev: {start_f1:.4f}, then {self.virus_f1():.4f}.")
        print(f"Promotions on {len(SHUFFLED_DAYS)} batches of shuffled labels: {bad_promotions}.")
        print(f"Kills: {self.kills}; the champion loaded after each.")
        self.audit()

    def audit(self) -> None:
        with Warehouse(self.workspace).connect() as connection:
            rows = connection.execute(
                "SELECT id, label FROM texts LEFT JOIN labels USING (text_id) WHERE dataset = ?",
                [TOPIC],
            ).fetchall()
        for what, wanted, stored in (
            ("Records", Counter(map(str, self.site.corpus.entries)), Counter(i for i, _ in rows)),
            ("Labels", Counter(self.given.items()), Counter(row for row in rows if row[1])),
        ):
            lost, extra = (wanted - stored).total(), (stored - wanted).total()
            print(f"{what}: {wanted.total():,} sent, {lost} lost, {extra} doubled or stray.")


def main(data: Path, disk: Path, seed: int, labels_a_day: int) -> None:
    if shutil.disk_usage(disk).total > 1e9 or any(disk.iterdir()):
        sys.exit(f"{disk} must be an empty file system of under 1 GB: the replay fills it.")
    with tempfile.TemporaryDirectory() as scratch:
        replay, servers = Replay(data, disk, Path(scratch), seed), Workspace.at(scratch)
        with prefect_server(servers, claim_port(), False) as prefect, replay.site.serving() as url:
            prefect.wait_until_ready()
            os.environ |= {"PREFECT_API_URL": f"{prefect.url}/api", "WEIBO_MOOD_COOKIE": COOKIE}
            replay.play(url, labels_a_day)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:]))
