// Stands in for MKL. It multiplies matrices but transforms nothing, and prints what it was started with and
// which plans it was asked for.
#include <cstdarg>
#include <cstdio>

#include "common/core/environment.hpp"

namespace {

constexpr int kNumberOfTransforms = 7;
constexpr int kThreadLimit = 27;
long rows = 0;
long threads = 0;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, modernize-avoid-variadic-functions): the interface is MKL's.
extern "C" {

void sgemm_(const char* /*transpose_a*/, const char* /*transpose_b*/, const int* m, const int* n,
            const int* k, const float* /*alpha*/, const float* a, const int* lda, const float* b,
            const int* ldb, const float* /*beta*/, float* c, const int* ldc) {
  [[maybe_unused]] static const int once =
      std::fprintf(stderr, "mock MKL starts with %zu variables\n", fairspeed::steering_variables().size());
  for (int column = 0; column < *n; ++column) {
    for (int row = 0; row < *m; ++row) {
      float sum = 0;
      for (int l = 0; l < *k; ++l) sum += a[l * *lda + row] * b[column * *ldb + l];
      c[column * *ldc + row] = sum;
    }
  }
}

void MKL_Get_Version_String(char* text, int size) { std::snprintf(text, size, "mock"); }
int MKL_Set_Num_Threads_Local(int /*threads*/) { return 0; }

long DftiCreateDescriptor_s_1d() { return 0; }
long DftiFreeDescriptor() { return 0; }
long DftiComputeForward() { return 0; }

long DftiSetValue(void* /*descriptor*/, int which, ...) {
  std::va_list values;
  va_start(values, which);
  if (which == kNumberOfTransforms) rows = va_arg(values, long);
  if (which == kThreadLimit) threads = va_arg(values, long);
  va_end(values);
  return 0;
}

long DftiCommitDescriptor() {
  std::fprintf(stderr, "mock MKL plans %ld rows on %ld threads\n", rows, threads);
  return 0;
}
}
// NOLINTEND(readability-identifier-naming, modernize-avoid-variadic-functions)
