hblite_library(model
  attribute.cc bytes.cc cell.cc filter.cc mutation.cc names.cc query.cc row.cc schema.cc)
target_link_libraries(hblite_model PRIVATE fmt::fmt)
