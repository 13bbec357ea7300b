"""The whole step as one CUDA graph: at 32 short texts, a GPU otherwise waits on Python."""

from dataclasses import dataclass

import torch
from torch import Tensor

from weibo_mood.progress import log
from weibo_mood.stages.models.bert import PackedBert
from weibo_mood.stages.models.heads import HEADS
from weibo_mood.stages.models.packing import Packed, Texts, with_filler
from weibo_mood.stages.training.lessons import Classification
from weibo_mood.stages.training.stepping import Stepper

# Libraries set themselves up in the first steps, and that must not be captured.
_STEPS_BEFORE_CAPTURE = 3


def can_be_captured(stepper: Stepper) -> bool:
    """Only our own layers are known never to read a value back to the CPU."""
    return (
        stepper.network.hardware.device.type == "cuda"
        and isinstance(stepper.network.encoder, PackedBert)
        and type(stepper.network.head) in HEADS.values()
        and isinstance(stepper.lesson, Classification)
        and isinstance(stepper.optimiser, torch.optim.AdamW)
    )


def fixed_shape(
    texts: Texts, targets: Tensor, most_texts: int, longest: int
) -> tuple[Packed, Tensor]:
    """The batch on the CPU, filled up to one of a few shapes with texts that teach nothing."""
    filled = with_filler(texts, most_texts, longest)
    targets = torch.cat([targets, targets.new_zeros(len(filled) - len(texts), targets.shape[1])])
    return Packed.of(filled, torch.device("cpu"), longest), targets


@dataclass(frozen=True)
class _Captured:
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    loss: Tensor


class GraphedStepper:
    """Keeps a graph for each token count. Where capture fails, it goes on with plain steps."""

    def __init__(self, plain: Stepper) -> None:
        self._plain = plain
        self._device = plain.network.hardware.device
        self._longest = max(2, *map(len, plain.lesson.ids))
        self._graphs: dict[int, _Captured] | None = {}
        self._pool = torch.cuda.graph_pool_handle()
        self._stream = torch.cuda.Stream()
        self._steps = 0
        for group in plain.optimiser.param_groups:
            # A graph would freeze a number, but reads a tensor anew each time.
            group["lr"] = torch.tensor(float(group["lr"]), device=self._device)
            group["capturable"] = True

    def step(self, texts: Texts, targets: Tensor) -> Tensor:
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            self._steps += 1
            loss = self._replay(texts, targets) if self._steps > _STEPS_BEFORE_CAPTURE else None
            if loss is None:
                loss = self._plain.step(texts, targets)
        torch.cuda.current_stream().wait_stream(self._stream)
        return loss

    def _replay(self, texts: Texts, targets: Tensor) -> Tensor | None:
        if self._graphs is None:
            return None
        batch, targets = fixed_shape(texts, targets, self._plain.batch_size, self._longest)
        values, tokens = [batch.ids, batch.mask, batch.slots, targets], len(batch.ids)
        if tokens not in self._graphs:
            try:
                self._graphs[tokens] = self._capture([value.to(self._device) for value in values])
            except RuntimeError as error:  # Running out of memory is one.
                log.info("Training on without CUDA graphs: %s", str(error).partition("\n")[0])
                self._graphs = None
                self._plain.optimiser.zero_grad()
                return None
        captured = self._graphs[tokens]
        for static, value in zip(captured.inputs, values, strict=True):
            static.copy_(value.pin_memory(), non_blocking=True)
        captured.graph.replay()
        return captured.loss.clone()  # The graphs share memory, so the next may overwrite it.

    def _capture(self, inputs: list[Tensor]) -> _Captured:
        ids, mask, slots, targets = inputs
        batch = Packed(ids, mask, slots, lengths=[])
        # A rehearsal lets cuDNN and cuBLAS plan for this shape. Its gradient is thrown away.
        self._plain.learn(batch, targets)
        self._plain.optimiser.zero_grad()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
            loss = self._plain.learn(batch, targets)
            self._plain.update()
        return _Captured(graph, inputs, loss)
