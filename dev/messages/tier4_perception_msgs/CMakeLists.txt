cmake_minimum_required(VERSION 3.21)
project(tier4_perception_msgs)
include(../messages.cmake)
build_messages(std_msgs sensor_msgs autoware_perception_msgs)
