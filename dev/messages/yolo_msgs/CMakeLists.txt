cmake_minimum_required(VERSION 3.21)
project(yolo_msgs)
include(../messages.cmake)
build_messages(std_msgs geometry_msgs)
