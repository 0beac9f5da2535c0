"""Running cells as one SLURM job array, through submitit."""

import logging
import shutil
from collections.abc import Generator, Sequence
from importlib.util import find_spec

from zsre_bench.engine.device import DTYPES, Device, pick_device
from zsre_bench.errors import UserError, unknown
from zsre_bench.locations import cache_dir
from zsre_bench.records.store import Store
from zsre_bench.runs.cell import Cell
from zsre_bench.runs.jobs import Busy, Failure, Outcome, attempt
from zsre_bench.runs.settings import SlurmOptions

_POLL_SECONDS = 2


def job_device(options: SlurmOptions, precision: str) -> Device:
    """The jobs' device. A login node has no GPU to ask, so a GPU is taken to have bf16."""
    if find_spec("submitit") is None:
        raise UserError("--slurm needs submitit: in the checkout, run pip install '.[slurm]'.")
    if not (shutil.which("sbatch") and shutil.which("srun")):
        raise UserError("--slurm needs sbatch and srun on the PATH. Run it on a login node.")
    if not options.gpus:
        return pick_device("cpu", precision)
    if precision not in ("auto", *DTYPES):
        raise unknown("precision", precision, ["auto", *DTYPES])
    return Device("cuda:0", "bf16" if precision == "auto" else precision)


def run_on_slurm(
    cells: Sequence[Cell], store: Store, device: Device, options: SlurmOptions
) -> Generator[tuple[Cell, Outcome], None, None]:
    """Submit and wait. The jobs write their own records, and outlive this process."""
    import submitit

    if not cells:
        return
    # submitit pickles its jobs, so they go to the user's own cache and never to a shared --out.
    executor = submitit.SlurmExecutor(cache_dir() / "slurm" / "%A")
    parameters = {
        "job_name": "zsre-bench",
        "partition": options.partition,
        "account": options.account,
        "qos": options.qos,
        "constraint": options.constraint,
        "time": options.minutes,
        "gpus_per_node": options.gpus or None,
        "cpus_per_task": options.cpus,
        "mem": options.memory_gb and f"{options.memory_gb}G",
        "array_parallelism": options.parallel,
    }
    executor.update_parameters(**{k: v for k, v in parameters.items() if v is not None})
    store = Store(store.root.resolve())
    try:
        with executor.batch():
            jobs = [executor.submit(attempt, cell, store, device.name) for cell in cells]
    except submitit.core.utils.FailedJobError as error:
        cause = " ".join(str(error).split())
        raise UserError(f"SLURM refused the jobs: {cause} See the slurm.* settings.") from error
    logging.getLogger(__name__).warning(
        "Submitted job %s. It goes on if you leave; `zsre-bench leaderboard` collects its records.",
        jobs[0].job_id.partition("_")[0],
    )

    by_job = {job.job_id: cell for job, cell in zip(jobs, cells, strict=True)}
    for job in submitit.helpers.as_completed(jobs, poll_frequency=_POLL_SECONDS):
        try:
            outcome = job.result()
        except (submitit.core.utils.UncompletedJobError, submitit.core.utils.FailedJobError):
            outcome = Failure(f"Job {job.job_id} ended as {job.state}. See {job.paths.stderr}.")
        assert not isinstance(outcome, Busy), "a job waits for its cell"
        yield by_job[job.job_id], outcome
