cmake_minimum_required(VERSION 3.22)
project(hitweave_example LANGUAGES CXX)

find_package(hitweave REQUIRED)
add_executable(one_track one_track.cpp)
target_link_libraries(one_track PRIVATE hitweave::hitweave)

add_executable(tour tour.cpp)
target_link_libraries(tour PRIVATE hitweave::hitweave)
