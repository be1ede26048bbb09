find_path(BOOST_SORT_INCLUDE_DIR boost/sort/sort.hpp REQUIRED)
target_include_directories(${target} SYSTEM PRIVATE ${BOOST_SORT_INCLUDE_DIR})
target_link_libraries(${target} PRIVATE hwy::hwy_contrib)

# Debian packages IPS4o, and conda-forge does not.
find_path(IPS4O_INCLUDE_DIR ips4o.hpp)
if(IPS4O_INCLUDE_DIR)
  target_include_directories(${target} SYSTEM PRIVATE ${IPS4O_INCLUDE_DIR})
  target_link_libraries(${target} PRIVATE atomic)
  set_source_files_properties(${folder}/ips4o.cpp PROPERTIES COMPILE_DEFINITIONS "FAIRSPEED_WITH_IPS4O;_REENTRANT"
                                                             SKIP_PRECOMPILE_HEADERS ON)
endif()
