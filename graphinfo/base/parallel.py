"""Independent work, through joblib, so that `joblib.parallel_config` decides where it runs."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs

from .progress import progress

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")


def spread(
    work: Callable[[Shared, Task], Result],
    shared: Shared,
    tasks: Sequence[Task],
    *,
    n_jobs: int | None,
    description: str,
) -> list[Result]:
    """`[work(shared, task) for task in tasks]`, on `n_jobs` workers.

    Each worker gets one share of the tasks, so `shared` (the data) travels to it once. Give each
    task its own generator, from `rng.spawn`, and results do not depend on `n_jobs`.
    """
    workers = min(effective_n_jobs(n_jobs), len(tasks)) if len(tasks) > 1 else 1
    if workers == 1:
        return [work(shared, task) for task in progress(description, tasks)]
    calls = (delayed(_run_share)(work, shared, tasks[start::workers]) for start in range(workers))
    finished = Parallel(n_jobs=workers, batch_size=1, return_as="generator")(calls)
    shares = list(progress(description, finished, total=workers))
    return [shares[place % workers][place // workers] for place in range(len(tasks))]


def _run_share(
    work: Callable[[Shared, Task], Result], shared: Shared, tasks: Sequence[Task]
) -> list[Result]:
    return [work(shared, task) for task in tasks]
