"""Continued masked-language training, on whole words."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from weibo_mood.errors import InputError
from weibo_mood.stages.models.hub import locate
from weibo_mood.stages.models.network import Network
from weibo_mood.stages.models.packing import Packed, Texts
from weibo_mood.stages.models.tokens import Tokens
from weibo_mood.stages.text.words import shared_segmenter

_MASKED_SHARE = 0.15
_UNASKED = -1
# In these, the modules beside the encoder make up the word predictor, in their order.
_MODEL_TYPES = ("bert", "roberta", "xlm-roberta", "electra")


class MaskedWords:
    def __init__(self, network: Network, encoder_name: str, texts: Sequence[str]) -> None:
        if network.config["model_type"] not in _MODEL_TYPES:
            raise InputError(
                f"Masked-language training needs an encoder of the kind {', '.join(_MODEL_TYPES)}, "
                f"and {encoder_name} is not. Leave pretrain_epochs at 0."
            )
        from transformers import AutoModelForMaskedLM, AutoTokenizer

        folder = locate(encoder_name)
        whole = AutoModelForMaskedLM.from_pretrained(folder, dtype=torch.float32)
        parts = (part for part in whole.children() if part is not whole.base_model)
        # It stays as it was, so all that is learnt goes into the encoder.
        self._predict = nn.Sequential(*parts).requires_grad_(False).to(network.hardware.device)
        self._mask_id = AutoTokenizer.from_pretrained(folder).mask_token_id
        self._vocabulary = network.tokens.tokenizer.get_vocab_size()
        self._tokens, self._texts = network.tokens, texts
        self.title = "masked words"
        self.ids: Texts = network.tokens.ids(texts)

    def draw(self, rows: NDArray[np.int64]) -> tuple[Texts, Tensor]:
        masked, targets = [], []
        for row in rows:
            ids = torch.tensor(self.ids[row])
            words = torch.tensor(word_numbers(self._tokens, self._texts[row]))
            distinct = words[words != _UNASKED].unique()
            count = max(1, round(_MASKED_SHARE * len(distinct)))
            asked = torch.isin(words, distinct[torch.randperm(len(distinct))[:count]])
            # As BERT was trained: mostly the mask, else a random token or the true one.
            luck = torch.rand(len(ids))
            shown = torch.where(luck < 0.9, torch.randint_like(ids, self._vocabulary), ids)
            shown[luck < 0.8] = self._mask_id
            masked.append(torch.where(asked, shown, ids).tolist())
            targets.append(torch.where(asked, ids, _UNASKED))
        return masked, pad_sequence(targets, batch_first=True, padding_value=_UNASKED)

    def loss(self, network: Network, batch: Packed, targets: Tensor) -> Tensor:
        targets = targets[:, : batch.mask.shape[1]]
        asked = targets != _UNASKED
        with network.hardware.autocast():
            logits = self._predict(network.encoder(batch)[asked]).float()
        total = nn.functional.cross_entropy(logits, targets[asked], reduction="sum")
        return total * len(targets) / asked.sum().clamp(min=1)


def word_numbers(tokens: Tokens, text: str) -> list[int]:
    """For each token, which of jieba's words it is part of. Special tokens are in none."""
    ends = [end for _, _, end in shared_segmenter().tokenize(text)]
    encoded = tokens.tokenizer.encode(text)
    pairs = zip(encoded.offsets, encoded.special_tokens_mask, strict=True)
    return tokens.cut([_UNASKED if special else bisect_right(ends, at[0]) for at, special in pairs])
