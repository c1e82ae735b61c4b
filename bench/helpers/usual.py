"""YOLOv3 as a competent user would run it: on OpenCV DNN, ONNX Runtime or OpenVINO."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from bench.helpers.common import SIZE
from cpod_ros.detector.providers import import_runtime

THRESHOLD, NMS_IOU = 0.5, 0.45


def blob_of(image: Any) -> tuple[Any, float, Any]:
    scale = min(SIZE[0] / image.shape[1], SIZE[1] / image.shape[0])
    small = cv2.resize(image, (round(image.shape[1] * scale), round(image.shape[0] * scale)))
    spare = np.subtract(SIZE, small.shape[1::-1])
    (left, top), (right, bottom) = spare // 2, spare - spare // 2
    padded = cv2.copyMakeBorder(
        small, top, bottom, left, right, cv2.BORDER_CONSTANT, value=(128,) * 3
    )
    return cv2.dnn.blobFromImage(padded, 1 / 255, swapRB=True), scale, spare // 2


def boxes_of(centres: Any, sizes: Any, scores: Any, scale: float, offset: Any) -> tuple[Any, ...]:
    classes, best = scores.argmax(axis=1), scores.max(axis=1)
    sure = best > THRESHOLD
    boxes = np.hstack([centres[sure] - sizes[sure] / 2 - offset, sizes[sure]]) / scale
    kept = list(
        cv2.dnn.NMSBoxesBatched(
            boxes.tolist(), best[sure].tolist(), classes[sure].tolist(), THRESHOLD, NMS_IOU
        )
    )
    return boxes[kept], best[sure][kept], classes[sure][kept]


def opencv_detector(cfg: Path, weights: Path) -> Callable[[Any], Any]:
    network = cv2.dnn.readNetFromDarknet(str(cfg), str(weights))
    outputs = network.getUnconnectedOutLayersNames()

    def detect(image: Any) -> Any:
        blob, scale, offset = blob_of(image)
        network.setInput(blob)
        rows = np.vstack(network.forward(outputs))
        return boxes_of(rows[:, :2] * SIZE, rows[:, 2:4] * SIZE, rows[:, 5:], scale, offset)

    return detect


def bare_session(model: Path, threads: int) -> Any:
    runtime = import_runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    # Otherwise its idle threads would spin into the next contestant's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return runtime.InferenceSession(model, options, ["CPUExecutionProvider"])


def numpy_detector(run: Callable[[Any], Any], session: Any) -> Callable[[Any], Any]:
    """Decodes raw heads, and only where the objectness passes."""
    anchors = json.loads(session.get_modelmeta().custom_metadata_map["anchors"])

    def detect(image: Any) -> Any:
        blob, scale, offset = blob_of(image)
        parts = []
        for head, sizes in zip(run(blob), anchors, strict=True):
            raw = head.reshape(len(sizes), -1, *head.shape[2:])
            anchor, y, x = np.nonzero(raw[:, 4] > 0)
            rows = raw[anchor, :, y, x]
            chances = 1 / (1 + np.exp(-rows))
            centres = (chances[:, :2] + np.column_stack([x, y])) * SIZE[0] / head.shape[3]
            parts.append(
                (
                    centres,
                    np.exp(rows[:, 2:4]) * np.array(sizes)[anchor],
                    chances[:, 5:] * chances[:, 4:5],
                )
            )
        return boxes_of(*map(np.concatenate, zip(*parts, strict=True)), scale, offset)

    return detect


def runtime_detector(session: Any) -> Callable[[Any], Any]:
    return numpy_detector(lambda blob: session.run(None, {"images": blob}), session)


def openvino_detector(model: Path, session: Any, threads: int) -> tuple[Callable[[Any], Any], str]:
    import openvino

    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_HYPER_THREADING": True,
    }
    compiled = openvino.Core().compile_model(model, "CPU", settings)
    precision = compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
    return numpy_detector(
        lambda blob: compiled(blob, share_outputs=True).to_tuple(), session
    ), precision
