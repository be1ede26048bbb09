include(opencl.cmake)

if(NOT FAIRSPEED_WITH_CUDA)
  file(REMOVE ${PROJECT_BINARY_DIR}/lib/fairspeed/libfairspeed-cuda.so)
  return()
endif()

fairspeed_add_module(fairspeed-cuda runtime)
target_link_libraries(fairspeed-cuda PRIVATE fairspeed-workloads CUDA::cudart ${CMAKE_DL_LIBS})
target_compile_options(fairspeed-cuda PRIVATE ${FAIRSPEED_CUDA_OPTIONS})

# A naive kernel's compile time is nearly all headers, so from CMake 3.31 those files are compiled as one.
file(GLOB naive_files */naive.cu)
set_source_files_properties(${naive_files} PROPERTIES UNITY_GROUP naive)
set_target_properties(fairspeed-cuda PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

string(TOUPPER ${CMAKE_BUILD_TYPE} type)
list(JOIN CMAKE_CUDA_ARCHITECTURES "," architectures)
fairspeed_build_fact(cuda "${CMAKE_CUDA_COMPILER_ID} ${CMAKE_CUDA_COMPILER_VERSION}")
fairspeed_build_fact("cuda flags" "${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_FLAGS_${type}} (architectures ${architectures})")
