if(NOT HBLITE_COMMAND)
  return()
endif()

add_executable(hblite_client_test
  api_test.cc copy_test.cc fault_test.cc ../engine/printing.cc)
# They wait on sockets, so optimising them would only slow the build.
target_compile_options(hblite_client_test PRIVATE -O0)
target_compile_definitions(hblite_client_test PRIVATE HBLITE_COMMAND="$<TARGET_FILE:hblite>")
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-fsanitize")
  target_compile_definitions(hblite_client_test PRIVATE HBLITE_SANITIZED)
endif()
target_link_libraries(hblite_client_test PRIVATE
  hblite_client hblite_server hblite_wire fmt::fmt GTest::gmock_main)
add_dependencies(hblite_client_test hblite)
gtest_discover_tests(hblite_client_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
  PROPERTIES TIMEOUT 300)

# The install suite builds and runs this. This target gives clang-tidy its flags.
add_library(hblite_cluster_example OBJECT EXCLUDE_FROM_ALL ../../examples/cluster/quickstart.cc)
target_link_libraries(hblite_cluster_example PRIVATE hblite_client)
