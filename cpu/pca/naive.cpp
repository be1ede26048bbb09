// The textbook loop over examples, with the C library's tanh, on one core and on all of them.
#include "common/core/typed_contender.hpp"
#include "cpu/pca/pieces.hpp"
#include "workloads/pca/kernels/textbook.hpp"

namespace fairspeed::pca {
namespace {

constexpr Index kGrain = 1 << 10;

double error_of(const Pca& problem, const Pca::Buffers& buffers, Index begin, Index end) {
  const Network net = problem.network(buffers);
  const bool has_tanh = problem.has_tanh();
  double sum = 0;
  for (Index example = begin; example < end; ++example) {
    const float* x = &buffers.examples[example * problem.dim];
    sum += has_tanh ? example_error<true>(net, x) : example_error<false>(net, x);
  }
  return sum;
}

void naive(const Pca& problem, const Pca::Buffers& buffers, Context& /*context*/) {
  buffers.error[0] = error_of(problem, buffers, 0, problem.n);
}

void threaded(const Pca& problem, const Pca::Buffers& buffers, Context& /*context*/) {
  buffers.error[0] = sum_pieces(
      problem.n, kGrain, [&](Index begin, Index end) { return error_of(problem, buffers, begin, end); });
}

FAIRSPEED_CONTENDER(Pca, "cpu/naive", Tier::naive, naive);
FAIRSPEED_CONTENDER(Pca, "cpu/threaded", Tier::threaded, threaded);

}  // namespace
}  // namespace fairspeed::pca
