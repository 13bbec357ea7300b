"""Trains any variant on raw examples, calibrates it on dev and saves it."""

import hashlib
import shutil
import time
from dataclasses import replace
from glob import escape
from pathlib import Path

import numpy as np

from weibo_mood.durable import new_folder
from weibo_mood.errors import InputError
from weibo_mood.keys import text_key
from weibo_mood.stages.models import saved
from weibo_mood.stages.models.ensemble import Ensemble, member_folder
from weibo_mood.stages.models.variants import Variant
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.text.prepare import prepare
from weibo_mood.stages.training.calibration import fit_temperature
from weibo_mood.stages.training.data import Examples, Split, in_order
from weibo_mood.stages.training.task import Encoded, Fitted, Task, Teaching
from weibo_mood.stages.training.teacher import ask_teacher


def fit(
    variant: Variant,
    examples: Examples,
    folder: Path,
    checkpoint: Path,
    teacher: Scorer | None = None,
    compiled: bool = True,
) -> None:
    """Write the model to `folder`. After a kill, the same call goes on from `checkpoint`."""
    started = time.perf_counter()
    task = _task(variant, examples, teacher, checkpoint.parent)
    members = checkpoint.with_suffix(".members")
    if variant.members:
        fitted = _fit_ensemble(task, examples, members, teacher, compiled)
    elif variant.encoder is None:
        from weibo_mood.stages.training.baseline import fit_baseline

        fitted = fit_baseline(task)
    else:
        from weibo_mood.stages.training.fine_tune import fine_tune

        fitted = fine_tune(task, checkpoint)
    training = {
        "seconds": time.perf_counter() - started,
        "rows": len(task.train.texts),
        "unlabelled_rows": len(task.unlabelled),
        **fitted.history,
    }
    temperature = fit_temperature(fitted.dev_logits, task.dev.classes)
    info = saved.ModelInfo(variant, examples.label_set, task.labels, temperature, training)
    # Unlabelled texts are many, so only their clean form is recorded.
    learnt = [*map(text_key, examples.train.texts + task.all_texts), *fitted.inherited_keys]
    learnt += teacher.learnt_keys.tolist() if teacher else []
    dev_keys = [*map(text_key, examples.dev.texts + task.dev.texts)]
    with new_folder(folder) as filling:
        saved.save_model(filling, fitted.classifier, info, learnt, dev_keys)
        if variant.encoder and compiled:
            from weibo_mood.stages.training.compiling import compile_for_cpu

            found = compile_for_cpu(filling, info, task, fitted.dev_logits)
            saved.write_info(filling, replace(info, training=training | found))
    for file in (checkpoint, *checkpoint.parent.glob(f"{escape(checkpoint.stem)}.*.pt")):
        file.unlink(missing_ok=True)
    shutil.rmtree(members, ignore_errors=True)


def _task(variant: Variant, examples: Examples, teacher: Scorer | None, notes: Path) -> Task:
    labels = in_order(examples.train.labels)
    train, dev = (_encode(split, labels, variant)[0] for split in (examples.train, examples.dev))
    if not dev.texts:
        raise InputError(
            f"No dev row of {examples.label_set} has readable text and a label that train has. "
            "Import more labelled rows."
        )
    task = Task(variant, labels, train, dev)
    if variant.members or not variant.reads_unlabelled:
        return task
    # The model's own cleaning may differ from that by which the pool was chosen.
    held_out = (*examples.dev.texts, *examples.test.texts)
    barred = {text_key(prepare(raw, variant.text).text) for raw in held_out}
    cleaned = ((prepare(raw, variant.text).text, raw) for raw in examples.unlabelled)
    pool = {text: raw for text, raw in cleaned if text and text_key(text) not in barred}
    task = replace(task, unlabelled=list(pool))
    if teacher is None:
        return task
    stamp = hashlib.sha256((teacher.folder / saved.MANIFEST).read_bytes()).hexdigest()[:16]
    raw_texts = [*_encode(examples.train, labels, variant)[1], *pool.values()]
    said = ask_teacher(teacher, raw_texts, labels, notes / f"teacher-{stamp}.safetensors")
    return replace(task, teaching=Teaching(teacher.folder, said))


def _encode(split: Split, labels: list[str], variant: Variant) -> tuple[Encoded, list[str]]:
    """The rows that can be learnt from, and their raw texts."""
    index = {label: number for number, label in enumerate(labels)}
    rows = [
        (text, index[label], raw)
        for raw, label in zip(split.texts, split.labels, strict=True)
        if label in index and (text := prepare(raw, variant.text).text)
    ]
    classes = np.array([number for _, number, _ in rows], np.int64)
    return Encoded([text for text, _, _ in rows], classes), [raw for _, _, raw in rows]


def _fit_ensemble(
    task: Task, examples: Examples, work: Path, teacher: Scorer | None, compiled: bool
) -> Fitted:
    folders = [member_folder(work, number) for number in range(len(task.variant.members))]
    for member, folder in zip(task.variant.members, folders, strict=True):
        if not folder.exists():
            fit(member, examples, folder, work.with_suffix(f".{folder.name}.pt"), teacher, compiled)
    ensemble = Ensemble(folders)
    records = [saved.read_info(folder).training for folder in folders]
    history = {name: sum(r[name] for r in records) for name in ("seconds", "work_per_token")}
    keys = np.concatenate([saved.read_learnt_keys(folder) for folder in folders]).tolist()
    return Fitted(ensemble, ensemble.logits(task.dev.texts, lambda _: None), history, keys)
