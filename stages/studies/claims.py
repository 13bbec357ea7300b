"""Sets each claim of a study beside what was measured."""

from collections.abc import Iterator
from typing import Any

from weibo_mood.stages.studies.design import Claim, Metric
from weibo_mood.stages.studies.grid import Plan, Row
from weibo_mood.stages.studies.listings import gain_cells, gain_record, metric_name
from weibo_mood.stages.studies.markup import Listing
from weibo_mood.stages.studies.results import Results
from weibo_mood.stages.studies.statistics import UNDECIDED, Gain, verdict

NOT_RUN = "not run"


def claims_listing(plan: Plan, measured: list[Results]) -> Listing:
    study, by_block = plan.study, {(r.block.table_name, r.block.data_name): r for r in measured}
    lines, records = [], []
    for claim in study.claims:
        for table, data, metric in _cases(plan, claim):
            results = by_block.get((table, data))
            pairs = _pairs(results, claim) if results else []
            gain = results.gain(pairs, metric) if results else None
            outcome, why = (
                _judge(results, pairs, gain, claim) if results and gain else (NOT_RUN, "")
            )
            record: dict[str, Any] = {"claim": claim.says, "table": table, "data": data}
            judged = {"verdict": outcome, "why": why}
            lines.append(
                record | {"metric": metric_name(metric, study)} | gain_cells(gain) | judged
            )
            basis = {"pairs": len(pairs), "repeats": gain.repeats if gain else 0}
            record |= {"metric": metric, "claimed": claim.by} | gain_record(gain)
            records.append(record | basis | judged)
    note = (
        "A gain is in points, averaged over the table's matching pairs of rows. Each claim is "
        "judged on its own interval, and for the data, encoders and settings that ran."
    )
    return Listing("claims", "Claims", lines, records, [note])


def _cases(plan: Plan, claim: Claim) -> Iterator[tuple[str, str, Metric]]:
    study = plan.study
    for table in claim.tables or study.tables:
        for data in study.tables[table].data or study.data:
            if data in (claim.data or study.data):
                for metric in claim.metrics or [study.metric_of(study.tables[table])]:
                    yield table, data, metric


def _pairs(results: Results, claim: Claim) -> list[tuple[Row, Row]]:
    return [
        (row, other)
        for row in results.finished_rows()
        if claim.better.items() <= row.place.items()
        and (other := results.block.partner(row, claim.worse))
        and results.finished(other)
    ]


def _judge(
    results: Results, pairs: list[tuple[Row, Row]], gain: Gain, claim: Claim
) -> tuple[str, str]:
    rows = [row for pair in pairs for row in pair]
    outcome, why = verdict(gain, claim.by)
    # A model that never began to learn says nothing of its design, for the claim or against it.
    if failed := [row.name for row in rows if results.collapses(row)]:
        outcome, why = UNDECIDED, f"a run of {failed[0]} learnt nothing"
    elif partly := [row.name for row in rows if row.name in results.less_tuned]:
        outcome, why = UNDECIDED, f"{partly[0]} has not had all its tries"
    elif all(first.first.id == second.first.id for first, second in pairs):
        outcome, why = UNDECIDED, "both sides ran the same model"
    remarks = [
        f"{row.first.variant.encoder} stood in for {row.asked_encoder}"
        for row in rows
        if row.first.variant.encoder != row.asked_encoder
    ]
    if gain.repeats == 1:
        remarks.append("one run a side")
    return outcome, "; ".join([why, *dict.fromkeys(remarks)])
