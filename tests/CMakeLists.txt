find_package(GTest REQUIRED)

# Tests check results, not speed, so they are built for a short compile time.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

# Tests find their files through data_directory(), so that they also run from a bundle.
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/data ${PROJECT_BINARY_DIR}/share/fairspeed/tests SYMBOLIC)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(fairspeed-test-support OBJECT ${support})
target_link_libraries(fairspeed-test-support PUBLIC fairspeed fairspeed-simd GTest::gtest GTest::gmock)

function(fairspeed_add_tests name)
  add_executable(fairspeed-${name}-tests ${ARGN})
  target_link_libraries(fairspeed-${name}-tests PRIVATE fairspeed-test-support GTest::gtest_main fairspeed-cpu
                                                        fairspeed-workloads nlohmann_json::nlohmann_json)
  list(LENGTH ARGN files)
  if(files GREATER 3)
    fairspeed_precompile(fairspeed-${name}-tests <gmock/gmock.h> <gtest/gtest.h>)
  endif()
  add_test(NAME ${name} COMMAND fairspeed-${name}-tests)
endfunction()

# One program for each folder. Those of a workload are in workloads/NAME/.
foreach(name core measure results runtime readers)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(sources)
    fairspeed_add_tests(${name} ${sources})
  endif()
endforeach()
target_link_libraries(fairspeed-readers-tests PRIVATE fairspeed-image-codecs ZLIB::ZLIB)

if(FAIRSPEED_CHOSEN_WORKLOADS)
  list(TRANSFORM FAIRSPEED_CHOSEN_WORKLOADS REPLACE ".+" "workloads/\\0/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS workloads/*.cpp ${patterns})
  fairspeed_add_tests(workload ${sources})
endif()

# Plugins that the tests load, from lib/fairspeed-tests/.
function(fairspeed_add_test_plugin name)
  list(TRANSFORM ARGN PREPEND plugins/)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fairspeed-tests)
  target_link_libraries(${name} PRIVATE fairspeed)
endfunction()

fairspeed_add_test_plugin(probe probe.cpp faults.cpp)
fairspeed_add_test_plugin(mock-gpu mock_gpu.cpp ../../gpu/runtime/card_monitor.cpp)
fairspeed_add_test_plugin(mock-nvml mock_nvml.cpp)
fairspeed_add_test_plugin(planted planted.cpp)
fairspeed_add_test_plugin(other-version other_version.cpp)
if(FAIRSPEED_WITH_CUDA)
  fairspeed_add_test_plugin(cuda-faults cuda_faults.cu)
endif()
