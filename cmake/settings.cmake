# Compiler settings, and the layout of the build tree: bin/, lib/, lib/fairspeed/ and share/fairspeed/.
# package.cmake adds what plugins need, and installs the same layout.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "${CMAKE_CXX_COMPILER} is g++ ${CMAKE_CXX_COMPILER_VERSION}, and 12 is needed. Name a newer one in CXX.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Most of a framework file's compile time goes on headers and templates that its neighbours share, so a target's
# files are compiled as one, and their file-local names must differ. Kernels are never joined.
option(CMAKE_UNITY_BUILD "Compile each framework target as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

set(FAIRSPEED_CXX_OPTIONS -Wall -Wextra -Wno-missing-field-initializers -fno-semantic-interposition)
if(FAIRSPEED_SANITIZE)
  list(APPEND FAIRSPEED_CXX_OPTIONS -fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${FAIRSPEED_CXX_OPTIONS}>")

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/fairspeed)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/paper-data ${PROJECT_BINARY_DIR}/share/fairspeed/paper-data SYMBOLIC)

# pip passes no prefix, so the libraries come from the environment: this variable's, or the active one.
if(SKBUILD)
  file(TO_CMAKE_PATH "$ENV{CMAKE_PREFIX_PATH}:$ENV{CONDA_PREFIX}" prefixes)
  list(APPEND CMAKE_PREFIX_PATH ${prefixes})
endif()

# conda-forge's libraries need its newer libstdc++, at link time and at run time.
foreach(prefix IN LISTS CMAKE_PREFIX_PATH)
  if(EXISTS ${prefix}/conda-meta)
    add_link_options(-L${prefix}/lib)
    list(APPEND CMAKE_BUILD_RPATH ${prefix}/lib)
  endif()
endforeach()

# fairspeed_precompile(TARGET [HEADER...]) precompiles the standard headers that most files include, which
# otherwise take a third of their compile time.
function(fairspeed_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <cmath> <complex> <filesystem> <functional> <map> <memory>
                                              <optional> <set> <span> <variant> <vector> <fmt/format.h> ${ARGN})
endfunction()

# fairspeed_build_fact(NAME VALUE) adds a line to build.txt; see build_facts.cmake.
function(fairspeed_build_fact name value)
  set_property(GLOBAL APPEND_STRING PROPERTY FAIRSPEED_BUILD_FACTS "${name}=${value}\n")
endfunction()
