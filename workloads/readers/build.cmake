target_link_libraries(fairspeed-workloads PRIVATE ZLIB::ZLIB)

find_package(JPEG REQUIRED)
find_path(PNG_INCLUDE_DIR png.h REQUIRED)
find_library(PNG_LIBRARY png REQUIRED)
add_library(fairspeed-image-codecs INTERFACE)
target_include_directories(fairspeed-image-codecs SYSTEM INTERFACE ${PNG_INCLUDE_DIR} ${JPEG_INCLUDE_DIRS})
target_link_libraries(fairspeed-image-codecs INTERFACE ${PNG_LIBRARY} ${JPEG_LIBRARIES})
target_link_libraries(fairspeed-workloads PRIVATE fairspeed-image-codecs)
