"""An encoder under a head, with its tokenizer."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from weibo_mood.stages.models.bert import PackedBert
from weibo_mood.stages.models.encoders import Pretrained, blank_encoder
from weibo_mood.stages.models.hardware import Hardware, pick_hardware
from weibo_mood.stages.models.heads import new_head
from weibo_mood.stages.models.packing import Batch, Packed
from weibo_mood.stages.models.saved import WEIGHTS, Advance, ModelInfo
from weibo_mood.stages.models.tokens import Tokens
from weibo_mood.stages.models.variants import Variant

_TOKENS_PER_BATCH = {"cpu": 1024, "mps": 8192, "cuda": 32768}
_TEXTS_PER_PIECE = 4096


class Network(nn.Module):
    def __init__(
        self, pretrained: Pretrained, variant: Variant, classes: int, hardware: Hardware
    ) -> None:
        super().__init__()
        self.encoder = pretrained.encoder
        self.head = new_head(variant.head, self.encoder.width, classes, variant.recipe.dropout)
        self.hardware = hardware
        self.tokens = Tokens(pretrained.tokenizer, pretrained.config, variant.text.max_tokens)
        self.config = self.tokens.config

    @classmethod
    def load(cls, folder: Path, info: ModelInfo, hardware: Hardware | None = None) -> "Network":
        """A saved network, by default on the hardware that scores it fastest."""
        tokens = Tokens.load(folder, info.variant.text.max_tokens)
        encoder = blank_encoder(tokens.config)
        # In bf16 a padded encoder's rounding would vary with the rest of the batch.
        precision = "auto" if isinstance(encoder, PackedBert) else "fp32"
        hardware = hardware or pick_hardware(precision=precision)
        pretrained = Pretrained(encoder, tokens.config, tokens.tokenizer)
        network = cls(pretrained, info.variant, len(info.labels), hardware)
        network.load_state_dict(load_file(folder / WEIGHTS), assign=True)
        for module in encoder.modules():
            if hardware.bf16 and isinstance(module, nn.Linear):
                module.bfloat16()  # Once here, not by autocast for every batch.
        for parameter in network.parameters():
            if parameter.dtype == torch.float16:
                parameter.data = parameter.data.float()
        return network.to(hardware.device).eval()

    def forward(self, batch: Batch) -> Tensor:
        with self.hardware.autocast():
            if isinstance(self.encoder, PackedBert):
                hidden = self.encoder(batch, getattr(self.head, "reads_first_token_only", False))
            else:
                hidden = self.encoder(batch)
            if self.training:
                return self.head(hidden, batch.mask).float()
        return self.head(hidden.float(), batch.mask)

    @torch.inference_mode()
    def logits(self, texts: Sequence[str], advance: Advance) -> NDArray[np.float32]:
        self.eval()
        starts = range(0, len(texts), _TEXTS_PER_PIECE)
        pieces = [texts[start : start + _TEXTS_PER_PIECE] for start in starts]
        # The tokenizer frees the interpreter, so later pieces are ready when the device is.
        with ThreadPoolExecutor(1) as ahead:
            scores = [self._score(ids, advance) for ids in ahead.map(self.tokens.ids, pieces)]
        return torch.cat(scores).cpu().numpy()

    def _score(self, ids: list[list[int]], advance: Advance) -> Tensor:
        device = self.hardware.device
        order = np.argsort([len(text) for text in ids], kind="stable")
        scores = []
        for texts in _by_tokens([ids[i] for i in order], _TOKENS_PER_BATCH[device.type]):
            scores.append(self(Packed.of(texts, device)))
            advance(len(texts))
        return torch.cat(scores)[torch.from_numpy(np.argsort(order)).to(device, non_blocking=True)]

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
        self.tokens.save(folder)


def _by_tokens(shortest_first: list[list[int]], tokens: int) -> Iterator[list[list[int]]]:
    batch: list[list[int]] = []
    for text in shortest_first:
        if batch and (len(batch) + 1) * len(text) > tokens:
            yield batch
            batch = []
        batch.append(text)
    yield batch
