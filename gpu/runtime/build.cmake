# CUPTI is loaded at run time, so only its header is needed. That of another toolkit would bring all of its headers.
find_path(FAIRSPEED_CUPTI_INCLUDE_DIR cupti.h NO_DEFAULT_PATH
          HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)
if(FAIRSPEED_CUPTI_INCLUDE_DIR)
  cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH toolkit)
  target_include_directories(${target} SYSTEM PRIVATE ${FAIRSPEED_CUPTI_INCLUDE_DIR})
  target_compile_definitions(${target} PRIVATE FAIRSPEED_WITH_CUPTI FAIRSPEED_CUDA_TOOLKIT="${toolkit}")
endif()
