"""Checks many files: in worker processes once that pays, and with a progress bar on a terminal."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Iterator
from time import monotonic

from .config.resolve import load_plugins
from .config.settings import Settings
from .jobs import Job, Outcome, failure, perform

# In seconds. The first files pay for imports, so the pace is not judged before WARM_UP.
WARM_UP = 0.15
WORTH_WORKERS = 0.5
WORTH_A_BAR = 0.3


def perform_all(jobs: list[Job], settings: Settings) -> list[Outcome]:
    gc.enable()
    outcomes, start = [], monotonic()
    pending = _outcomes(jobs, settings)
    for outcome in pending:
        outcomes.append(outcome)
        if monotonic() - start > WORTH_A_BAR and len(outcomes) < len(jobs) and sys.stderr and sys.stderr.isatty():
            return outcomes + _with_bar(pending, len(outcomes), len(jobs), settings)
    return outcomes


def _outcomes(jobs: list[Job], settings: Settings) -> Iterator[Outcome]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    start = monotonic()
    for done, job in enumerate(jobs):
        left, elapsed = len(jobs) - done, monotonic() - start
        pays = done and elapsed > WARM_UP and elapsed / done * left > WORTH_WORKERS
        workers = min(settings.jobs or (cores if pays else 1), left, 32)
        if workers > 1:
            yield from _in_workers(jobs[done:], workers, settings)
            return
        yield perform(job)


def _in_workers(jobs: list[Job], workers: int, settings: Settings) -> Iterator[Outcome]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    done = 0
    while done < len(jobs):
        pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(settings,))
        batch = 1 if workers == 1 else min(len(jobs) // (8 * workers) + 1, 16)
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
    outcomes, drawn = [], 0.0
    # It draws from this thread, as workers may yet be forked.
    with Progress(
        "checking", BarColumn(), MofNCompleteColumn(), console=console, transient=True, auto_refresh=False
    ) as bar:
        task = bar.add_task("", total=total, completed=done)
        for outcome in pending:
            outcomes.append(outcome)
            bar.advance(task)
            if monotonic() - drawn > 0.1:
                drawn = monotonic()
                bar.refresh()
    return outcomes
