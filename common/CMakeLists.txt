find_package(TBB REQUIRED GLOBAL)
find_package(fmt REQUIRED GLOBAL)
find_package(nlohmann_json REQUIRED GLOBAL)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
fairspeed_build_fact("library tbb" "${TBB_VERSION}")

add_library(fairspeed SHARED)
target_include_directories(fairspeed PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(fairspeed PUBLIC TBB::tbb fmt::fmt PRIVATE ${CMAKE_DL_LIBS})

# fairspeed_add_layer(FOLDER) builds a folder as a part of the library. A layer includes only those that were
# added before it, which scripts/check-layers holds it to.
function(fairspeed_add_layer folder)
  set(layer fairspeed-layer-${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${layer} OBJECT ${sources})
  target_include_directories(${layer} PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(${layer} SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
  target_link_libraries(${layer} PRIVATE TBB::tbb fmt::fmt nlohmann_json::nlohmann_json)
  # Nothing here is hot, and -O1 builds much faster.
  target_compile_options(${layer} PRIVATE $<$<CONFIG:Release>:-O1>)
  if(folder STREQUAL "core")
    fairspeed_precompile(${layer})
  else()
    target_precompile_headers(${layer} REUSE_FROM fairspeed-layer-core)
  endif()
  target_sources(fairspeed PRIVATE $<TARGET_OBJECTS:${layer}>)
endfunction()

fairspeed_add_layer(core)
fairspeed_add_layer(stats)
fairspeed_add_layer(results)
fairspeed_add_layer(judge)
fairspeed_add_layer(text)
fairspeed_add_layer(data)
fairspeed_add_layer(call)
fairspeed_add_layer(transfer)
fairspeed_add_layer(measure)
fairspeed_add_layer(link)
fairspeed_add_layer(run)

find_package(CLI11 REQUIRED)
find_package(benchmark REQUIRED)
add_compile_options($<$<CONFIG:Release>:-O0>)

add_executable(fairspeed-worker worker/main.cpp)
target_link_libraries(fairspeed-worker PRIVATE fairspeed)

add_library(fairspeed-options OBJECT cli/options.cpp)
target_link_libraries(fairspeed-options PUBLIC fairspeed PRIVATE CLI11::CLI11)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cli/*.cpp)
list(REMOVE_ITEM sources cli/options.cpp)
add_executable(fairspeed-cli ${sources})
set_target_properties(fairspeed-cli PROPERTIES OUTPUT_NAME fairspeed)
target_link_libraries(fairspeed-cli PRIVATE fairspeed-options nlohmann_json::nlohmann_json)

add_executable(fairspeed-bench bench/main.cpp)
target_link_libraries(fairspeed-bench PRIVATE fairspeed-options benchmark::benchmark)
