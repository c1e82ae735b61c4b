import os
import signal
import threading
import time
from pathlib import Path

import pytest

distributed = pytest.importorskip("distributed")


@pytest.mark.slow
def test_margins_do_not_depend_on_workers_their_order_or_their_death(street, cpod):
    command = ["--model", street.model, "--no-cache", "--threads", 1]
    cpod("calibrate", *street.bags, *command, "-o", "one.yaml")
    cpod("calibrate", *street.bags[::-1], *command, "--jobs", 2, "-o", "two.yaml")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **local) as cluster:
        killed = []

        def kill_a_worker_at_work():
            deadline = time.monotonic() + 120
            while len(cluster.scheduler.tasks) < 5 and time.monotonic() < deadline:
                time.sleep(0.001)
            killed.append(len(cluster.scheduler.tasks))
            os.kill(cluster.workers[0].pid, signal.SIGKILL)

        killer = threading.Thread(target=kill_a_worker_at_work)
        killer.start()
        cpod(
            "calibrate",
            *street.bags,
            *command,
            "--scheduler",
            cluster.scheduler_address,
            "-o",
            "killed.yaml",
        )
        killer.join()
    assert killed[0] >= 5
    assert (
        Path("one.yaml").read_text()
        == Path("two.yaml").read_text()
        == Path("killed.yaml").read_text()
    )
