"""Model families. Each is one module with the functions of `contract.Family`."""

from pkgutil import resolve_name

from cpod_ros.detector.families.contract import Family

FAMILIES: dict[str, Family] = {
    "darknet": resolve_name(f"{__name__}.darknet"),
    "model-zoo": resolve_name(f"{__name__}.model_zoo"),
    "ultralytics": resolve_name(f"{__name__}.ultralytics"),
    "yolov5": resolve_name(f"{__name__}.yolov5"),
    "yolov7": resolve_name(f"{__name__}.yolov7"),
    "yolox": resolve_name(f"{__name__}.yolox"),
    "rt-detr": resolve_name(f"{__name__}.rtdetr"),
    "rf-detr": resolve_name(f"{__name__}.rfdetr"),
    "detr": resolve_name(f"{__name__}.detr"),
}
