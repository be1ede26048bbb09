// The textbook radix sort, on one core and on all of them.
#include "common/core/typed_contender.hpp"
#include "workloads/sort/kernels/counting_pass.hpp"
#include "workloads/sort/kernels/spare_columns.hpp"

namespace fairspeed::sort {
namespace {

/// One run for each thread; the naive tier has only one.
template <class Key>
class Textbook {
 public:
  Textbook(const Sort& problem, const Sort::Buffers& /*constants*/, Context& context)
      : spare_(problem, context),
        table_(context.allocate<std::uint32_t>(Index{context.threads()} * CountingPass<Key>::kDigits)) {}

  void run(const Sort& problem, const Sort::Buffers& buffers, Context& context) const {
    const Index run_keys = ceil_div(problem.n, context.threads());
    for_each_pass<Key>(buffers, spare_.columns(), run_keys, table_.data(), [](const CountingPass<Key>& pass) {
      parallel_for(pass.runs(), [&](Index run) { pass.count(run); });
      std::uint32_t start = 0;
      for (int digit = 0; digit < CountingPass<Key>::kDigits; ++digit) start = pass.place(digit, start);
      parallel_for(pass.runs(), [&](Index run) { pass.move(run); });
    });
  }

 private:
  SpareColumns<WordOf<Key>> spare_;
  Scratch<std::uint32_t> table_;
};

FAIRSPEED_CONTENDER(Sort, "cpu/naive", Tier::naive, for_types<Textbook, KeyTypes>);
FAIRSPEED_CONTENDER(Sort, "cpu/threaded", Tier::threaded, for_types<Textbook, KeyTypes>);

}  // namespace
}  // namespace fairspeed::sort
