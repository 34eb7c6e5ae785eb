# The quickstart again, with hblite built from its source as a part of the app:
#   cmake -B build -DCMAKE_BUILD_TYPE=Release -DHBLITE_URL=file:///path/to/hblite
cmake_minimum_required(VERSION 3.22)
project(quickstart LANGUAGES CXX)

set(HBLITE_URL "" CACHE STRING "The git URL of hblite")
set(HBLITE_TAG main CACHE STRING "Its branch, tag or commit")

include(FetchContent)
FetchContent_Declare(hblite GIT_REPOSITORY "${HBLITE_URL}" GIT_TAG ${HBLITE_TAG})
FetchContent_MakeAvailable(hblite)

add_executable(quickstart ../quickstart/quickstart.cc)
target_link_libraries(quickstart PRIVATE hblite::hblite)
