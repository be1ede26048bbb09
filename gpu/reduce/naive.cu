// The textbook's tree, with a thread for each element.
#include "common/core/typed_contender.hpp"
#include "gpu/reduce/tree.cuh"
#include "workloads/reduce/reduce.hpp"

namespace fairspeed::reduce {
namespace {

template <class T>
class Naive {
 public:
  Naive(const Reduce& problem, const Reduce::Buffers& /*constants*/, Context& context)
      : tree_(problem.n, context) {}

  void run(const Reduce& /*problem*/, const Reduce::Buffers& buffers, Context& context) const {
    tree_.add(buffers.x.as<T>().data(), buffers.sum.as<T>().data(), context);
  }

 private:
  TreeSum<T> tree_;
};

FAIRSPEED_CONTENDER(Reduce, "cuda/naive", Tier::naive, for_types<Naive, Reduce::Elements>);

}  // namespace
}  // namespace fairspeed::reduce
