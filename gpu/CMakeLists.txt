include(opencl.cmake)
add_subdirectory(tracer)

if(NOT FAIRSPEED_WITH_CUDA)
  return()
endif()

fairspeed_add_module(fairspeed-cuda runtime)
target_link_libraries(fairspeed-cuda PUBLIC CUDA::cudart PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(fairspeed-cuda PUBLIC ${FAIRSPEED_CUDA_OPTIONS})
fairspeed_add_workload_modules(cuda)

string(TOUPPER ${CMAKE_BUILD_TYPE} type)
list(JOIN CMAKE_CUDA_ARCHITECTURES "," architectures)
fairspeed_build_fact(cuda "${CMAKE_CUDA_COMPILER_ID} ${CMAKE_CUDA_COMPILER_VERSION}")
fairspeed_build_fact("cuda flags" "${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_FLAGS_${type}} (architectures ${architectures})")
