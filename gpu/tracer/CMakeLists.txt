# libfairspeed-tracer.so, which `fairspeed programs` has a user's program load.

if(NOT TARGET CUDA::cupti OR FAIRSPEED_SANITIZE)
  add_custom_target(fairspeed-tracer)
  return()
endif()

add_library(fairspeed-tracer MODULE clocks.cpp injection.cpp)
target_include_directories(fairspeed-tracer PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(fairspeed-tracer SYSTEM PRIVATE $<TARGET_PROPERTY:CUDA::cupti,INTERFACE_INCLUDE_DIRECTORIES>)
cmake_path(GET CUDA_cupti_LIBRARY PARENT_PATH cupti_folder)
target_compile_definitions(fairspeed-tracer PRIVATE CUPTI_FOLDER="${cupti_folder}"
                                                    CUPTI_NAME="libcupti.so.${CUDAToolkit_VERSION_MAJOR}")
# It needs only the C library, so that it cannot change which C++ library the user's program gets.
target_compile_options(fairspeed-tracer PRIVATE -fno-exceptions -fvisibility=hidden)
target_link_options(fairspeed-tracer PRIVATE LINKER:--as-needed LINKER:--no-undefined)
target_link_libraries(fairspeed-tracer PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(fairspeed-tracer PROPERTIES SKIP_BUILD_RPATH ON UNITY_BUILD OFF)
install(TARGETS fairspeed-tracer DESTINATION lib)
