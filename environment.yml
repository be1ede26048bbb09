# scripts/setup installs this list. It adds MKL and oneDNN on x86-64, and a compiler where the system has none to use.
# What stands under a "part" line waits until a command needs it.
name: fairspeed
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cmake>=3.25
  - ninja
  - patchelf
  - assimp
  - benchmark
  - bullet-cpp
  - cli11
  - dlpack
  - eigen
  - fftw
  - fmt
  - gtest
  - libarchive
  - libblas=*=*openblas
  - libboost-headers
  - libhwloc
  - libhwy
  - libjpeg-turbo
  - libopenblas=*=*pthreads*
  - libpng
  - nlohmann_json
  - ocl-icd
  - ocl-icd-system
  - opencl-headers
  - pybind11
  - python=3.12
  - tbb-devel
  - xxhash
  - zlib
  # part: python
  - cloudpickle
  - jsonschema
  - matplotlib-base
  - numpy
  - pandas
  - pytest
  - pytest-xdist
  - scipy
  - threadpoolctl
  # part: pocl
  - pocl-cpu>=7
