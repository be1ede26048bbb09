find_package(Eigen3 REQUIRED NO_MODULE)
set_source_files_properties(gemm/eigen.cpp PROPERTIES COMPILE_DEFINITIONS FAIRSPEED_EIGEN_VERSION="${Eigen3_VERSION}")

# fairspeed_add_eigen(NAME FLAG...) builds Eigen's product for one instruction set; see eigen/kernels.hpp.
function(fairspeed_add_eigen name)
  set(library fairspeed-eigen-${name})
  add_library(${library} SHARED gemm/eigen/kernels.cpp)
  set_target_properties(${library} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(${library} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${library} PRIVATE FAIRSPEED_EIGEN_ENTRY=fairspeed_eigen_${name})
  # GCC 12 warns about its own AVX-512 intrinsics.
  target_compile_options(${library} PRIVATE ${ARGN} $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  if(FAIRSPEED_SANITIZE)
    # This is all Eigen's code, and instrumenting it takes minutes.
    target_compile_options(${library} PRIVATE -fno-sanitize=all -Wno-uninitialized)
  endif()
  target_link_libraries(${library} PRIVATE Eigen3::Eigen)
  target_link_options(${library} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/eigen/exports.map)
  target_link_libraries(${target} PRIVATE ${library})
  set_property(GLOBAL APPEND PROPERTY FAIRSPEED_EXTRA_LIBRARIES ${library})
endfunction()

fairspeed_add_eigen(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  fairspeed_add_eigen(avx2 -mavx2 -mfma)
  fairspeed_add_eigen(avx512 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma)
endif()

# Its loops are unrolled by hand. -O3 would only duplicate their branches, which takes half as long again to compile.
if(NOT FAIRSPEED_SANITIZE)
  set_source_files_properties(gemm/engines.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
endif()
