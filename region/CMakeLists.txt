hblite_library(region
  alarm.cc backup.cc batch.cc catalog.cc compaction_plan.cc compactor.cc database.cc
  descriptor_checks.cc disk_budget.cc edit_builder.cc flush.cc flusher.cc log_entry.cc log_keeper.cc
  manifest.cc manifest_codec.cc manifest_state.cc recovery.cc region.cc region_scanner.cc
  schema_editor.cc services.cc settings.cc snapshots.cc split.cc split_policy.cc table_scanner.cc
  table_schema.cc tie_guard.cc write_clock.cc writer.cc
  checkpoint.cc hazard_log.cc manual_clock.cc read_hazards.cc write_hazards.cc)
hblite_protos(hblite_region manifest.proto)
target_link_libraries(hblite_region
  PUBLIC hblite_storage hblite_wal
  PRIVATE fmt::fmt $<BUILD_INTERFACE:tsl::robin_map>)
