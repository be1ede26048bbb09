find_package(Eigen3 REQUIRED NO_MODULE)
target_link_libraries(${target} PRIVATE Eigen3::Eigen)
set_source_files_properties(spmv/eigen.cpp PROPERTIES COMPILE_DEFINITIONS FAIRSPEED_EIGEN_VERSION="${Eigen3_VERSION}")
