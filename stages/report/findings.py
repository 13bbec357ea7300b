"""The findings: a few plain sentences, each made only where the data bears it out."""

import math

import numpy as np

from weibo_mood.stages.report.analysis import Analysis
from weibo_mood.stages.report.gaps import Gap
from weibo_mood.stages.report.turns import SMALLEST_SHIFT
from weibo_mood.stages.report.wording import Wording, interval, number, percent

_FEW_TEXTS = 30
_PEAK_RATIO = 2
_TURNS_TOLD = 2


def findings(analysis: Analysis, say: Wording) -> list[str]:
    sentences = [
        _leading_mood(analysis, say),
        *_turns(analysis, say),
        _peak(analysis, say),
        _topics(analysis, say),
        _floods(analysis, say),
        _refrain(analysis, say),
        say("found_gaps", hours=number(_hours(analysis.gaps))) if analysis.gaps else None,
        _basis(analysis, say),
    ]
    return [sentence for sentence in sentences if sentence]


def _leading_mood(analysis: Analysis, say: Wording) -> str:
    shares, (first, *rest) = analysis.shares, analysis.order
    values = {"texts": say.texts(shares.total), "mood": say.mood(first)}
    if shares.estimate[first] == 1:
        sentence = say("found_only", **values)
    else:
        second = rest[0]
        clear = shares.low[first] > shares.high[second]
        # An interval that leaves out the model's mistakes would make the headline look too exact.
        lead = "found_lead" if shares.corrected else "found_lead_raw"
        sentence = say(
            lead if clear else "found_close",
            **values,
            share=percent(shares.estimate[first]),
            interval=interval(shares.low[first], shares.high[first]),
            second=say.mood(second),
            second_share=percent(shares.estimate[second]),
        )
    few = shares.total < _FEW_TEXTS
    return sentence + say("sentence_gap") + say("found_few") if few else sentence


def _basis(analysis: Analysis, say: Wording) -> str:
    shares, first = analysis.shares, analysis.order[0]
    return say(
        f"found_{shares.basis}" if shares.corrected else "found_raw",
        rows=number(shares.held_out),
        mood=say.mood(first),
        raw=percent(shares.raw[first]),
    )


def _turns(analysis: Analysis, say: Wording) -> list[str]:
    timeline = analysis.timeline
    if not timeline:
        return []
    if not analysis.turns:
        return [say("found_steady")] if timeline.could_turn else []
    largest = sorted(analysis.turns, key=lambda pair: -np.abs(pair[0].shift).max())[:_TURNS_TOLD]
    sentences = []
    for turn, voice in sorted(largest, key=lambda pair: pair[0].at):
        sentence = say(
            "found_turn",
            when=say.time(f"period_{timeline.unit}", timeline.edges[turn.at]),
            mood=say.mood(turn.rising),
            before=percent(turn.before[turn.rising]),
            after=percent(turn.after[turn.rising]),
            falling=say.mood(turn.falling),
            falling_before=percent(turn.before[turn.falling]),
            falling_after=percent(turn.after[turn.falling]),
        )
        if voice.words:
            words = say.listed(say.quoted(word.word) for word in voice.words[:3])
            sentence += say("sentence_gap") + say("found_turn_words", words=words)
        sentences.append(sentence)
    return sentences


def _peak(analysis: Analysis, say: Wording) -> str | None:
    timeline = analysis.timeline
    if not timeline:
        return None
    complete, peak = timeline.volume[~timeline.incomplete], timeline.volume.max()
    usual = np.median(complete) if len(complete) else 0
    if not usual or peak < max(_FEW_TEXTS, _PEAK_RATIO * usual):
        return None
    when = say.time(f"period_{timeline.unit}", timeline.edges[timeline.volume.argmax()])
    return say("found_peak", when=when, texts=say.texts(peak), times=f"{peak / usual:.1f}")


def _topics(analysis: Analysis, say: Wording) -> str | None:
    names, topics = list(analysis.compared), list(analysis.compared.values())
    lows, highs = np.array([t.low for t in topics]), np.array([t.high for t in topics])
    mood = int((lows.max(axis=0) - highs.min(axis=0)).argmax())
    high, low = int(lows[:, mood].argmax()), int(highs[:, mood].argmin())
    most, least = topics[high].estimate[mood], topics[low].estimate[mood]
    if lows[high, mood] <= highs[low, mood] or most - least < SMALLEST_SHIFT:
        return None
    return say(
        "found_topics",
        mood=say.mood(mood),
        high=say.quoted(names[high]),
        high_share=percent(most),
        low=say.quoted(names[low]),
        low_share=percent(least),
    )


def _floods(analysis: Analysis, say: Wording) -> str | None:
    if not analysis.floods:
        return None
    top = analysis.floods[0]
    return say("found_floods", flooded=say.texts(top["flooded"]), copies=number(top["copies"]))


def _refrain(analysis: Analysis, say: Wording) -> str | None:
    if not analysis.refrain:
        return None
    text, copies = analysis.posts[analysis.refrain["text_id"]]["text"], analysis.refrain["copies"]
    share = percent(copies / analysis.shares.total)
    return say("found_refrain", text=say.quoted(text), copies=number(copies), share=share)


def _hours(gaps: list[Gap]) -> int:
    """Time that several data sets lack counts once."""
    seconds, reached = 0.0, min(gap.since for gap in gaps)
    for gap in sorted(gaps, key=lambda gap: gap.since):
        end = max(reached, gap.until)
        seconds += (end - max(reached, gap.since)).total_seconds()
        reached = end
    return math.ceil(seconds / 3600)
