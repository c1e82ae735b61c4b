"""`~/vision_info` and `~/label_info`: the promise and the classes of the margins in force."""

from std_msgs.msg import Header
from vision_msgs.msg import LabelInfo, VisionClass, VisionInfo

from cpod_ros.margins.margins import Margins
from cpod_ros.ros.outputs.base import Output
from cpod_ros.ros.transport.publishers import LATCHED


class MarginsInfo(Output):
    def advertise(self) -> None:
        self._vision_info = self.publishers.add(VisionInfo, "vision_info", LATCHED)
        self._label_info = self.publishers.add(LabelInfo, "label_info", LATCHED)
        self._version = 0

    def on_margins(self, margins: Margins) -> None:
        """The version rises with every switch, and the stamp says when that was."""
        self._version += 1
        header = Header(stamp=self.publishers.node.get_clock().now().to_msg())
        info = VisionInfo(header=header, method=margins.promise, database_version=self._version)
        info.database_location = margins.origin
        self._vision_info.publish(info)
        classes = [VisionClass(class_id=i, class_name=n) for i, n in enumerate(margins.classes)]
        threshold = margins.lowest_threshold
        self._label_info.publish(LabelInfo(header=header, class_map=classes, threshold=threshold))
