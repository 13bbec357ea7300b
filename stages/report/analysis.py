"""Everything that a report says, as numbers and rows, in no language yet."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from weibo_mood.stages.report.gaps import Gap
from weibo_mood.stages.report.shares import Evidence, Shares, estimate_shares
from weibo_mood.stages.report.timeline import Timeline, read_timeline
from weibo_mood.stages.report.turns import Turn, find_turns
from weibo_mood.stages.report.words import (
    Passage,
    Vocabulary,
    Word,
    distinctive_words,
    typical_texts,
)
from weibo_mood.warehouse import report_queries as sql
from weibo_mood.warehouse.report_queries import ReportQueries, Row

# Segmenting is the slow step, so words come from a sample, which the moods share evenly.
_WORD_SAMPLE = 9000
_TURN_SAMPLE = 600
_FEWEST_TO_CHOOSE = 10
_WORDS_SHOWN = 12
_TOPICS_COMPARED = 12
_REFRAIN_COPIES, _REFRAIN_SHARE = 20, 0.05


@dataclass(frozen=True)
class Voice:
    """What a group of texts says: its words, and the `text_id`s of posts to quote."""

    words: list[Word]
    typical: list[int]
    liked: list[int]


@dataclass(frozen=True)
class Analysis:
    labels: list[str]
    totals: Row
    shares: Shares
    topics: dict[str, Shares]
    gaps: list[Gap]
    timeline: Timeline | None
    turns: list[tuple[Turn, Voice]]
    topic_turns: dict[str, list[Turn]]
    voices: dict[str, Voice]
    sample_per_mood: int
    floods: list[Row]
    refrain: Row | None  # A text too short to be taken for a copy, but common enough to mention.
    posts: dict[int, Row]
    queries: dict[str, list[str]]

    @property
    def order(self) -> list[int]:
        """The moods' positions, largest share first."""
        return np.argsort(-self.shares.estimate, kind="stable").tolist()

    @property
    def compared(self) -> dict[str, Shares]:
        """The largest topics on one basis: corrected only if all of them can be."""
        largest = list(self.topics.items())[:_TOPICS_COMPARED]
        return {name: s if self.shares.corrected else s.uncorrected() for name, s in largest}


def analyse(
    queries: ReportQueries,
    labels: list[str],
    learnt_keys: np.ndarray,
    gaps: list[Gap],
    vocabulary: Callable[[], Vocabulary],
) -> Analysis:
    [totals] = queries.rows(sql.TOTALS)
    evidence = _evidence(queries, labels, learnt_keys)
    shares = estimate_shares(list(evidence.values()), labels)
    by_size = sorted(evidence, key=lambda name: -evidence[name].predicted.sum())
    topics = {name: estimate_shares([evidence[name]], labels) for name in by_size}
    timeline = read_timeline(queries, labels, gaps)
    turns = find_turns(timeline.counts) if timeline else []
    floods, most_liked = queries.rows(sql.FLOODS), queries.rows(sql.MOST_LIKED)
    common = max(_REFRAIN_COPIES, _REFRAIN_SHARE * shares.total)
    refrains = [row for row in queries.rows(sql.COMMONEST_SHORT_TEXT) if row["copies"] >= common]

    sample_per_mood = _WORD_SAMPLE // int(np.count_nonzero(shares.counts))
    mood_sample = sql.mood_sample(sample_per_mood)
    turn_samples = [_turn_sample(timeline, turn, labels) for turn in turns] if timeline else []
    sampled = queries.rows(sql.with_clean_text(mood_sample, *turn_samples))
    parts = _passages(sampled, vocabulary())

    moods = {label: parts[f"mood {label}"] for label in labels if parts[f"mood {label}"]}
    mood_words = distinctive_words(moods, dict(zip(labels, shares.counts.tolist(), strict=True)))
    voices = {
        label: _voice(
            passages,
            mood_words[label],
            [row["text_id"] for row in most_liked if row["mood"] == label],
        )
        for label, passages in moods.items()
    }
    turn_voices = [_turn_voice(timeline, t, parts, sampled) for t in turns] if timeline else []
    quoted = [row["text_id"] for row in floods + refrains]
    for voice in (*voices.values(), *turn_voices):
        quoted += voice.typical + voice.liked

    behind = {
        "shares": [sql.MOOD_COUNTS, *([sql.HELD_OUT] if shares.held_out else [])],
        "timeline": [timeline.query] if timeline else [],
        "turns": [sql.with_clean_text(*turn_samples)] if turns else [],
        "voices": [sql.with_clean_text(mood_sample), sql.MOST_LIKED],
        "topics": [sql.MOOD_COUNTS],
        "floods": [sql.FLOODS],
        "totals": [sql.TOTALS],
    }
    return Analysis(
        labels=labels,
        totals=totals,
        shares=shares,
        topics=topics,
        gaps=gaps,
        timeline=timeline,
        turns=list(zip(turns, turn_voices, strict=True)),
        topic_turns=_topic_turns(timeline, list(topics)[:_TOPICS_COMPARED]),
        voices=voices,
        sample_per_mood=sample_per_mood,
        floods=floods,
        refrain=next(iter(refrains), None),
        posts={row["text_id"]: row for row in queries.posts(quoted)},
        queries={name: list(map(queries.standalone, own)) for name, own in behind.items()},
    )


def _evidence(
    queries: ReportQueries, labels: list[str], learnt_keys: np.ndarray
) -> dict[str, Evidence]:
    topics: dict[str, Evidence] = defaultdict(lambda: Evidence(*np.zeros((3, len(labels)), int)))
    for row in queries.rows(sql.MOOD_COUNTS):
        topic, mood = topics[row["topic"]], labels.index(row["mood"])
        topic.predicted[mood] += row["texts"]
        if row["label"] is None:
            topic.unlabelled[mood] += row["texts"]
        else:
            topic.labelled[labels.index(row["label"])] += row["texts"]
    held_out = queries.table(sql.HELD_OUT)
    if len(held_out):
        for row in held_out.filter(~np.isin(held_out["key"].to_numpy(), learnt_keys)).to_pylist():
            topics[row["topic"]].held_out.append(row)
        for row in queries.rows(sql.UNLABELLED_SAMPLE):
            topics[row["topic"]].others.append(row)
    return dict(topics)


def _topic_turns(timeline: Timeline | None, topics: list[str]) -> dict[str, list[Turn]]:
    """Topics taken together can turn just because one of them grew, so each is tried alone too."""
    if not timeline or len(topics) < 2:
        return {}
    return {
        name: find_turns(timeline.by_topic[name]) for name in topics if name in timeline.by_topic
    }


def _turn_sample(timeline: Timeline, turn: Turn, labels: list[str]) -> str:
    times = timeline.edges[turn.start], timeline.edges[turn.at], timeline.edges[turn.end]
    return sql.turn_sample(str(turn.at), timeline.unit, labels[turn.rising], times, _TURN_SAMPLE)


def _passages(sampled: list[Row], vocabulary: Vocabulary) -> dict[str, list[Passage]]:
    words = {text: vocabulary.words(text) for text in {row["text"] or "" for row in sampled}}
    parts = defaultdict(list)
    for row in sampled:
        text = row["text"] or ""
        parts[row["part"]].append(
            Passage(row["text_id"], row["confidence"], len(text), words[text])
        )
    return parts


def _turn_voice(
    timeline: Timeline, turn: Turn, parts: dict[str, list[Passage]], sampled: list[Row]
) -> Voice:
    before, after = f"{turn.at} before", f"{turn.at} after"
    words = distinctive_words({part: parts[part] for part in (before, after)})[after]
    # Quote the turn's own hour or day, if it offers a choice.
    end = timeline.edges[turn.at + 1]
    prompt = {row["text_id"] for row in sampled if row["part"] == after and row["time"] < end}
    quotable = [p for p in parts[after] if p.text_id in prompt or len(prompt) < _FEWEST_TO_CHOOSE]
    # A popular post speaks for the change only if it is about the change.
    telling = {word.word for word in words[:_WORDS_SHOWN]}
    relevant = {passage.text_id for passage in quotable if passage.words & telling}
    liked = [row for row in sampled if row["text_id"] in relevant and row["likes"]]
    best = [max(liked, key=lambda row: row["likes"])["text_id"]] if liked else []
    return _voice(quotable, words, best)


def _voice(passages: list[Passage], words: list[Word], liked: list[int]) -> Voice:
    unquoted = [passage for passage in passages if passage.text_id not in liked]
    return Voice(words[:_WORDS_SHOWN], typical_texts(unquoted, words, 2 if liked else 3), liked)
