#pragma once

#include <optional>
#include <string_view>

#include "common/core/contender.hpp"
#include "common/core/shared_library.hpp"
#include "cpu/runtime/blas.hpp"

namespace fairspeed::cpu {

/// OpenBLAS, for one contender; FAIRSPEED_OPENBLAS may give its path. The members are those of `Mkl`.
class OpenBlas {
 public:
  /// Also makes OpenBLAS use the kernel for this CPU, and warns where it has none. Throws Skipped.
  explicit OpenBlas(Context& context);

  const SharedLibrary& library() const { return library_; }
  void use_threads() const { set_threads_(threads_); }
  void use_one_thread() const { set_threads_(1); }
  void wake();

 private:
  SharedLibrary library_;
  int threads_;
  void (*set_threads_)(int);
  BlasWaker waker_;
};

/// A warning if the x86 kernel `core` has narrower vectors than the Highway target `simd`. OpenBLAS goes by
/// model numbers, so it falls back to such a kernel on CPUs newer than itself and in some virtual machines.
std::optional<Warning> old_kernel_warning(std::string_view core, std::string_view simd);

}  // namespace fairspeed::cpu
