import threading

from cpod_ros.ros.worker import Worker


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
