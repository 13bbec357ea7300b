"""Made-up texts whose mood one phrase gives away, and an encoder small enough to train at once."""

import csv
import random
import string

from weibo_mood.stages.training.data import Examples, Split

PHRASES = {
    "happy": ["太开心了", "真高兴", "好幸福", "笑得合不拢嘴"],
    "angry": ["气死了", "真可恶", "太愤怒", "火冒三丈"],
    "sad": ["好难过", "想哭", "很伤感", "心都碎了"],
}
WHEN = ["今天", "昨晚", "早上", "周末", "刚才", "下午", "去年", "中午"]
WHERE = ["在地铁", "在公司", "在食堂", "在学校", "在机场", "在商场", "在公园", "在家里"]
WHAT = ["排队", "开会", "吃饭", "看球", "等人", "买菜", "跑步", "考试"]
LEARNS_QUICKLY = {"epochs": 4, "learning_rate": 3e-3, "head_learning_rate": 3e-3, "batch_size": 16}


def make_rows(count, seed=0):
    """`count` distinct (text, label) pairs."""
    chance, rows = random.Random(seed), {}
    while len(rows) < count:
        label = chance.choice(list(PHRASES))
        scene = "".join(chance.choice(words) for words in (WHEN, WHERE, WHAT))
        rows[f"{scene}，{chance.choice(PHRASES[label])}"] = label
    return list(rows.items())


def examples_of(rows):
    tenth = len(rows) // 10
    parts = rows[2 * tenth :], rows[:tenth], rows[tenth : 2 * tenth]
    splits = (Split([text for text, _ in part], [label for _, label in part]) for part in parts)
    return Examples("moods", *splits)


def write_csv(path, rows, header=("text", "label")):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_tiny_encoder(folder, model_type="bert"):
    import torch
    from transformers import AutoConfig, AutoModel, BertTokenizer

    words = "".join([*WHEN, *WHERE, *WHAT, *(p for ps in PHRASES.values() for p in ps), "，！"])
    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(words)), *letters]
    tokenizer = BertTokenizer(vocab={token: number for number, token in enumerate(tokens)})
    config = AutoConfig.for_model(
        model_type,
        vocab_size=len(tokens),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=130,
        pad_token_id=0,
    )
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def store_texts(workspace, texts, **columns):
    """Put texts in the warehouse as a crawl would."""
    import pyarrow as pa

    from weibo_mood.warehouse.schemas import ARRIVING
    from weibo_mood.warehouse.store import Warehouse
    from weibo_mood.warehouse.texts import add_crawled

    shared = {"dataset": "topic", "kind": "comment", **columns}
    rows = [{"id": f"{n}-{text}", "text": text, **shared} for n, text in enumerate(texts)]
    with Warehouse(workspace).transaction() as transaction:
        return add_crawled(transaction, pa.Table.from_pylist(rows, ARRIVING))
