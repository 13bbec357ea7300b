"""After training: picks the run's one challenger on dev, and puts it to the gate."""

from dataclasses import dataclass

from weibo_mood.keys import text_key
from weibo_mood.settings import Gate
from weibo_mood.stages.evaluation.evaluate import guesses_on, has_learnt
from weibo_mood.stages.evaluation.gate import Verdict, collapse, judge, judge_first
from weibo_mood.stages.registry.promotion import promote, remember_aliases
from weibo_mood.stages.registry.versions import Registry, Version
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.training.data import Split
from weibo_mood.warehouse.examples import label_counts, newest_test_keys
from weibo_mood.warehouse.store import Warehouse


@dataclass(frozen=True)
class Decision:
    champion: str | None
    reason: str


def hold_contest(registry: Registry, versions: list[Version], test: Split, rules: Gate) -> Decision:
    label_set = versions[0].label_set
    remember_aliases(registry, label_set)
    champion = registry.champion(label_set)
    standing = champion.name if champion else None
    challenger = _best_on_dev(registry, versions)
    if challenger is None:
        return Decision(standing, "Every model collapsed, so none was promoted.")
    title = f"{challenger.name} ({challenger.tags['variant']})"
    if champion and champion.number == challenger.number:
        if "verdict" not in challenger.tags:
            registry.tag(challenger, verdict="promoted", reason="see the log of promotions")
        return Decision(standing, f"{title} is the best on dev, and the champion already.")
    # Judged once only: a second run must not undo a rollback.
    if champion and challenger.tags.get("verdict") in ("promoted", "rejected"):
        earlier = f"{challenger.tags['verdict']}, as {challenger.tags['reason']}"
        return Decision(standing, f"{standing} stays. {title} was judged before: {earlier}.")

    if champion is None:
        verdict = judge_first(Scorer(registry.folder(challenger)).scores)
    else:
        verdict = _compare(registry, challenger, champion, test, rules)
    if not verdict.promote:
        registry.tag(challenger, reason=verdict.reason, verdict="rejected")
        kept = f"{standing} stays the champion" if standing else "There is no champion"
        reason = f"{kept}. {title} was rejected, as {verdict.reason}."
        return Decision(standing, reason)
    promote(registry, challenger, verdict.reason, by="gate")
    registry.tag(challenger, reason=verdict.reason, verdict="promoted")
    return Decision(challenger.name, f"{title} is the new champion, as {verdict.reason}.")


def _best_on_dev(registry: Registry, versions: list[Version]) -> Version | None:
    sound = []
    for version in versions:
        scores = Scorer(registry.folder(version)).scores
        if reason := collapse(scores):
            registry.tag(version, reason=reason, verdict="collapsed")
        else:
            sound.append((scores["dev"]["macro_f1"], version))
    # On a tie the later wins, so a variant that the user asked for beats the baseline.
    best = max(reversed(sound), key=lambda scored: scored[0], default=(0, None))[1]
    for _, version in sound:
        if best and version is not best and "verdict" not in version.tags:
            registry.tag(version, reason=f"version {best.number} led on dev", verdict="runner-up")
    return best


def _compare(
    registry: Registry, challenger: Version, champion: Version, test: Split, rules: Gate
) -> Verdict:
    new, old = (Scorer(registry.folder(version)) for version in (challenger, champion))
    warehouse = Warehouse(registry.workspace)
    in_use = label_counts(warehouse, challenger.label_set)
    if lacking := [label for label in old.labels if label in in_use and label not in new.labels]:
        return Verdict(False, f"it lacks classes that the champion has: {', '.join(lacking)}")
    seen = has_learnt(new, test.texts) | has_learnt(old, test.texts)
    rows = zip(test.texts, test.labels, seen, strict=True)
    # Copies are not more evidence.
    distinct = {text_key(text): (text, label) for text, label, learnt in rows if not learnt}
    texts, truth = [t for t, _ in distinct.values()], [label for _, label in distinct.values()]
    new_guesses, old_guesses = (
        guesses_on(scorer, texts, registry.workspace.evaluations / scorer.folder.name)
        for scorer in (new, old)
    )
    speed_ratio = old.info.training["work_per_token"] / new.info.training["work_per_token"]
    newest = newest_test_keys(warehouse, champion.label_set, champion.created, rules.recent_rows)
    recent = [row for row, key in enumerate(distinct) if key in newest]
    return judge(truth, new_guesses, old_guesses, speed_ratio, rules, recent)
