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


def test_a_frame_that_arrives_meanwhile_is_prepared_in_the_other_buffer():
    """Or its pixels would replace those that the network is reading."""
    buffers, read, gate, started = [None, None], [], threading.Semaphore(0), threading.Semaphore(0)

    class Lane:
        def prepare(self, frame, buffer):
            buffers[buffer] = frame

        def process(self, frame, buffer):
            started.release()
            gate.acquire()
            read.append((frame, buffers[buffer]))

    worker, lane = Worker(), Lane()
    worker.start(lambda: None)
    worker.submit(lane, 0)
    started.acquire()
    # The first inference is thought to take no time, so it is always about to end.
    for displaced_then_kept in (1, 2):
        worker.submit(lane, displaced_then_kept)
    meanwhile = set(buffers)
    gate.release()
    started.acquire()
    worker.submit(lane, 3)
    gate.release(2)
    started.acquire()
    worker.stop()
    assert meanwhile == {0, 2} and read == [(0, 0), (2, 2), (3, 3)]
