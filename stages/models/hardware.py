"""Picks the device and the precision."""

import ctypes
import os
import platform
from dataclasses import dataclass

import torch

from weibo_mood.errors import InputError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bf16: bool

    def autocast(self) -> torch.autocast:
        # A CUDA graph would replay cached casts of weights that have changed since.
        return torch.autocast(self.device.type, torch.bfloat16, self.bf16, cache_enabled=False)

    def __str__(self) -> str:
        return f"{self.device.type.upper()}, {'bf16' if self.bf16 else 'fp32'}"


def pick_hardware(device: str = "auto", precision: str = "auto") -> Hardware:
    available = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if device == "auto":
        device = next(kind for kind, present in available.items() if present)
    elif not available[device]:
        raise InputError(f"torch finds no {device} device here. Leave the device on auto.")
    if device == "cpu":
        _keep_freed_memory()
        # oneDNN keeps megabytes for each of 1,024 shapes, and nearly every batch is a new shape.
        for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(cache, "64")
    bf16 = _has_bf16(device) if precision == "auto" else precision == "bf16"
    return Hardware(torch.device(device), bf16)


def _has_bf16(device: str) -> bool:
    """Only in hardware: emulated bf16 is slower than fp32."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return device == "cpu" and bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def _keep_freed_memory() -> None:
    """glibc hands each large tensor back to the kernel, and then faults its pages in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 1 << 30)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
