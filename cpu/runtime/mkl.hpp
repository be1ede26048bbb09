#pragma once

#include "common/core/contender.hpp"
#include "common/core/shared_library.hpp"
#include "cpu/runtime/blas.hpp"

namespace fairspeed::cpu {

/// Intel's MKL, for one contender. FAIRSPEED_MKL may name any library that holds it, such as PyTorch's
/// libtorch_cpu.so, which exports only part of the interface. Integers are 32 bits wide.
class Mkl {
 public:
  /// Starts the library in a clean environment, records its version and calls `use_threads`. Throws Skipped.
  explicit Mkl(Context& context);

  const SharedLibrary& library() const { return library_; }

  /// Gives MKL the context's number of threads, for calls from this thread. Contenders share that setting, so
  /// call this in `run` too.
  void use_threads() const { set_threads_(threads_); }
  void use_one_thread() const { set_threads_(1); }
  /// For the contender's own `wake`.
  void wake();

 private:
  SharedLibrary library_;
  int threads_;
  int (*set_threads_)(int);
  BlasWaker waker_;
};

}  // namespace fairspeed::cpu
