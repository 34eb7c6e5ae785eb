cmake_minimum_required(VERSION 3.22)
project(row_keys LANGUAGES CXX)

find_package(hblite REQUIRED)

add_executable(row_keys row_keys.cc)
target_link_libraries(row_keys PRIVATE hblite::inspect)
