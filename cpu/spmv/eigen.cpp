// Eigen's product, on a run of rows a task. Its own threading needs OpenMP. Its sparse kernel is scalar, so
// one build serves every CPU.
#include <Eigen/SparseCore>

#include "common/core/typed_contender.hpp"
#include "workloads/spmv/kernels/on_csr.hpp"
#include "workloads/spmv/spmv.hpp"

namespace fairspeed::spmv {
namespace {

constexpr Index kGrain = 1024;

template <class T>
class EigenProduct {
 public:
  EigenProduct(const Csr<T>& a, Context& context) : a_(a) {
    context.uses_library("eigen sparse", FAIRSPEED_EIGEN_VERSION);
  }

  void run(const T* x, T* y, Context& /*context*/) const {
    using Matrix = Eigen::SparseMatrix<T, Eigen::RowMajor, std::int32_t>;
    using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
    const Eigen::Map<const Matrix> a(a_.rows, a_.columns, a_.entries, a_.starts, a_.indices, a_.values);
    parallel_for(a_.rows, kGrain, [&](Index begin, Index end) {
      Eigen::Map<Vector>(y + begin, end - begin).noalias() =
          a.middleRows(begin, end - begin) * Eigen::Map<const Vector>(x, a_.columns);
    });
  }

 private:
  Csr<T> a_;
};

FAIRSPEED_CONTENDER(Spmv, "cpu/eigen", Tier::library, for_types<OnCsr<EigenProduct>::Of, Reals>);

}  // namespace
}  // namespace fairspeed::spmv
