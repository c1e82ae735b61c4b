rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data:
    written_by_cpod: 'true'
  duration:
    nanoseconds: 300000000
  files:
  - duration:
      nanoseconds: 300000000
    message_count: 14
    path: replayed.db3
    starting_time:
      nanoseconds_since_epoch: 1000000000000000000
  message_count: 14
  relative_file_paths:
  - replayed.db3
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1000000000000000000
  storage_identifier: sqlite3
  topics_with_message_count:
  - message_count: 1
    topic_metadata:
      name: /safety_node/vision_info
      offered_qos_profiles: ''
      serialization_format: cdr
      type: vision_msgs/msg/VisionInfo
      type_description_hash: 
        RIHS01_95d3116a17484ad91c9a2686e1d54890bbfc3ff6c6a2de137738c4950d45d284
  - message_count: 1
    topic_metadata:
      name: /safety_node/label_info
      offered_qos_profiles: ''
      serialization_format: cdr
      type: vision_msgs/msg/LabelInfo
      type_description_hash: 
        RIHS01_3d37df4015cdf660cc851c51897f2acd957e1ca6205ba0a99aebffb9406b0783
  - message_count: 4
    topic_metadata:
      name: /safety_node/safety_boxes
      offered_qos_profiles: ''
      serialization_format: cdr
      type: vision_msgs/msg/Detection2DArray
      type_description_hash: 
        RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968
  - message_count: 4
    topic_metadata:
      name: /safety_node/detections
      offered_qos_profiles: ''
      serialization_format: cdr
      type: vision_msgs/msg/Detection2DArray
      type_description_hash: 
        RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968
  - message_count: 4
    topic_metadata:
      name: /safety_node/inner_boxes
      offered_qos_profiles: ''
      serialization_format: cdr
      type: vision_msgs/msg/Detection2DArray
      type_description_hash: 
        RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968
  version: 8
