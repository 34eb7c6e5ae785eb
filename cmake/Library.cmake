# hblite_sources(VARIABLE FOLDERS...): the .cc files of some folders, named from the current one.
function(hblite_sources variable)
  list(TRANSFORM ARGN APPEND /*.cc)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# hblite_library(NAME [SUBFOLDERS...]): the current folder as the target hblite_NAME.
#
# Private headers are included by their path from the root. If the folder has an include/ folder,
# that holds its public headers, which are included and installed as <hblite/...>.
function(hblite_library name)
  set(target hblite_${name})
  hblite_sources(sources ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  add_library(${target} STATIC ${sources})
  target_compile_features(${target} PUBLIC cxx_std_20)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(${target} PUBLIC
      $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    install(DIRECTORY include/ TYPE INCLUDE COMPONENT library)
  endif()
endfunction()

# hblite_libraries_so_far(VARIABLE): the libraries of the folders that the root has added.
function(hblite_libraries_so_far variable)
  set(libraries "")
  get_directory_property(folders SUBDIRECTORIES)
  foreach(folder IN LISTS folders)
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
      get_target_property(type ${target} TYPE)
      if(type STREQUAL STATIC_LIBRARY)
        list(APPEND libraries ${target})
      endif()
    endforeach()
  endforeach()
  set(${variable} ${libraries} PARENT_SCOPE)
endfunction()

# hblite_protos(TARGET FILES...): compiles .proto files into TARGET. They import each other, and
# C++ includes the results, by their path from the root.
function(hblite_protos target)
  set(out ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${out})
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ OUTPUT_VARIABLE protos)
  foreach(proto IN LISTS protos)
    file(RELATIVE_PATH stem ${PROJECT_SOURCE_DIR} ${proto})
    string(REGEX REPLACE "proto$" "pb" stem ${out}/${stem})
    add_custom_command(OUTPUT ${stem}.cc ${stem}.h
      COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out ${out} ${proto}
      DEPENDS ${protos})
    target_sources(${target} PRIVATE ${stem}.cc ${stem}.h)
    set_source_files_properties(${stem}.cc PROPERTIES COMPILE_OPTIONS -w)
  endforeach()
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
  target_link_libraries(${target} PRIVATE protobuf::libprotobuf-lite)
endfunction()
