find_path(TINYOBJLOADER_INCLUDE_DIR tiny_obj_loader.h REQUIRED)
target_include_directories(fairspeed-workloads SYSTEM PRIVATE ${TINYOBJLOADER_INCLUDE_DIR})
# This file holds all of tinyobjloader, which builds much faster at -O1.
set_source_files_properties(readers/obj.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)

find_package(ZLIB REQUIRED GLOBAL)
target_link_libraries(fairspeed-workloads PRIVATE ZLIB::ZLIB)

find_package(JPEG REQUIRED)
find_path(PNG_INCLUDE_DIR png.h REQUIRED)
find_library(PNG_LIBRARY png REQUIRED)
add_library(fairspeed-image-codecs INTERFACE)
target_include_directories(fairspeed-image-codecs SYSTEM INTERFACE ${PNG_INCLUDE_DIR} ${JPEG_INCLUDE_DIRS})
target_link_libraries(fairspeed-image-codecs INTERFACE ${PNG_LIBRARY} ${JPEG_LIBRARIES})
target_link_libraries(fairspeed-workloads PRIVATE fairspeed-image-codecs)
