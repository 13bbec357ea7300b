"""An untrained student, with a vocabulary from the texts and embeddings from its teacher."""

from pathlib import Path

import torch
from safetensors import safe_open
from tokenizers import Tokenizer

from weibo_mood.stages.models.encoders import Pretrained
from weibo_mood.stages.models.saved import WEIGHTS
from weibo_mood.stages.models.student import MODEL_TYPE, Student
from weibo_mood.stages.models.tokens import TOKENIZER
from weibo_mood.stages.training.task import Task
from weibo_mood.stages.training.vocabulary import of_characters

_SHAPE = {
    "word_width": 128,
    "pair_rows": 180_000,
    "pair_width": 32,
    "channels": 256,
    "memory": 128,
    "dropout": 0.1,
}
_VOCABULARY = 9000
_TEXTS_FOR_THE_VOCABULARY = 100_000
_TEACHERS_WORDS = "encoder.words.weight"


def new_student(task: Task) -> Pretrained:
    sample = task.all_texts[:: 1 + len(task.all_texts) // _TEXTS_FOR_THE_VOCABULARY]
    tokenizer = of_characters(sample, _VOCABULARY, "[CLS] $A")
    config = {"model_type": MODEL_TYPE, "vocab_size": tokenizer.get_vocab_size(), **_SHAPE}
    student = Student(config)
    with torch.no_grad():
        if task.teaching:
            _take_embeddings(student.words.weight, tokenizer, task.teaching.folder)
        student.words.weight.mul_(0.3)
    return Pretrained(student, config, tokenizer)


def _take_embeddings(ours: torch.Tensor, tokenizer: Tokenizer, teacher: Path) -> None:
    """The main directions of a BERT teacher's embeddings, for the tokens that it has too."""
    if not (teacher / TOKENIZER).exists():
        return
    with safe_open(teacher / WEIGHTS, "pt") as weights:
        if _TEACHERS_WORDS not in set(weights.keys()):
            return
        table = weights.get_tensor(_TEACHERS_WORDS).float()
    theirs = Tokenizer.from_buffer((teacher / TOKENIZER).read_bytes()).get_vocab()
    shared = sorted(
        (n, theirs[word]) for word, n in tokenizer.get_vocab().items() if word in theirs
    )
    if len(shared) < 2:
        return
    rows, their_rows = map(list, zip(*shared, strict=True))
    vectors = table[their_rows] - table[their_rows].mean(0)
    main = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[: ours.shape[1]].T
    ours[rows, : main.shape[1]] = main / main.std()
