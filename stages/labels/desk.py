"""The two queues that the page and the spreadsheet both draw from."""

import random
import threading
from collections.abc import Collection
from dataclasses import dataclass

from weibo_mood.settings import load_settings
from weibo_mood.stages.backlog import clean_backlog
from weibo_mood.stages.labels.likeness import first_unlike
from weibo_mood.stages.labels.scheme import Request, find_adviser, settle_scheme
from weibo_mood.stages.text.clean import clean
from weibo_mood.text_settings import TextSettings
from weibo_mood.warehouse import labelling
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.workspace import Workspace

# Dev and test each get this share of the texts offered, as they do of all texts.
_HELD_OUT_SHARE = 0.1
# How many more texts than are wanted to look through for unlike ones.
_SPARE_CANDIDATES = 500
_LATEST_TO_DIFFER_FROM = 1_000
_MOST_LABELS_TO_CHECK = 50_000
_ONLY_MARKUP = TextSettings(
    drop_repost_chain=False,
    drop_links=False,
    drop_mentions=False,
    drop_boilerplate=False,
    name_emoji=False,
    simplify=False,
    normalise=False,
)


@dataclass(frozen=True)
class Item:
    text_id: int
    dataset: str
    text: str
    # Both are None for a dev or test text.
    guess: str | None = None
    probabilities: dict[str, float] | None = None
    # The label under review.
    current: str | None = None


class Desk:
    def __init__(self, workspace: Workspace, request: Request, seed: int = 0) -> None:
        self.warehouse = Warehouse(workspace)
        self.scheme = settle_scheme(workspace, request)
        self.scope = labelling.Scope(self.scheme.label_set, request.datasets or None, seed)
        self._workspace, self._model = workspace, request.model
        self._doubts: list[tuple[labelling.Labelled, str]] = []
        self._checking = threading.Lock()
        self.refresh()

    def refresh(self) -> None:
        """Take up the texts that have arrived, and a champion that has changed."""
        clean_backlog(self.warehouse, load_settings(self._workspace).text)
        self.scorer = find_adviser(self._workspace, self._model, self.scheme.label_set)

    def offer(self, queue: str, count: int, seen: Collection[int] = ()) -> list[Item]:
        """The next texts of a queue, leaving out those `seen` but not labelled."""
        if queue == labelling.REVIEW:
            return self._probably_wrong(count, set(seen))
        return self._unlabelled(count, seen)

    def _unlabelled(self, count: int, seen: Collection[int]) -> list[Item]:
        model = self.scorer.name if self.scorer else None
        with self.warehouse.connect() as connection:
            most = 2 * count + _SPARE_CANDIDATES
            found = labelling.candidates(connection, self.scope, model, seen, most)
            latest = labelling.latest_texts(
                connection, self.scheme.label_set, seen, _LATEST_TO_DIFFER_FROM
            )
        train, dev, test = (
            [row for row in found if row.split == split] for split in ("train", "dev", "test")
        )
        share = round(count * _HELD_OUT_SHARE)
        chosen = dev[:share] + test[:share]
        places = first_unlike([row.clean_text for row in train], latest, count - len(chosen))
        chosen += [train[place] for place in places]
        chosen += (dev[share:] + test[share:])[: count - len(chosen)]
        random.Random(self.scope.seed + sum(row.text_id for row in chosen)).shuffle(chosen)
        return list(map(_with_guess, chosen))

    def _probably_wrong(self, count: int, seen: set[int]) -> list[Item]:
        with self._checking, self.warehouse.connect() as connection:
            standing = labelling.unreviewed(connection, self.scheme.label_set)

            def waiting() -> list[tuple[labelling.Labelled, str]]:
                return [
                    (row, guess)
                    for row, guess in self._doubts
                    if standing.get(row.text_id) == row.label and row.text_id not in seen
                ][:count]

            if not waiting():
                self._doubts = _doubts(
                    labelling.train_labels(connection, self.scope, _MOST_LABELS_TO_CHECK)
                )
            chosen = waiting()
            texts = labelling.texts_by_id(connection, [row.text_id for row, _ in chosen])
        return [
            Item(row.text_id, dataset, shown(text), guess, current=row.label)
            for row, guess in chosen
            for dataset, text in [texts[row.text_id]]
        ]


def shown(raw: str) -> str:
    """A text as its readers saw it on Weibo."""
    return clean(raw, _ONLY_MARKUP)


def _with_guess(row: labelling.Candidate) -> Item:
    chances = row.probabilities
    guess = max(chances, key=chances.__getitem__) if chances else None
    return Item(row.text_id, row.dataset, shown(row.text), guess, chances)


def _doubts(rows: list[labelling.Labelled]) -> list[tuple[labelling.Labelled, str]]:
    from weibo_mood.stages.labels.doubts import doubtful  # scikit-learn takes a second to import.

    found = doubtful([row.clean_text for row in rows], [row.label for row in rows])
    return [(rows[place], guess) for place, guess in found if rows[place].open_to_review]
