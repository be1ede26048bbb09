// The textbook triple loop in the order that reads rows (i, k, j), on one core and on all of them.
#include "common/core/typed_contender.hpp"
#include "workloads/gemm/gemm.hpp"
#include "workloads/gemm/kernels/textbook.hpp"

namespace fairspeed::gemm {
namespace {

/// Multiply-adds in a task, unless one row has more.
constexpr Index kGrain = 1 << 16;

/// Rows are counted through the whole batch.
void multiply_rows(const Gemm& problem, const Gemm::Buffers& buffers, Index begin, Index end) {
  problem.with_product<Gemm::Elements>(buffers, [&](const auto p) {
    for (Index row = begin; row < end; ++row) compute_row(p.item(row / p.m), row % p.m);
  });
}

void naive(const Gemm& problem, const Gemm::Buffers& buffers, Context& /*context*/) {
  multiply_rows(problem, buffers, 0, problem.batch * problem.m);
}

void threaded(const Gemm& problem, const Gemm::Buffers& buffers, Context& /*context*/) {
  parallel_for(problem.batch * problem.m, ceil_div(kGrain, problem.n * problem.k),
               [&](Index begin, Index end) { multiply_rows(problem, buffers, begin, end); });
}

FAIRSPEED_CONTENDER(Gemm, "cpu/naive", Tier::naive, naive, {.types = Gemm::Elements::all()});
FAIRSPEED_CONTENDER(Gemm, "cpu/threaded", Tier::threaded, threaded, {.types = Gemm::Elements::all()});

}  // namespace
}  // namespace fairspeed::gemm
