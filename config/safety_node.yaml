# Every parameter of safety_node, at its default. Copy this file and pass it as params_file.
/**:
  ros__parameters:
    # The ONNX model that the margins were made with.
    model: ""
    # Where the network runs. One of auto, cpu, cuda, tensorrt, webgpu.
    provider: "auto"
    # Which GPU. 0 to 255.
    device_id: 0
    # CPU threads; 0 is one a core. 0 to 1024.
    threads: 0
    # If not 0, refuse margins made with another. 0 to 1.
    score_threshold: 0.0
    # If not 0, refuse margins made with another. 0 to 1.
    nms_iou: 0.0

    # The margins file. May be switched while running.
    margins: ""
    # Which risk of the file: 0.05 or 'person=0.05'; 0 is its first. May be switched.
    alpha: 0.0

    # Image, or a compressed image or video. auto takes what is offered. One of auto, raw, compressed.
    transport: "auto"
    # Of the input. auto follows the publisher. One of auto, reliable, best_effort.
    reliability: "auto"

    # Seconds without input or result that make it stale. 0.01 to 3600.
    timeout: 1.0
    # Seconds of age that a result may have; 0: any. 0 to 3600.
    deadline: 0.5
    # Equal frames that make it frozen; 0: never. 0 to 10000.
    frozen_frames: 4

    # Give each object a stable id. Boxes stay as they are.
    track: false

    # Project safety boxes onto the ground. Needs a lens: camera_info, or the one in the margins.
    ground: false
    # A frame on the ground: x forward, z up.
    ground_frame: "base_link"
    # Metres above ground_frame; 0 asks tf2. 0 to 1000.
    camera_height: 0.0
    # Metres forward in ground_frame. -1000 to 1000.
    camera_x: 0.0
    # Metres to the left in ground_frame. -1000 to 1000.
    camera_y: 0.0
    # Degrees. -180 to 180.
    camera_roll: 0.0
    # Degrees; positive looks down. -89 to 89.
    camera_pitch: 0.0
    # Degrees; positive looks left. -180 to 180.
    camera_yaw: 0.0
    # The image is undistorted: use P of camera_info.
    # rectified: false  # left unset, so that autoware.launch.xml can default to true
    # Degrees of slope and pitch to assume where none was calibrated. 0 to 45.
    pitch_tolerance: 2.0
    # Metres at which a distance bound ends. 1 to 10000.
    max_range: 100.0

    # Configure and activate at the start.
    autostart: true

    # Several cameras share the model. Each subscribes to NAME/image, and may set its own value
    # of any parameter from margins to max_range.
    # cameras: [front, rear]
    # front: {margins: front.yaml}
    # rear: {margins: rear.yaml, camera_yaw: 180.0}
