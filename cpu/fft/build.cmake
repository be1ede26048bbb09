# GCC would give each of a butterfly's sixteen addresses a counter of its own, and run out of registers.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set_source_files_properties(fft/tuned_f32.cpp fft/tuned_f64.cpp
                              PROPERTIES COMPILE_OPTIONS "-fno-ivopts;-fno-tree-vectorize")
endif()
