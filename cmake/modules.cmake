# The built-in modules are plugins in lib/fairspeed/, which the registry loads at start. Each of the four sides
# (workloads, cpu, cuda, opencl) has a module fairspeed-SIDE of what all workloads share, and a module
# fairspeed-SIDE-NAME for each workload, so that a run of one workload builds no other.

file(GLOB FAIRSPEED_ALL_WORKLOADS CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/workloads
     ${PROJECT_SOURCE_DIR}/workloads/*)
list(REMOVE_ITEM FAIRSPEED_ALL_WORKLOADS readers CMakeLists.txt)
if(FAIRSPEED_WORKLOADS STREQUAL "all")
  set(FAIRSPEED_CHOSEN_WORKLOADS ${FAIRSPEED_ALL_WORKLOADS})
else()
  set(FAIRSPEED_CHOSEN_WORKLOADS ${FAIRSPEED_WORKLOADS})
endif()

# fairspeed_add_module(TARGET FOLDER) builds the sources in FOLDER, if it has any. A folder that needs more
# (a library, flags) says so in its own build.cmake, where ${target} is the module.
function(fairspeed_add_module target folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu ${folder}/kernels/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_library(${target} SHARED ${sources})
  set_property(GLOBAL APPEND PROPERTY FAIRSPEED_MODULES ${target})
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fairspeed
                                             DEFINE_SYMBOL "")
  # A workload's contenders reuse names, and a SIMD one includes itself, so their files are not joined.
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(${target} PUBLIC fairspeed)
  target_link_options(${target} PRIVATE LINKER:--no-undefined)
  file(GLOB extras CONFIGURE_DEPENDS ${folder}/build.cmake)
  if(extras)
    include(${extras})
  endif()
endfunction()

# fairspeed_add_workload_modules(SIDE [SUBFOLDER]) builds each chosen workload's folder, or its SUBFOLDER. The modules
# take the PUBLIC libraries and flags of fairspeed-SIDE, and its precompiled headers.
function(fairspeed_add_workload_modules side)
  get_target_property(precompiled fairspeed-${side} PRECOMPILE_HEADERS)
  foreach(name IN LISTS FAIRSPEED_CHOSEN_WORKLOADS)
    set(target fairspeed-${side}-${name})
    string(JOIN / folder ${name} ${ARGN})
    fairspeed_add_module(${target} ${folder})
    if(NOT TARGET ${target})
      continue()
    endif()
    target_link_libraries(${target} PRIVATE fairspeed-${side})
    if(NOT side STREQUAL "workloads")
      target_link_libraries(${target} PRIVATE fairspeed-workloads)
      if(TARGET fairspeed-workloads-${name})
        target_link_libraries(${target} PRIVATE fairspeed-workloads-${name})
      endif()
    endif()
    if(precompiled)
      target_precompile_headers(${target} REUSE_FROM fairspeed-${side})
    endif()
  endforeach()
endfunction()

# Removes the modules that an earlier configuration left, which the registry would load. A module that this one
# lacks gets an empty target, so that scripts/fairspeed can ask for any side of any workload.
function(fairspeed_settle_modules)
  get_property(current GLOBAL PROPERTY FAIRSPEED_MODULES)
  list(TRANSFORM current REPLACE ".+" "${PROJECT_BINARY_DIR}/lib/fairspeed/lib\\0.so")
  file(GLOB left ${PROJECT_BINARY_DIR}/lib/fairspeed/libfairspeed-*.so)
  list(REMOVE_ITEM left ${current})
  if(left)
    file(REMOVE ${left})
  endif()

  list(TRANSFORM FAIRSPEED_ALL_WORKLOADS PREPEND - OUTPUT_VARIABLE suffixes)
  foreach(side workloads cpu cuda opencl)
    foreach(suffix "" ${suffixes})
      if(NOT TARGET fairspeed-${side}${suffix})
        add_custom_target(fairspeed-${side}${suffix})
      endif()
    endforeach()
  endforeach()
endfunction()

# fairspeed_add_to_product(FOLDER) makes the target `product` build all that FOLDER and those below it define.
function(fairspeed_add_to_product folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
  list(REMOVE_ITEM targets product)
  if(targets)
    add_dependencies(product ${targets})
  endif()
  foreach(subfolder IN LISTS subfolders)
    fairspeed_add_to_product(${subfolder})
  endforeach()
endfunction()
