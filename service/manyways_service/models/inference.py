"""How every torch model here is run: with no gradients, no KV cache and no cuDNN attention."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from transformers import PreTrainedModel


class _CudnnAttention:
    """It is torch's default on recent cards, compiles a plan for each new shape, and can be silently wrong
    (github.com/pytorch/pytorch/issues/193893).

    Its switch is the whole process's, so with `sdpa_kernel` one thread's leaving would turn it on under
    another. Here the last pass to end gives the host program its own setting back.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._passes = 0
        self._was_on = False

    @contextmanager
    def off(self) -> Iterator[None]:
        with self._lock:
            if not self._passes:
                self._was_on = torch.backends.cuda.cudnn_sdp_enabled()
                torch.backends.cuda.enable_cudnn_sdp(False)
            self._passes += 1
        try:
            yield
        finally:
            with self._lock:
                self._passes -= 1
                if not self._passes:
                    torch.backends.cuda.enable_cudnn_sdp(self._was_on)


_CUDNN_ATTENTION = _CudnnAttention()


@contextmanager
def inference() -> Iterator[None]:
    with torch.inference_mode(), _CUDNN_ATTENTION.off():
        yield


def keep_no_cache(model: torch.nn.Module) -> None:
    """A decoder would hold every layer's keys and values, which `Footprint` does not count."""
    for part in model.modules():
        if isinstance(part, PreTrainedModel):
            part.config.use_cache = False
