cmake_minimum_required(VERSION 3.21)
project(ffmpeg_image_transport_msgs)
include(../messages.cmake)
build_messages(std_msgs)
