cmake_minimum_required(VERSION 3.21)
project(autoware_perception_msgs)
include(../messages.cmake)
build_messages(geometry_msgs)
