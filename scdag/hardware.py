"""Chooses the device and the number format from the machine."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import torch

from .files import InputError

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


class Hardware(NamedTuple):
    device: torch.device
    dtype: torch.dtype
    trains_in_int8: bool = False  # the matrix products of the fast path; all else is in `dtype`

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32)

    def for_each(self, work: Callable[[Any], None], items: Sequence[Any]) -> None:
        """On a CPU, a thread for each item gets more done than all threads on one item after another."""
        threads = torch.get_num_threads()
        if self.device.type != "cpu" or not 1 < threads <= len(items):
            for item in items:
                work(item)
            return
        try:
            with ThreadPoolExecutor(threads, initializer=_use_one_thread) as pool:
                list(pool.map(work, items))
        finally:
            torch.set_num_threads(threads)  # threads that start later take the last value set


def _use_one_thread() -> None:
    torch.get_num_threads()  # a thread's first call resets its count, so it must come before ours
    torch.set_num_threads(1)


def cpu_has(*features: str) -> bool:
    return any(torch.cpu.get_capabilities().get(feature) for feature in features)


def int8_pays(device: torch.device) -> bool:
    return device.type == "cpu" and cpu_has("avx2")


def choose_hardware(device: str = "auto", precision: str = "auto") -> Hardware:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    available = [name for name, found in present.items() if found]
    if device == "auto":
        device = available[0]
    elif device not in available:
        raise InputError(f"device {device!r} is not available; this machine has: {', '.join(available)}")
    # With AMX, int8 is not known to beat bf16.
    int8 = precision == "int8" or (precision == "auto" and not cpu_has("amx_bf16"))
    int8 &= int8_pays(torch.device(device))
    if precision not in _DTYPES and device == "cuda":
        precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    elif precision not in _DTYPES:
        # Without its own instructions, bf16 is slower than fp32.
        precision = "bf16" if device == "cpu" and cpu_has("avx512_bf16", "amx_bf16") else "fp32"
    return Hardware(torch.device(device), _DTYPES[precision], int8)
