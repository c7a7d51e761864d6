"""Several processes, through accelerate. Each has the whole model and state, and a share of the work."""

from collections.abc import Callable, Sequence
from typing import TypeVar, cast

import torch
from accelerate import PartialState
from accelerate.utils import broadcast_object_list, gather_object

from manyways import ManywaysError
from manyways_trainer.errors import TrainingError

Item = TypeVar("Item")
Result = TypeVar("Result")


class Ranks:
    def __init__(self, device: str = "auto") -> None:
        self._state = PartialState(cpu=device == "cpu" or not torch.cuda.is_available())
        self.device: torch.device = self._state.device
        self.count: int = self._state.num_processes
        self.is_main: bool = self._state.is_main_process

    def share(self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self._state.process_index :: self.count]

    def gather(self, own: Item) -> list[Item]:
        return cast(list[Item], gather_object([own]))

    def map(self, work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]) -> list[Result]:
        """Each process works on its share, and all get every result, in order."""
        shares = self.gather(work(self.share(items)))
        return [shares[at % self.count][at // self.count] for at in range(len(items))]

    def on_main(self, work: Callable[[], Result]) -> Result:
        """All get its result, or all raise its error, so that none is left waiting."""
        outcome: list[Result | Exception | None] = [None]
        if self.is_main:
            try:
                outcome = [work()]
            except (ManywaysError, TrainingError, OSError) as error:
                outcome = [error]
        (result,) = broadcast_object_list(outcome)
        if isinstance(result, Exception):
            raise result
        return cast(Result, result)

    def add_up(self, tensors: Sequence[torch.Tensor]) -> None:
        if self.count > 1:
            for pending in [torch.distributed.all_reduce(tensor, async_op=True) for tensor in tensors]:
                pending.wait()

    def close(self) -> None:
        self._state.destroy_process_group()
