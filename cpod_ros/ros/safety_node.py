"""safety_node: images in, safety boxes out."""

from pathlib import Path
from typing import Any

from cpod_ros.margins.margins import Margins
from cpod_ros.ros.camera_stream import CameraStream, WaitingFrame
from cpod_ros.ros.managed_node import ManagedNode
from cpod_ros.ros.run import run
from cpod_ros.ros.settings import CameraSettings, ModelSettings
from cpod_ros.ros.stream import load_margins
from cpod_ros.ros.worker import Worker
from cpod_ros.step.from_images import ImagePipeline, detector_for, model_settings
from cpod_ros.support.errors import CpodError


class SafetyNode(ManagedNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("safety_node", CameraSettings, ModelSettings, **options)
        self._worker: Worker[WaitingFrame] = Worker()

    def load(self) -> None:
        model = self.declared.read(ModelSettings)
        cameras = {
            name: self.declared.read(CameraSettings, name and f"{name}.") for name in self.cameras
        }
        if not model.model:
            raise CpodError("parameter model is not set; get one with `cpod model get yolov3-tiny`")

        first = load_margins(cameras[self.cameras[0]])
        detector = detector_for(
            Path(model.model), first, model.provider, model.device_id, model.threads
        )
        insisted = {"score_threshold": model.score_threshold, "nms_iou": model.nms_iou}

        def pipeline_for(margins: Margins) -> ImagePipeline:
            update = {name: value for name, value in insisted.items() if value}
            margins.check_detector(model_settings(margins).model_copy(update=update))
            return ImagePipeline(detector, margins)

        for name, settings in cameras.items():
            self.add_stream(CameraStream(self, name, settings, pipeline_for, self._worker))
        self._worker.start(detector.warm_up)
        self.get_logger().info(f"Running {model.model} on provider {detector.provider}")
        if detector.fallback:
            self.get_logger().warning(detector.fallback)

    def unload(self) -> None:
        self._worker.stop()
        self._worker = Worker()
        super().unload()


def main() -> None:
    run(SafetyNode)


if __name__ == "__main__":
    main()
