"""Model families. Each is one module with the functions of `contract.Family`."""

from cpod_ros.detector.families import (
    darknet,
    detr,
    model_zoo,
    rfdetr,
    rtdetr,
    ultralytics,
    yolov5,
    yolov7,
    yolox,
)
from cpod_ros.detector.families.contract import Family

FAMILIES: dict[str, Family] = {
    "darknet": darknet,
    "model-zoo": model_zoo,
    "ultralytics": ultralytics,
    "yolov5": yolov5,
    "yolov7": yolov7,
    "yolox": yolox,
    "rt-detr": rtdetr,
    "rf-detr": rfdetr,
    "detr": detr,
}
