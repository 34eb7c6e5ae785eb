add_library(hblite_script_runner STATIC script_runner.cc)
target_include_directories(hblite_script_runner PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(hblite_script_runner PRIVATE
  HBLITE_SCRIPTS_FOLDER="${PROJECT_SOURCE_DIR}/tests/scripts")
target_link_libraries(hblite_script_runner PUBLIC GTest::gtest)
