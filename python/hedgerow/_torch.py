"""A loader as PyTorch takes it."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import torch

from hedgerow.loader import Loader


def _as_tensors(value: Any) -> Any:
    """Without a copy. Text becomes a list, and times their nanoseconds."""
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return value.tolist()
        return torch.from_numpy(value.view("int64") if value.dtype.kind == "M" else value)
    if isinstance(value, Mapping):
        return {name: _as_tensors(item) for name, item in value.items()}
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(_as_tensors(item) for item in value)
    return value


class TensorBatches(torch.utils.data.IterableDataset[Any]):
    def __init__(self, batches: Callable[[], Iterator[Any]]) -> None:
        self._batches = batches

    def __iter__(self) -> Iterator[Any]:
        return map(_as_tensors, self._batches())


class LoaderDataset(torch.utils.data.IterableDataset[Any]):
    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        # In shared memory, so that set_epoch reaches persistent workers too.
        if not torch.is_tensor(loader._start):
            loader._start = torch.tensor(loader._start).share_memory_()  # type: ignore[no-untyped-call]

    def set_epoch(self, epoch: int) -> None:
        self._loader.set_epoch(epoch)

    def __len__(self) -> int:
        return len(self._loader)

    def __iter__(self) -> Iterator[Any]:
        loader, worker = self._loader, torch.utils.data.get_worker_info()
        if worker is None:
            return map(_as_tensors, loader)
        # DataLoader takes from its workers in turn, so dealing out the steps keeps their order.
        steps = loader._batches(loader.epoch, int(loader._start[1]), worker.id, worker.num_workers)
        return map(_as_tensors, steps)
