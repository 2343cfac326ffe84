"""Importing this lets `dask.array` have ndfuse's arrays as its chunks."""

from typing import Any

from dask.array.chunk_types import register_chunk_type
from dask.array.dispatch import percentile_lookup
from distributed import WorkerPlugin

import ndfuse as nd

register_chunk_type(nd.Array)


def _percentile(chunk: nd.Array, *args: Any, **kwargs: Any) -> Any:
    return percentile_lookup(chunk.to_numpy(), *args, **kwargs)


percentile_lookup.register(nd.Array, _percentile)


class FollowLimits(WorkerPlugin):
    """Gives ndfuse on each worker that worker's memory limit and threads."""

    name = "ndfuse-limits"

    def setup(self, worker: Any) -> None:
        env = nd.env
        self._before = env.max_primary_memory, env.max_pool_memory, env.max_threads
        env.max_threads = worker.state.nthreads
        if limit := worker.memory_manager.memory_limit:
            env.max_primary_memory = limit
            # Dask spills by the process's size, and does not know that the pool could give way.
            env.max_pool_memory = limit // 8

    def teardown(self, worker: Any) -> None:
        nd.env.max_primary_memory, nd.env.max_pool_memory, nd.env.max_threads = self._before
