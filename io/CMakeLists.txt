hblite_library(io
  file_system.cc folder.cc memory_file_system.cc page_pool.cc posix_file_system.cc
  read_ahead.cc system_clock.cc task_group.cc thread_scheduler.cc)
target_link_libraries(hblite_io PUBLIC hblite_model PRIVATE fmt::fmt Threads::Threads)
