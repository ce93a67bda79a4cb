"""A workflow for dask-jobqueue or for submitit, which is run inside `maquette shell`."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

LOOPBACK = "127.0.0.1:0"


def square(number: int) -> int:
    return number * number


def with_dask() -> None:
    from dask_jobqueue import SLURMCluster
    from distributed import Client

    cluster = SLURMCluster(
        cores=1,
        memory="1GB",
        interface="lo",
        nanny=False,
        death_timeout=600,
        scheduler_options={"dashboard": False, "dashboard_address": LOOPBACK},
        worker_extra_args=["--no-dashboard", "--dashboard-address", LOOPBACK],
    )
    with cluster, Client(cluster) as client:
        cluster.scale(jobs=2)
        client.wait_for_workers(2, timeout=600)
        total = client.submit(sum, client.map(square, range(100))).result()
        jobs = set(client.run(os.getenv, "SLURM_JOB_ID").values())
    print(f"total={total} jobs={len(jobs)}")


def place() -> tuple[int, int]:
    import submitit

    environment = submitit.JobEnvironment()
    return environment.global_rank, environment.node


class Interrupted:
    """Waits for the warning signal, on which submitit saves it and requeues its job."""

    def __call__(self) -> int:
        restarts = int(os.environ.get("SLURM_RESTART_COUNT", "0"))
        if restarts == 0:
            Path("waiting").touch()
            time.sleep(600)
        return restarts

    def checkpoint(self) -> Any:
        import submitit

        return submitit.helpers.DelayedSubmission(self)


def with_submitit() -> None:
    import submitit

    executor = submitit.AutoExecutor(folder="logs")
    assert executor.cluster == "slurm"
    executor.update_parameters(timeout_min=20, slurm_array_parallelism=2)
    squares = executor.map_array(square, [1, 2, 3])
    failing = executor.submit(square, None)
    interrupted = executor.submit(Interrupted())
    executor.update_parameters(nodes=2, tasks_per_node=2)
    places = executor.submit(place)

    while not Path("waiting").exists() and not interrupted.done():
        time.sleep(0.2)
    subprocess.run(["scancel", interrupted.job_id, "--signal", "USR2"], check=True)
    print(
        f"squares={[job.result() for job in squares]}",
        f"places={places.results()}",
        f"failure={'seen' if 'TypeError' in str(failing.exception()) else 'missed'}",
        f"restarts={interrupted.result()}",
    )


if __name__ == "__main__":
    {"dask": with_dask, "submitit": with_submitit}[sys.argv[1]]()
