find_package(TBB REQUIRED GLOBAL)
find_package(fmt REQUIRED GLOBAL)
find_package(nlohmann_json REQUIRED GLOBAL)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
fairspeed_build_fact("library tbb" "${TBB_VERSION}")

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp measure/*.cpp results/*.cpp)
add_library(fairspeed SHARED ${sources})
target_include_directories(fairspeed PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_include_directories(fairspeed SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(fairspeed PUBLIC TBB::tbb fmt::fmt PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
fairspeed_precompile(fairspeed)
# Nothing here is hot, and -O1 builds much faster.
target_compile_options(fairspeed PRIVATE $<$<CONFIG:Release>:-O1>)

find_package(CLI11 REQUIRED)
find_package(benchmark REQUIRED)
add_compile_options($<$<CONFIG:Release>:-O0>)

add_executable(fairspeed-worker worker/main.cpp)
target_link_libraries(fairspeed-worker PRIVATE fairspeed)

set(option_sources cli/options.cpp cli/experiment_options.cpp)
add_library(fairspeed-options OBJECT ${option_sources})
target_link_libraries(fairspeed-options PUBLIC fairspeed PRIVATE CLI11::CLI11)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cli/*.cpp)
list(REMOVE_ITEM sources ${option_sources})
add_executable(fairspeed-cli ${sources})
set_target_properties(fairspeed-cli PROPERTIES OUTPUT_NAME fairspeed)
target_link_libraries(fairspeed-cli PRIVATE fairspeed-options nlohmann_json::nlohmann_json)

add_executable(fairspeed-bench bench/main.cpp)
target_link_libraries(fairspeed-bench PRIVATE fairspeed-options benchmark::benchmark)
