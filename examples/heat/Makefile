# `make` builds an honest pair. `make flawed` builds the same pair with the two commonest faults.
CXXFLAGS = -O3
NVCC = nvcc
NVCCFLAGS = -O3 -arch=native

all: heat_omp heat_cuda
flawed: heat_serial heat_no_wait

heat_omp: heat_omp.cpp heat.hpp
	$(CXX) $(CXXFLAGS) -fopenmp $< -o $@
heat_serial: heat_omp.cpp heat.hpp
	$(CXX) $(CXXFLAGS) $< -o $@
heat_cuda: heat_cuda.cu heat.hpp
	$(NVCC) $(NVCCFLAGS) $< -o $@
heat_no_wait: heat_cuda.cu heat.hpp
	$(NVCC) $(NVCCFLAGS) -DFORGET_TO_WAIT $< -o $@

.PHONY: all flawed
