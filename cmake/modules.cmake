# The built-in modules are plugins in lib/fairspeed/, which the registry loads at start.

# fairspeed_add_module(TARGET SHARED_FOLDER [SUBFOLDER]) builds the current folder's SHARED_FOLDER and each chosen
# workload's folder, or their SUBFOLDER. A folder that needs more (a library, flags) says so in its own build.cmake.
function(fairspeed_add_module target shared_folder)
  add_library(${target} SHARED)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fairspeed)
  # A workload's contenders reuse names, and a SIMD one includes itself, so their files are not joined.
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(${target} PUBLIC fairspeed)
  target_link_options(${target} PRIVATE LINKER:--no-undefined)
  foreach(folder IN LISTS shared_folder FAIRSPEED_CHOSEN_WORKLOADS)
    list(APPEND folder ${ARGN})
    list(JOIN folder / folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu ${folder}/kernels/*.cpp)
    target_sources(${target} PRIVATE ${sources})
    file(GLOB extras CONFIGURE_DEPENDS ${folder}/build.cmake)
    if(extras)
      include(${extras})
    endif()
  endforeach()
endfunction()

if(FAIRSPEED_WORKLOADS STREQUAL "all")
  file(GLOB FAIRSPEED_CHOSEN_WORKLOADS CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/workloads
       ${PROJECT_SOURCE_DIR}/workloads/*)
  list(REMOVE_ITEM FAIRSPEED_CHOSEN_WORKLOADS readers CMakeLists.txt)
elseif(FAIRSPEED_WORKLOADS STREQUAL "none")
  set(FAIRSPEED_CHOSEN_WORKLOADS "")
else()
  set(FAIRSPEED_CHOSEN_WORKLOADS ${FAIRSPEED_WORKLOADS})
endif()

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
