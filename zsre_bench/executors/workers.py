"""One worker process for each device, so that not even a killed cell takes the run with it."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from zsre_bench.cells.cell import Cell
from zsre_bench.cells.pace import Outlook
from zsre_bench.engine.allocator import tune_process
from zsre_bench.engine.nvidia import hide_gpus
from zsre_bench.executors.jobs import Busy, Failure, Job, Outcome


def run_in_workers(
    jobs: Sequence[Job], devices: Sequence[str], progress: Callable[[Cell, Outlook], None]
) -> Generator[tuple[Job, Outcome], None, None]:
    """Yield each job as it ends. One that another run has in hand is waited for last."""
    if devices.count("cpu") > 1:  # threads that spin while they wait would starve one another
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    queue = deque((job, False) for job in jobs)
    workers = [_Worker(device) for device in devices[: len(jobs)]]
    running: dict[_Worker, Job] = {}
    try:
        while queue or running:
            for worker in workers:
                if queue and worker not in running:
                    running[worker], patient = queue.popleft()
                    worker.send(running[worker], patient)
            ready = wait([worker.pipe for worker in running])
            for worker in [worker for worker in running if worker.pipe in ready]:
                message = worker.receive()
                if isinstance(message, Outlook):
                    progress(running[worker].cell, message)
                elif isinstance(message, Busy):
                    queue.append((running.pop(worker), True))
                else:
                    yield running.pop(worker), message
    finally:
        for worker in workers:
            worker.stop(force=worker in running)


class _Worker:
    def __init__(self, device: str) -> None:
        self._device = device
        self._start()

    def send(self, job: Job, patient: bool) -> None:
        if not self._process.is_alive():
            self._start()
        with suppress(ConnectionError):  # `receive` reports a worker that died
            self.pipe.send((job, patient))

    def receive(self) -> Outlook | Outcome | Busy:
        try:
            message: Outlook | Outcome | Busy = self.pipe.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            code = self._process.exitcode or 0
            cause = (
                f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited ({code})"
            )
            hint = " The system does that when memory runs out." if code == -9 else ""
            return Failure(f"Its process {cause}.{hint}")
        if isinstance(message, Failure) and self._device != "cpu":
            self.stop()  # an error can leave a GPU unusable for the rest of its process's life
        return message

    def stop(self, *, force: bool = False) -> None:
        self.pipe.close()
        if force:
            self._process.kill()
        self._process.join()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
        self.pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, self._device))
        # The worker inherits this, so that Ctrl-C is the parent's business from the start.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self._process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
        far_end.close()


def _serve(pipe: Connection, device: str) -> None:
    if device == "cpu":
        hide_gpus()
    tune_process()
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            job, patient = pipe.recv()
            pipe.send(job.attempt(device, wait=patient, progress=pipe.send))


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
