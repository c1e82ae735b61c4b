"""The types that carry frames, boxes, ranges and poses, in bags and live alike."""

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
FFMPEG_PACKET = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
COMPRESSED_VIDEO = "foxglove_msgs/msg/CompressedVideo"
CAMERAS = (IMAGE, COMPRESSED_IMAGE, FFMPEG_PACKET, COMPRESSED_VIDEO)

BOXES = "vision_msgs/msg/Detection2DArray"
YOLO_BOXES = ("yolo_msgs/msg/DetectionArray", "yolov8_msgs/msg/DetectionArray")  # its earlier name
DETECTIONS = (BOXES, *YOLO_BOXES)

CLOUD = "sensor_msgs/msg/PointCloud2"
SCAN = "sensor_msgs/msg/LaserScan"
TF = "tf2_msgs/msg/TFMessage"
TRANSFORMS = (TF, "tf/msg/tfMessage")  # as early ROS 1 named it
ODOMETRY = "nav_msgs/msg/Odometry"
