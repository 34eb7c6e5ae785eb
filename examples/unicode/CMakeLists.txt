cmake_minimum_required(VERSION 3.22)
project(unicode LANGUAGES CXX)

find_package(hblite REQUIRED)

add_executable(unicode unicode.cc)
target_link_libraries(unicode PRIVATE hblite::hblite)
