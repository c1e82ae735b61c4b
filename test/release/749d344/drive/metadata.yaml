rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data:
    written_by_cpod: 'true'
  duration:
    nanoseconds: 1100000000
  files:
  - duration:
      nanoseconds: 1100000000
    message_count: 24
    path: drive.db3
    starting_time:
      nanoseconds_since_epoch: 1000000000000000000
  message_count: 24
  relative_file_paths:
  - drive.db3
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1000000000000000000
  storage_identifier: sqlite3
  topics_with_message_count:
  - message_count: 12
    topic_metadata:
      name: /detections
      offered_qos_profiles: ''
      serialization_format: cdr
      type: vision_msgs/msg/Detection2DArray
      type_description_hash: 
        RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968
  - message_count: 12
    topic_metadata:
      name: /ground_truth
      offered_qos_profiles: ''
      serialization_format: cdr
      type: vision_msgs/msg/Detection2DArray
      type_description_hash: 
        RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968
  version: 8
