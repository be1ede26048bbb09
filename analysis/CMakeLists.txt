# python/fairspeed/ in the build tree: links to the package's sources, and the extension module _core.

# Python cannot load a sanitized module unless the sanitizer's runtime is preloaded.
if(NOT FAIRSPEED_PYTHON OR FAIRSPEED_SANITIZE)
  return()
endif()

if(NOT FAIRSPEED_PYTHON STREQUAL "AUTO")
  set(required REQUIRED)
endif()
# Of several, take the one that `python3` means.
set(Python_FIND_UNVERSIONED_NAMES FIRST)
find_package(Python 3.11 ${required} COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  find_package(pybind11 2.10 CONFIG ${required})
endif()
if(NOT pybind11_FOUND)
  message(STATUS "fairspeed: no Python 3.11 or later with headers and pybind11: plots and reports are left out")
  return()
endif()

fairspeed_build_fact(python ${Python_EXECUTABLE})
set(package ${PROJECT_BINARY_DIR}/python/fairspeed)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
pybind11_add_module(fairspeed-python NO_EXTRAS ${sources})
set_target_properties(fairspeed-python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
target_include_directories(fairspeed-python SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
target_link_libraries(fairspeed-python PRIVATE fairspeed)
target_compile_definitions(fairspeed-python PRIVATE FAIRSPEED_VERSION="${PROJECT_VERSION}")
# The work is done in the library, and optimising pybind11's templates takes most of the compile time.
target_compile_options(fairspeed-python PRIVATE -O0)

file(GLOB old_entries ${package}/*)
foreach(entry IN LISTS old_entries)
  if(IS_SYMLINK ${entry})
    file(REMOVE ${entry})
  endif()
endforeach()

file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/fairspeed fairspeed/*)
list(REMOVE_ITEM entries __pycache__)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/fairspeed/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
