find_package(GTest REQUIRED)

# Tests check results, not speed, so they are built for a short compile time.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

# Tests find their files through data_directory(), so that they also run from a bundle.
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/data ${PROJECT_BINARY_DIR}/share/fairspeed/tests SYMBOLIC)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(fairspeed-test-support OBJECT ${support})
target_link_libraries(fairspeed-test-support PUBLIC fairspeed fairspeed-simd GTest::gtest GTest::gmock)
fairspeed_precompile(fairspeed-test-support <gmock/gmock.h> <gtest/gtest.h>)

# fairspeed_add_tests(NAME SHARDS SOURCE...) builds a program, which ctest runs as SHARDS tests side by side.
function(fairspeed_add_tests name shards)
  add_executable(fairspeed-${name}-tests ${ARGN})
  target_link_libraries(fairspeed-${name}-tests PRIVATE fairspeed-test-support GTest::gtest_main fairspeed-cpu
                                                        fairspeed-workloads nlohmann_json::nlohmann_json)
  target_precompile_headers(fairspeed-${name}-tests REUSE_FROM fairspeed-test-support)
  # A precompiled header serves only code that is compiled alike: as -fPIC, not -fPIE.
  target_compile_options(fairspeed-${name}-tests PRIVATE -fPIC)
  foreach(shard RANGE 1 ${shards})
    math(EXPR index "${shard} - 1")
    add_test(NAME ${name}-${shard} COMMAND fairspeed-${name}-tests)
    set_property(TEST ${name}-${shard} PROPERTY ENVIRONMENT GTEST_TOTAL_SHARDS=${shards} GTEST_SHARD_INDEX=${index})
    if(FAIRSPEED_SANITIZE AND name STREQUAL "workload")
      set_property(TEST ${name}-${shard} APPEND PROPERTY ENVIRONMENT FAIRSPEED_SMALL_TESTS=1)
    endif()
  endforeach()
endfunction()

# One program for each folder with C++ tests in it.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders workloads)
foreach(name IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  fairspeed_add_tests(${name} 1 ${sources})
endforeach()
target_link_libraries(fairspeed-readers-tests PRIVATE fairspeed-image-codecs LibArchive::LibArchive ZLIB::ZLIB)
# AddressSanitizer's dlopen does not search the caller's run path.
find_library(ASSIMP_LIBRARY assimp)
if(FAIRSPEED_SANITIZE AND ASSIMP_LIBRARY)
  set_property(TEST readers-1 APPEND PROPERTY ENVIRONMENT FAIRSPEED_ASSIMP=${ASSIMP_LIBRARY})
endif()

# A workload's tests are in workloads/NAME/. They reuse names, so their files are not joined.
list(TRANSFORM FAIRSPEED_CHOSEN_WORKLOADS REPLACE ".+" "workloads/\\0/*.cpp" OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
if(sources)
  fairspeed_add_tests(workload 8 ${sources} workloads/input_sets_test.cpp workloads/presets_test.cpp)
  set_target_properties(fairspeed-workload-tests PROPERTIES UNITY_BUILD OFF)
  get_property(problems GLOBAL PROPERTY FAIRSPEED_MODULES)
  list(FILTER problems INCLUDE REGEX "^fairspeed-workloads-")
  target_link_libraries(fairspeed-workload-tests PRIVATE ${problems})
endif()

# Plugins that the tests load, from lib/fairspeed-tests/.
function(fairspeed_add_test_plugin name)
  list(TRANSFORM ARGN PREPEND plugins/)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fairspeed-tests)
  target_link_libraries(${name} PRIVATE fairspeed)
endfunction()

fairspeed_add_test_plugin(probe probe.cpp faults.cpp shortcuts.cpp)
fairspeed_add_test_plugin(mock-gpu mock_gpu.cpp ../../gpu/runtime/card_monitor.cpp)
fairspeed_add_test_plugin(mock-mkl mock_mkl.cpp)
fairspeed_add_test_plugin(mock-nvml mock_nvml.cpp)
find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  fairspeed_add_test_plugin(openmp openmp.cpp)
  target_link_libraries(openmp PRIVATE ${OpenMP_CXX_LIB_NAMES})
endif()
fairspeed_add_test_plugin(preload preload.cpp)
fairspeed_add_test_plugin(planted planted.cpp)
fairspeed_add_test_plugin(remembering remembering.cpp)
fairspeed_add_test_plugin(other-version other_version.cpp)
if(FAIRSPEED_WITH_CUDA)
  fairspeed_add_test_plugin(cuda-faults cuda_faults.cu)
endif()

# What tools/check-libraries compares the harness with.
add_executable(fairspeed-plain-loop tools/plain_loop.cpp)
target_link_libraries(fairspeed-plain-loop PRIVATE fairspeed)

if(TARGET CUDA::cupti AND NOT FAIRSPEED_SANITIZE)
  add_library(mock-cupti MODULE plugins/mock_cupti.cpp)
  set_target_properties(mock-cupti PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fairspeed-tests)
  target_include_directories(mock-cupti SYSTEM PRIVATE $<TARGET_PROPERTY:CUDA::cupti,INTERFACE_INCLUDE_DIRECTORIES>)
endif()
