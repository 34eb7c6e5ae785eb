add_library(hblite_script_runner STATIC script_runner.cc)
target_include_directories(hblite_script_runner PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(hblite_script_runner PRIVATE
  HBLITE_SCRIPTS_FOLDER="${PROJECT_SOURCE_DIR}/tests/scripts")
target_link_libraries(hblite_script_runner PUBLIC GTest::gtest)

add_executable(hblite_engine_test
  api_test.cc
  concurrency_test.cc
  crash_test.cc
  folder_test.cc
  generator.cc
  maintenance_test.cc
  model_test.cc
  printing.cc
  region_test.cc
  script_parser.cc
  script_test.cc
  simulated_disk.cc
  table_model.cc
  time_test.cc
  workload.cc)
target_compile_definitions(hblite_engine_test PRIVATE
  HBLITE_FIXTURES_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(hblite_engine_test PRIVATE
  hblite_api hblite_script_runner fmt::fmt GTest::gmock_main)
# Scripts are found when the tests run, so a new one needs no build.
gtest_discover_tests(hblite_engine_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
