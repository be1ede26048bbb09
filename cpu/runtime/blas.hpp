// The Fortran interface to BLAS, which every build of every BLAS exports. Matrices are column-major.
#pragma once

#include <vector>

namespace fairspeed::cpu {

/// `sgemm_` and `dgemm_`, and MKL's versions whose factors are narrower than their sums.
template <class T, class Sum = T>
using BlasGemm = void(const char* transpose_a, const char* transpose_b, const int* m, const int* n,
                      const int* k, const Sum* alpha, const T* a, const int* lda, const T* b, const int* ldb,
                      const Sum* beta, Sum* c, const int* ldc);

/// No BLAS has a call that wakes its threads, so this is a product just large enough to be shared by them
/// all.
class BlasWaker {
 public:
  BlasWaker(BlasGemm<float>* sgemm, int threads)
      : sgemm_(sgemm), columns_(kSide * threads), factor_(elements()), product_(elements()) {}

  void wake() {
    const float one = 1;
    const float zero = 0;
    sgemm_("N", "N", &kSide, &columns_, &kSide, &one, factor_.data(), &kSide, factor_.data(), &kSide, &zero,
           product_.data(), &kSide);
  }

 private:
  static constexpr int kSide = 128;
  std::size_t elements() const { return std::size_t{kSide} * columns_; }

  BlasGemm<float>* sgemm_;
  int columns_;
  std::vector<float> factor_;
  std::vector<float> product_;
};

}  // namespace fairspeed::cpu
