"""Spreads independent tasks over cores, with results that do not depend on how many there are."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import joblib
from threadpoolctl import threadpool_limits

from graphdb import progress

WORTH_PROCESSES = 30
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")
# A worker thread does not inherit this, so the tasks within a task run one after another.
_jobs: ContextVar[int] = ContextVar("jobs", default=1)


@contextmanager
def using(jobs: int | None) -> Iterator[None]:
    """Use ``jobs`` cores, or all. Libraries get one thread each: their sums depend on the count."""
    token = _jobs.set(jobs or joblib.cpu_count())
    try:
        with threadpool_limits(1):
            yield
    finally:
        _jobs.reset(token)


def each(
    label: str, work: Callable[[Task], Outcome], tasks: Sequence[Task], *, in_python: bool = False
) -> list[Outcome]:
    """The outcome of each task, in order.

    Threads serve, since the heavy loops release the interpreter's lock. Work that is mostly
    ``in_python`` goes to processes, if there is enough of it to pay for starting them.
    """
    prefer = "processes" if in_python and len(tasks) >= WORTH_PROCESSES else "threads"
    runner = joblib.Parallel(
        min(_jobs.get(), max(len(tasks), 1)), prefer=prefer, return_as="generator"
    )
    outcomes = []
    with progress.step(label, len(tasks)) as advance:
        for outcome in runner(
            joblib.delayed(_alone)(work, task, prefer == "processes") for task in tasks
        ):
            outcomes.append(outcome)
            advance()
    return outcomes


def _alone(work: Callable[[Task], Outcome], task: Task, in_own_process: bool) -> Outcome:
    if not in_own_process:
        return work(task)
    with threadpool_limits(1):
        return work(task)
