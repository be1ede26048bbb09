# find_package(fairspeed), for plugins. It works from a build tree, an installation, a wheel and a bundle alike.
#
#   fairspeed_add_plugin(NAME SOURCE...)
#
# builds libNAME.so as the target NAME-plugin. CUDA sources are left out where there is no nvcc.

option(FAIRSPEED_OPENMP "Build plugins with OpenMP" ON)
option(FAIRSPEED_NATIVE "Build plugins for this machine's SIMD, unless CMAKE_CXX_FLAGS names a CPU" ON)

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

function(fairspeed_add_host_flag target flag)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${flag}>
                                           $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${flag}>)
endfunction()

function(fairspeed_use_openmp target)
  find_package(OpenMP COMPONENTS CXX)
  if(NOT OpenMP_CXX_FOUND)
    message(FATAL_ERROR "This compiler has no OpenMP. Install it, or configure with -DFAIRSPEED_OPENMP=OFF.")
  endif()
  separate_arguments(flags UNIX_COMMAND "${OpenMP_CXX_FLAGS}")
  foreach(flag IN LISTS flags)
    fairspeed_add_host_flag(${target} ${flag})
  endforeach()
  # A plugin that has no use for the runtime does not load it.
  target_link_libraries(${target} PRIVATE -Wl,--push-state,--as-needed ${OpenMP_CXX_LIBRARIES} -Wl,--pop-state)
endfunction()

# Puts the compiler and its flags, those that the project adds later included, where a run finds them.
function(fairspeed_note_compiler target)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  set(options "$<JOIN:$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>, >")
  set(note ${CMAKE_CURRENT_BINARY_DIR}/${target}-compiler.cpp)
  file(GENERATE OUTPUT ${note} CONTENT
       "extern \"C\" __attribute__((visibility(\"default\"))) const char* const fairspeed_plugin_compiler[]{
    \"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\",
    R\"flags(${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}} ${options})flags\"};\n"
       CONDITION $<COMPILE_LANGUAGE:CXX>)
  target_sources(${target} PRIVATE ${note})
endfunction()

function(fairspeed_add_plugin name)
  if(NOT FAIRSPEED_WITH_CUDA)
    list(FILTER ARGN EXCLUDE REGEX "\\.cu$")
  endif()
  add_library(${name}-plugin MODULE ${ARGN})
  set_target_properties(${name}-plugin PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(${name}-plugin PRIVATE fairspeed::fairspeed)
  target_link_options(${name}-plugin PRIVATE LINKER:--no-undefined)
  target_compile_options(${name}-plugin PRIVATE ${FAIRSPEED_CUDA_OPTIONS})
  if(FAIRSPEED_OPENMP)
    fairspeed_use_openmp(${name}-plugin)
  endif()
  if(FAIRSPEED_NATIVE AND NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_CXX_FLAGS MATCHES "-m(arch|cpu)=")
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
      fairspeed_add_host_flag(${name}-plugin -march=native)
    else()
      fairspeed_add_host_flag(${name}-plugin -mcpu=native)
    endif()
  endif()
  fairspeed_note_compiler(${name}-plugin)
endfunction()
