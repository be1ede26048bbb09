# find_package(fairspeed), for plugins. It works from a build tree, an installation, a wheel and a bundle alike.
#
#   fairspeed_add_plugin(NAME SOURCE...)
#
# builds libNAME.so as the target NAME-plugin. CUDA sources are left out where there is no nvcc.

get_filename_component(fairspeed_PREFIX ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)

# CMake's default is not to optimise, which would be unfair to every contender.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/cuda.cmake)

if(NOT TARGET fairspeed::fairspeed)
  add_library(fairspeed::fairspeed INTERFACE IMPORTED)
  target_include_directories(fairspeed::fairspeed INTERFACE ${fairspeed_PREFIX}/include/fairspeed)
  target_compile_features(fairspeed::fairspeed INTERFACE cxx_std_20)
  # The readers and the built-in workloads. A plugin keeps only those that it calls.
  file(GLOB fairspeed_WORKLOADS CONFIGURE_DEPENDS ${fairspeed_PREFIX}/lib/fairspeed/libfairspeed-workloads*.so)
  target_link_libraries(fairspeed::fairspeed INTERFACE ${fairspeed_PREFIX}/lib/libfairspeed.so
                        -Wl,--push-state,--as-needed ${fairspeed_WORKLOADS} -Wl,--pop-state)
endif()

function(fairspeed_add_plugin name)
  if(NOT FAIRSPEED_WITH_CUDA)
    list(FILTER ARGN EXCLUDE REGEX "\\.cu$")
  endif()
  add_library(${name}-plugin MODULE ${ARGN})
  set_target_properties(${name}-plugin PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(${name}-plugin PRIVATE fairspeed::fairspeed)
  target_link_options(${name}-plugin PRIVATE LINKER:--no-undefined)
  target_compile_options(${name}-plugin PRIVATE ${FAIRSPEED_CUDA_OPTIONS})
endfunction()
