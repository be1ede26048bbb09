cmake_minimum_required(VERSION 3.25)
project(fairspeed VERSION 0.1.0 DESCRIPTION "Fair CPU-versus-GPU speedups" LANGUAGES CXX)

set(FAIRSPEED_PYTHON AUTO CACHE STRING "Build the Python package: ON, OFF, or AUTO (if Python and pybind11 are found)")
set(FAIRSPEED_WORKLOADS all CACHE STRING "The workloads to build: all, or a list of folder names")
option(FAIRSPEED_TESTS "Build the tests" ON)
option(FAIRSPEED_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/settings.cmake)
include(cmake/cuda.cmake)
include(cmake/modules.cmake)

add_subdirectory(common)
add_subdirectory(workloads)
add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(analysis)

include(cmake/build_facts.cmake)
include(cmake/package.cmake)

fairspeed_settle_modules()
# Without Python this builds nothing, and a command that needs the package says so.
if(NOT TARGET fairspeed-python)
  add_custom_target(fairspeed-python)
endif()

# Everything but the tests.
add_custom_target(product)
fairspeed_add_to_product(${PROJECT_SOURCE_DIR})

if(FAIRSPEED_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
