find_path(BOOST_SORT_INCLUDE_DIR boost/sort/sort.hpp REQUIRED)
target_include_directories(${target} SYSTEM PRIVATE ${BOOST_SORT_INCLUDE_DIR})
target_link_libraries(${target} PRIVATE hwy::hwy_contrib)
