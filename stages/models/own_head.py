"""A user's own head, named as module:Class."""

import hashlib
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

import torch
from torch import nn

from weibo_mood.errors import InputError

_CONTRACT = (
    "A head is built as Class(width, classes, dropout). Called with token vectors [texts, longest, "
    "width] and their mask [texts, longest], it gives scores [texts, classes]."
)
_WIDTH, _CLASSES = 768, 3


def own_head(name: str) -> type[nn.Module]:
    """The name may come from a stranger's model.json, so nothing but a torch module is taken."""
    module, _, attribute = name.partition(":")
    parts = module.split(".")
    if not all(part.isidentifier() for part in (*parts, attribute)):
        raise InputError(f"{name} can't name a head. Write module:Class, as in my_heads:Gated.")
    # Some of these do things when they are merely imported.
    if parts[0] in sys.stdlib_module_names or "__main__" in parts:
        raise InputError(
            f"{module} is a program or a part of Python. Put the head in a module of its own."
        )
    try:
        found = getattr(import_module(module), attribute, None)
    except Exception as error:  # A user's module can fail in any way.
        raise InputError(
            f"The head {name} can't be imported ({error}). Install its module, or put the "
            "module's folder on PYTHONPATH."
        ) from error
    if not (isinstance(found, type) and issubclass(found, nn.Module)):
        raise InputError(
            f"{module} has no subclass of torch.nn.Module named {attribute}. {_CONTRACT}"
        )
    return found


@cache
def try_own_head(name: str) -> None:
    """Refuse now what would fail, or mislead, after the encoder has loaded."""
    head_class = own_head(name)
    with torch.random.fork_rng([]), torch.no_grad():
        torch.manual_seed(0)
        mask = torch.arange(24) < torch.tensor([[24], [8]])
        hidden = torch.randn(*mask.shape, _WIDTH) * mask[..., None]
        try:
            head = head_class(_WIDTH, _CLASSES, 0.1).eval()
            together, alone = head(hidden, mask), head(hidden[1:, :8], mask[1:, :8])
            shape = list(together.shape)
        except Exception as error:
            raise InputError(f"The head {name} fails ({error}). {_CONTRACT}") from error
    if shape != [2, _CLASSES]:
        raise InputError(f"The head {name} gives {shape} for 2 texts and 3 classes. {_CONTRACT}")
    if not torch.allclose(together[1:], alone, rtol=1e-3, atol=1e-4):
        raise InputError(
            f"The head {name} scores a text differently beside a longer one. Use the mask to leave "
            "padding out of its means, maxima and attention."
        )


def source_digest(name: str) -> str:
    """Changes when the head's file is edited."""
    file = getattr(sys.modules[own_head(name).__module__], "__file__", None)
    return hashlib.sha256(Path(file).read_bytes()).hexdigest() if file else ""
