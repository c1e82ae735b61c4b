"""Model families. Each is one module with the functions of `contract.Family`."""

from cpod_ros.detector.families import darknet, detr, model_zoo, rtdetr, ultralytics, yolox
from cpod_ros.detector.families.contract import Family

FAMILIES: dict[str, Family] = {
    "darknet": darknet,
    "model-zoo": model_zoo,
    "ultralytics": ultralytics,
    "yolox": yolox,
    "rt-detr": rtdetr,
    "detr": detr,
}
