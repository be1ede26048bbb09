find_path(HWLOC_INCLUDE_DIR hwloc.h REQUIRED)
find_library(HWLOC_LIBRARY hwloc REQUIRED)
target_include_directories(${target} SYSTEM PUBLIC ${HWLOC_INCLUDE_DIR})
target_link_libraries(${target} PRIVATE ${HWLOC_LIBRARY})
