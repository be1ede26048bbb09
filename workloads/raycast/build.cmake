target_link_libraries(${target} PRIVATE fairspeed-image-codecs)
