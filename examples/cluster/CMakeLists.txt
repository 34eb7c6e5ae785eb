cmake_minimum_required(VERSION 3.22)
project(cluster LANGUAGES CXX)

find_package(hblite REQUIRED)

add_executable(quickstart quickstart.cc)
target_link_libraries(quickstart PRIVATE hblite::client)
