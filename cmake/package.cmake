# What plugins build against, laid out in the build tree; and the installation, which has the same layout.

include(CMakePackageConfigHelpers)
set(config ${PROJECT_BINARY_DIR}/lib/cmake/fairspeed)
write_basic_package_version_file(${config}/fairspeed-config-version.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/fairspeed-config.cmake ${config}/ COPYONLY)
configure_file(cmake/cuda.cmake ${config}/ COPYONLY)
configure_file(cmake/cuda_architectures.cmake ${config}/ COPYONLY)
configure_file(cmake/cuda_compilers.cmake.in ${config}/cuda_compilers.cmake @ONLY)
install(DIRECTORY ${config} DESTINATION lib/cmake)

file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} common/core/*.hpp workloads/readers/*.hpp
     gpu/runtime/cuda.hpp gpu/runtime/opencl.hpp)
# Each workload's own header, and those that it includes.
list(TRANSFORM FAIRSPEED_CHOSEN_WORKLOADS REPLACE ".+" "workloads/\\0/\\0.hpp" OUTPUT_VARIABLE pending)
while(pending)
  list(POP_FRONT pending header)
  if(NOT header IN_LIST headers)
    list(APPEND headers ${header})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(STRINGS ${header} included REGEX "^#include \"workloads/")
    list(TRANSFORM included REPLACE "^#include \"([^\"]+)\".*" "\\1")
    list(APPEND pending ${included})
  endif()
endwhile()

file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/include)
foreach(header IN LISTS headers)
  cmake_path(GET header PARENT_PATH folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/fairspeed/${folder})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${header} ${PROJECT_BINARY_DIR}/include/fairspeed/${header} SYMBOLIC)
  install(FILES ${header} DESTINATION include/fairspeed/${folder})
endforeach()

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/templates ${PROJECT_BINARY_DIR}/share/fairspeed/templates SYMBOLIC)
install(DIRECTORY paper-data templates DESTINATION share/fairspeed PATTERN regenerate EXCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/share/fairspeed/build.txt LICENSE DESTINATION share/fairspeed)

# fairspeed_install(FOLDER ROOT TARGET...): ROOT leads from FOLDER back to the top of the installation.
# Other projects' libraries are used where the build found them.
function(fairspeed_install folder root)
  foreach(target IN LISTS ARGN)
    if(TARGET ${target})
      set_target_properties(
        ${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${root}/lib;$ORIGIN/${root}/lib/fairspeed;${CMAKE_BUILD_RPATH}"
                             INSTALL_RPATH_USE_LINK_PATH ON)
      install(TARGETS ${target} DESTINATION ${folder})
    endif()
  endforeach()
endfunction()

fairspeed_install(bin .. fairspeed-cli fairspeed-worker fairspeed-bench)
# A folder's build.cmake names here any shared library that it adds.
get_property(extra_libraries GLOBAL PROPERTY FAIRSPEED_EXTRA_LIBRARIES)
fairspeed_install(lib .. fairspeed ${extra_libraries})
get_property(modules GLOBAL PROPERTY FAIRSPEED_MODULES)
fairspeed_install(lib/fairspeed ../.. ${modules})
# In a wheel the installation is the Python package's own folder, whose sources scikit-build-core adds.
if(SKBUILD)
  fairspeed_install(. . fairspeed-python)
elseif(TARGET fairspeed-python)
  fairspeed_install(python/fairspeed ../.. fairspeed-python)
  install(DIRECTORY analysis/fairspeed DESTINATION python PATTERN __pycache__ EXCLUDE)
endif()
