find_path(RAPIDJSON rapidjson/document.h REQUIRED)

hblite_library(arrow)
target_include_directories(hblite_arrow SYSTEM PRIVATE ${RAPIDJSON})
target_link_libraries(hblite_arrow PUBLIC hblite_api PRIVATE fmt::fmt)

# The last folder that an app embeds, so it stands for all of them.
set_target_properties(hblite_arrow PROPERTIES EXPORT_NAME hblite)
add_library(hblite::hblite ALIAS hblite_arrow)
