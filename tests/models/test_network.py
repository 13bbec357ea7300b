import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import write_tiny_encoder
from transformers import AutoModel

from weibo_mood.stages.models import bert
from weibo_mood.stages.models.dropout import Dropout
from weibo_mood.stages.models.encoders import StockEncoder, load_pretrained
from weibo_mood.stages.models.heads import HEADS
from weibo_mood.stages.models.packing import Packed
from weibo_mood.stages.models.tokens import Tokens

CPU = torch.device("cpu")
BATCHES = st.lists(st.lists(st.integers(1, 60), min_size=2, max_size=20), min_size=1, max_size=5)


@pytest.fixture(scope="module")
def packed(tiny_encoder):
    return load_pretrained(str(tiny_encoder))


@pytest.fixture(scope="module")
def stock(tiny_encoder):
    return StockEncoder(AutoModel.from_pretrained(tiny_encoder)).eval()


@given(BATCHES)
def test_packed_bert_gives_transformers_outputs_and_gradients(packed, stock, texts):
    batch = Packed.of(texts, CPU)
    ours, theirs = packed.encoder.eval()(batch), stock(batch)
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-4)
    gradients = [
        torch.autograd.grad(hidden[..., 0].sum(), words.weight)
        for hidden, words in (
            (ours, packed.encoder.words),
            (theirs, stock.model.embeddings.word_embeddings),
        )
    ]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


@given(BATCHES)
def test_the_accelerators_attention_equals_the_cpus(texts):
    batch = Packed.of(texts, CPU)
    projected = torch.randn(len(batch.ids), 3, 2, 8, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(
        bert.attend_padded(projected, batch), bert.attend_text_by_text(projected, batch)
    )


@pytest.mark.parametrize("name", HEADS)
@settings(max_examples=12)
@given(texts=BATCHES)
def test_no_head_looks_at_padding_or_at_another_text(packed, name, texts):
    torch.manual_seed(0)
    head = HEADS[name](packed.encoder.width, 3, 0.1).eval()

    def scores(some):
        batch = Packed.of(some, CPU)
        return head(packed.encoder.eval()(batch), batch.mask)

    torch.testing.assert_close(scores(texts), torch.cat([scores([text]) for text in texts]))


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.1)(torch.ones(200_001))
    assert (dropped == 0).float().mean() == pytest.approx(0.1, abs=0.003)
    assert dropped.mean() == pytest.approx(1, abs=0.003)


def test_a_checkpoint_loads_by_its_config_not_its_name(tmp_path):
    misnamed = load_pretrained(str(write_tiny_encoder(tmp_path / "chinese-roberta-wwm-ext")))
    assert isinstance(misnamed.encoder, bert.PackedBert)
    other = load_pretrained(str(write_tiny_encoder(tmp_path / "bert-base", "electra")))
    assert type(other.encoder.model).__name__ == "ElectraModel"


def test_word_pieces_past_the_budget_are_cut_from_the_middle(packed):
    [ids] = Tokens(packed.tokenizer, packed.config, 32).ids(["今天" + "abcdefgh " * 40 + "气死了"])
    tokens = [packed.tokenizer.id_to_token(number) for number in ids]
    assert len(tokens) == 32
    assert (tokens[:3], tokens[-4:]) == (["[CLS]", "今", "天"], ["气", "死", "了", "[SEP]"])


def test_a_users_special_token_is_text(packed):
    [ids] = Tokens(packed.tokenizer, packed.config, 32).ids(["好[SEP]好"])
    assert ids.count(packed.tokenizer.token_to_id("[SEP]")) == 1
