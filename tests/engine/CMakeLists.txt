add_library(hblite_script_runner STATIC script_runner.cc)
target_include_directories(hblite_script_runner PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(hblite_script_runner PRIVATE
  HBLITE_SCRIPTS_FOLDER="${PROJECT_SOURCE_DIR}/tests/scripts")
target_link_libraries(hblite_script_runner PUBLIC GTest::gtest)

add_library(hblite_simulation STATIC printing.cc simulated_disk.cc subscriber.cc workload.cc)
target_link_libraries(hblite_simulation PUBLIC hblite_api fmt::fmt)

add_executable(hblite_engine_test
  api_test.cc
  concurrency_test.cc
  crash_test.cc
  feed_test.cc
  folder_test.cc
  generator.cc
  maintenance_test.cc
  model_test.cc
  region_test.cc
  script_parser.cc
  script_test.cc
  table_model.cc
  time_test.cc)
target_compile_definitions(hblite_engine_test PRIVATE
  HBLITE_FIXTURES_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(hblite_engine_test PRIVATE
  hblite_simulation hblite_script_runner GTest::gmock_main)
# Scripts are found when the tests run, so a new one needs no build.
gtest_discover_tests(hblite_engine_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

hblite_sources(sweep_sources sweep)
add_executable(hblite_sweep ${sweep_sources})
target_link_libraries(hblite_sweep PRIVATE hblite_simulation)
foreach(row crash subsets recovery faults syncs resume rot kill file-limit tmpfs histories)
  add_test(NAME Sweep.${row} COMMAND hblite_sweep ${row})
endforeach()
set_tests_properties(Sweep.tmpfs PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
add_test(NAME Sweep.system-calls
  COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/sweep/system_calls.sh $<TARGET_FILE:hblite_sweep>)
add_test(NAME PlantedBugs.EverySyncAndChecksumHasOne COMMAND bash scripts/suites/planted-bugs short
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
if(HBLITE_COMMAND)
  add_test(NAME Sweep.kill-served
    COMMAND ${CMAKE_COMMAND} -E env HBLITE_COMMAND=$<TARGET_FILE:hblite>
      $<TARGET_FILE:hblite_sweep> kill-served)
endif()
