import threading

from cpod_ros.ros.health import ERROR, OK, STALE, Health
from cpod_ros.ros.worker import Worker


def test_lateness_is_judged_by_age_unless_the_stamps_are_another_clocks():
    health = Health(timeout=1, deadline=0.2)
    for latency, age, level in (
        (0.05, 0.1, OK),
        (0.05, 0.3, ERROR),
        (0.05, 1e8, OK),
        (0.3, 1e8, ERROR),
    ):
        health.on_input(10)
        health.on_result(10, latency, age)
        assert health.state(10)[0] == level


def test_a_hung_network_is_late_and_then_silence_is_stale():
    health = Health(timeout=1, deadline=0.2)
    health.on_result(0, 0.01, 0.01)
    health.on_input(0)
    assert [health.state(now)[0] for now in (0.1, 0.5, 1.5)] == [OK, ERROR, STALE]


def test_the_newest_frame_wins_and_cameras_take_turns():
    done, gate, started = [], threading.Semaphore(0), threading.Semaphore(0)

    class Lane:
        def prepare(self, frame, buffer):
            pass

        def process(self, frame, buffer):
            done.append(frame)
            started.release()
            gate.acquire()

    worker, busy, quiet = Worker(), Lane(), Lane()
    worker.start(lambda: None)
    worker.submit(busy, "busy 1")
    started.acquire()
    displaced = [
        worker.submit(*job) for job in ((busy, "busy 2"), (quiet, "quiet 1"), (busy, "busy 3"))
    ]
    for number in (4, 5):
        gate.release()
        started.acquire()
        worker.submit(busy, f"busy {number}")
    worker.forget(busy)
    gate.release()
    worker.stop()
    assert displaced == [False, False, True]
    assert done in (["busy 1", "quiet 1", "busy 4"], ["busy 1", "busy 3", "quiet 1"])
