find_package(hwy REQUIRED GLOBAL)
fairspeed_build_fact("library highway" "${hwy_VERSION}")

# One binary serves every CPU: Highway builds each kernel for these targets and picks one at run time.
# Vectors have a size known at compile time, of at least 128 bits.
add_library(fairspeed-simd INTERFACE)
target_link_libraries(fairspeed-simd INTERFACE hwy::hwy)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(fairspeed-simd INTERFACE -mssse3)
  target_compile_definitions(fairspeed-simd INTERFACE "HWY_DISABLED_TARGETS=(~(HWY_SSSE3|HWY_AVX2|HWY_AVX3))")
else()
  # Elsewhere only the compiler's own target is built. On Arm, GCC cannot inline a vector's constructor for another.
  target_compile_definitions(fairspeed-simd INTERFACE HWY_COMPILE_ONLY_STATIC
                             "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
endif()

fairspeed_add_module(fairspeed-cpu runtime)
target_link_libraries(fairspeed-cpu PUBLIC fairspeed-simd)
fairspeed_precompile(fairspeed-cpu)
fairspeed_add_workload_modules(cpu)
