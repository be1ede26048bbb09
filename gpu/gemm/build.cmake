target_link_libraries(${target} PRIVATE CUDA::cublas CUDA::cublasLt)
