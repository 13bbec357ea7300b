"""Gives transformers' models linear layers that work on rows, the only kind that int8 takes."""

from torch import Tensor, nn


class _OnRows(nn.Linear):
    def forward(self, values: Tensor) -> Tensor:
        rows = super().forward(values.reshape(-1, self.in_features))
        return rows.reshape(*values.shape[:-1], self.out_features)


def use_row_layers(model: nn.Module, transposed_too: bool) -> None:
    """GPT-2 stores its weights transposed, so for it this changes their saved form."""
    from transformers.pytorch_utils import Conv1D

    for name, layer in list(model.named_modules()):
        if type(layer) is nn.Linear:
            weight = layer.weight
        elif transposed_too and isinstance(layer, Conv1D):
            weight = nn.Parameter(layer.weight.detach().T.contiguous())
        else:
            continue
        on_rows = _OnRows(weight.shape[1], weight.shape[0], device="meta")
        on_rows.weight, on_rows.bias = weight, layer.bias
        model.set_submodule(name, on_rows)
