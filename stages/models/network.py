"""An encoder under a head, with its tokenizer."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from weibo_mood.durable import write_json
from weibo_mood.stages.models.bert import PackedBert
from weibo_mood.stages.models.encoders import Pretrained, blank_encoder, longest_input, token_ids
from weibo_mood.stages.models.hardware import Hardware, pick_hardware
from weibo_mood.stages.models.heads import HEADS
from weibo_mood.stages.models.packing import Batch
from weibo_mood.stages.models.saved import WEIGHTS, Advance, ModelInfo
from weibo_mood.stages.models.variants import Variant

_ENCODER_CONFIG = "encoder.json"
_TOKENIZER = "tokenizer.json"
_TOKENS_PER_BATCH = {"cpu": 1024, "mps": 8192, "cuda": 32768}


class Network(nn.Module):
    def __init__(
        self, pretrained: Pretrained, variant: Variant, classes: int, hardware: Hardware
    ) -> None:
        super().__init__()
        self.encoder = pretrained.encoder
        self.head = HEADS[variant.head](self.encoder.width, classes, variant.recipe.dropout)
        self.hardware = hardware
        self.config = pretrained.config
        self._tokenizer = pretrained.tokenizer
        budget = variant.text.max_tokens
        self._budget = min(budget, longest_input(self.config) or budget)

    @classmethod
    def load(cls, folder: Path, info: ModelInfo) -> "Network":
        """A saved network, for scoring."""
        config = json.loads((folder / _ENCODER_CONFIG).read_bytes())
        tokenizer = Tokenizer.from_buffer((folder / _TOKENIZER).read_bytes())
        encoder = blank_encoder(config)
        # In bf16 a padded encoder's rounding would vary with the rest of the batch.
        hardware = pick_hardware(precision="auto" if isinstance(encoder, PackedBert) else "fp32")
        network = cls(
            Pretrained(encoder, config, tokenizer), info.variant, len(info.labels), hardware
        )
        network.load_state_dict(load_file(folder / WEIGHTS), assign=True)
        for module in encoder.modules():
            if hardware.bf16 and isinstance(module, nn.Linear):
                module.bfloat16()  # Once here, not by autocast for every batch.
        for parameter in network.parameters():
            if parameter.dtype == torch.float16:
                parameter.data = parameter.data.float()
        return network.to(hardware.device)

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        return token_ids(self._tokenizer, texts, self._budget)

    def forward(self, texts: Sequence[Sequence[int]]) -> Tensor:
        batch = Batch.of(texts, self.hardware.device)
        with self.hardware.autocast():
            hidden = self.encoder(batch)
            if self.training:
                return self.head(hidden, batch.mask).float()
        return self.head(hidden.float(), batch.mask)

    @torch.inference_mode()
    def logits(self, texts: Sequence[str], advance: Advance) -> NDArray[np.float32]:
        self.eval()
        ids = self.tokenize(texts)
        order = np.argsort([len(text) for text in ids], kind="stable")
        scores = []
        for batch in _by_tokens(
            [ids[i] for i in order], _TOKENS_PER_BATCH[self.hardware.device.type]
        ):
            scores.append(self(batch))
            advance(len(batch))
        return torch.cat(scores).cpu().numpy()[np.argsort(order)]

    def work_per_token(self) -> int:
        """Roughly, the multiplications that scoring one token takes: a cost that needs no clock."""
        layers = (module for module in self.modules() if not isinstance(module, nn.Embedding))
        return sum(p.numel() for layer in layers for p in layer.parameters(recurse=False))

    def compact_state(self) -> dict[str, Tensor]:
        """A copy of the weights as they are saved: fp16 halves the size and keeps the scores."""
        state = {name: tensor.cpu().clone() for name, tensor in self.named_buffers()}
        state |= {
            name: p.detach().half().cpu()
            for name, p in self.named_parameters(remove_duplicate=False)
        }
        return {name: state[name].contiguous() for name in self.state_dict()}

    def save(self, folder: Path) -> None:
        save_file(self.compact_state(), folder / WEIGHTS)
        write_json(folder / _ENCODER_CONFIG, self.config)
        (folder / _TOKENIZER).write_text(self._tokenizer.to_str(), encoding="utf-8")


def _by_tokens(shortest_first: list[list[int]], tokens: int) -> Iterator[list[list[int]]]:
    batch: list[list[int]] = []
    for text in shortest_first:
        if batch and (len(batch) + 1) * len(text) > tokens:
            yield batch
            batch = []
        batch.append(text)
    yield batch
