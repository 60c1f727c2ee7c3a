"""Checks many files: in worker processes once that pays, and with a progress bar on a terminal."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Iterator
from time import monotonic

from .config.resolve import load_plugins
from .config.settings import Settings
from .discovery import Target
from .jobs import Job, Outcome, failure, perform

# Work is counted in bytes of graph, of which a core checks some 20 MB a second.
WORK_OF_ANY_FILE = 8_000
MOST_WORK_OF_A_FILE = 400_000  # The rest of a larger one is mostly weights, which are not read.
WORK_FOR_A_WORKER = 2_000_000  # Two workers break even at half of this each.
MAX_WORKERS = 32
MAX_BATCH = 16

SECONDS_BEFORE_A_BAR = 0.3
SECONDS_BETWEEN_DRAWS = 0.1


def perform_all(jobs: list[Job], settings: Settings) -> list[Outcome]:
    gc.enable()
    workers = min(settings.jobs or workers_that_pay(jobs, _cores()), len(jobs), MAX_WORKERS)
    if workers == 1:
        return _awaited(map(perform, jobs), len(jobs), settings)
    # A large file that came last would leave the other workers idle.
    order = sorted(range(len(jobs)), key=lambda index: -_size(jobs[index].target))
    pending = _in_workers([jobs[index] for index in order], workers, settings)
    outcomes = dict(zip(order, _awaited(pending, len(jobs), settings)))
    return [outcomes[index] for index in range(len(jobs))]


def _awaited(pending: Iterator[Outcome], total: int, settings: Settings) -> list[Outcome]:
    is_watched = sys.stderr is not None and sys.stderr.isatty()
    start = monotonic()
    outcomes = []
    for outcome in pending:
        outcomes.append(outcome)
        if is_watched and len(outcomes) < total and monotonic() - start > SECONDS_BEFORE_A_BAR:
            return outcomes + _with_bar(pending, len(outcomes), total, settings)
    return outcomes


def workers_that_pay(jobs: list[Job], cores: int) -> int:
    """How many processes to check in. One means this one."""
    work = sum(WORK_OF_ANY_FILE + min(_size(job.target), MOST_WORK_OF_A_FILE) for job in jobs)
    return max(1, min(work // WORK_FOR_A_WORKER, cores))


def _size(target: Target) -> int:
    if target.data is not None:
        return len(target.data)
    return os.path.getsize(target.path) if os.path.isfile(target.path) else 0


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _in_workers(jobs: list[Job], workers: int, settings: Settings) -> Iterator[Outcome]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    # Where a worker is spawned and not forked, Python would import its own library from the working folder first.
    os.environ["PYTHONSAFEPATH"] = "1"
    done = 0
    while done < len(jobs):
        pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(settings,))
        batch = 1 if workers == 1 else min(len(jobs) // (32 * workers) + 1, MAX_BATCH)
        try:
            for outcome in pool.map(perform, jobs[done:], chunksize=batch):
                done += 1
                yield outcome
        except BrokenProcessPool:
            # Only with a single worker is it certain which file ended the process.
            if workers == 1:
                yield Outcome(failure(jobs[done].target.path, "internal-error", "the process that checked it died"))
                done += 1
            workers = 1
        finally:
            pool.shutdown(cancel_futures=True)


def _start_worker(settings: Settings) -> None:
    import signal

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker without a traceback.
    load_plugins(settings)


def _with_bar(pending: Iterator[Outcome], done: int, total: int, settings: Settings) -> list[Outcome]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    console = Console(stderr=True, no_color=True if settings.color == "never" else None)
    outcomes = []
    drawn = 0.0
    # It draws from this thread, as workers may yet be forked.
    with Progress(
        "checking", BarColumn(), MofNCompleteColumn(), console=console, transient=True, auto_refresh=False
    ) as bar:
        task = bar.add_task("", total=total, completed=done)
        for outcome in pending:
            outcomes.append(outcome)
            bar.advance(task)
            if monotonic() - drawn > SECONDS_BETWEEN_DRAWS:
                drawn = monotonic()
                bar.refresh()
    return outcomes
