// MKL's inspector-executor interface, on its own threads. Like our set-up, its inspection is not timed.
#include "cpu/runtime/mkl.hpp"

#include <memory>
#include <stdexcept>
#include <string>

#include "common/core/typed_contender.hpp"
#include "workloads/spmv/spmv.hpp"

namespace fairspeed::spmv {
namespace {

// The values and signatures of mkl_spblas.h, which is not needed to build.
constexpr int kZeroBased = 0;
constexpr int kNotTransposed = 10;
constexpr int kNotSupported = 6;

struct Description {
  int type = 20;      // General.
  int triangle = 42;  // Full.
  int diagonal = 50;  // Not unit.
};

template <class T>
using CreateCsr = int(void** matrix, int base, int rows, int columns, const int* row_begins,
                      const int* row_ends, const int* indices, const T* values);
template <class T>
using Multiply = int(int operation, T alpha, void* matrix, Description, const T* x, T beta, T* y);
using SetHint = int(void* matrix, int operation, Description, int expected_calls);
using OnMatrix = int(void* matrix);

/// Enough for MKL to think any conversion worth its cost.
constexpr int kExpectedCalls = 1'000'000;

void check(int status, const char* what) {
  if (status != 0)
    throw std::runtime_error(std::string(what) + " failed with status " + std::to_string(status));
}

class MklProduct {
 public:
  MklProduct(const Spmv& problem, const Spmv::Buffers& constants, Context& context)
      : mkl_(context), matrix_(nullptr, mkl_.library().get<OnMatrix>("mkl_sparse_destroy")) {
    if (problem.element() == DType::f32) {
      f32_ = mkl_.library().get<Multiply<float>>("mkl_sparse_s_mv");
      create("mkl_sparse_s_create_csr", problem.csr<float>(constants));
    } else {
      f64_ = mkl_.library().get<Multiply<double>>("mkl_sparse_d_mv");
      create("mkl_sparse_d_create_csr", problem.csr<double>(constants));
    }
    inspect(context);
  }

  void wake() { mkl_.wake(); }

  void run(const Spmv& /*problem*/, const Spmv::Buffers& buffers, Context& /*context*/) const {
    mkl_.use_threads();
    if (f32_ != nullptr) multiply(f32_, buffers);
    if (f64_ != nullptr) multiply(f64_, buffers);
  }

 private:
  template <class T>
  void create(const char* function, const Csr<T>& a) {
    void* matrix = nullptr;
    check(mkl_.library().get<CreateCsr<T>>(function)(&matrix, kZeroBased, static_cast<int>(a.rows),
                                                     static_cast<int>(a.columns), a.starts, a.starts + 1,
                                                     a.indices, a.values),
          function);
    matrix_.reset(matrix);
  }

  void inspect(Context& context) {
    auto* const set_hint = mkl_.library().find<SetHint>("mkl_sparse_set_mv_hint");
    auto* const optimize = mkl_.library().find<OnMatrix>("mkl_sparse_optimize");
    if (set_hint == nullptr || optimize == nullptr) {
      context.warn("not-inspected",
                   "this MKL lacks mkl_sparse_set_mv_hint or mkl_sparse_optimize, so it "
                   "multiplies the matrix as given; a complete MKL might be faster");
      return;
    }
    check(set_hint(matrix_.get(), kNotTransposed, {}, kExpectedCalls), "mkl_sparse_set_mv_hint");
    const int status = optimize(matrix_.get());
    if (status == kNotSupported) {
      context.warn("not-inspected", "mkl_sparse_optimize does not support this matrix");
    } else {
      check(status, "mkl_sparse_optimize");
    }
  }

  template <class T>
  void multiply(Multiply<T>* mv, const Spmv::Buffers& buffers) const {
    check(mv(kNotTransposed, 1, matrix_.get(), {}, buffers.x.as<T>().data(), 0, buffers.y.as<T>().data()),
          "MKL's sparse product");
  }

  cpu::Mkl mkl_;
  std::unique_ptr<void, OnMatrix*> matrix_;
  Multiply<float>* f32_ = nullptr;
  Multiply<double>* f64_ = nullptr;
};

FAIRSPEED_CONTENDER(Spmv, "cpu/mkl", Tier::library, with_setup<MklProduct>, {.types = Reals::all()});

}  // namespace
}  // namespace fairspeed::spmv
