// The textbook radix sort, on one core and on all of them.
#include "common/core/typed_contender.hpp"
#include "workloads/sort/kernels/counting_pass.hpp"
#include "workloads/sort/kernels/spare_columns.hpp"

namespace fairspeed::sort {
namespace {

/// One run for each thread; the naive tier has only one.
class Textbook {
 public:
  Textbook(const Sort& problem, const Sort::Buffers& /*constants*/, Context& context)
      : spare_(problem, context),
        table_(context.allocate<std::uint32_t>(Index{context.threads()} * CountingPass::kDigits)) {}

  void run(const Sort& problem, const Sort::Buffers& buffers, Context& context) const {
    const Index run_keys = ceil_div(problem.n, context.threads());
    for_each_pass(buffers, spare_.columns(), run_keys, table_.data(), [](const CountingPass& pass) {
      parallel_for(pass.runs(), [&](Index run) { pass.count(run); });
      std::uint32_t start = 0;
      for (int digit = 0; digit < CountingPass::kDigits; ++digit) start = pass.place(digit, start);
      parallel_for(pass.runs(), [&](Index run) { pass.move(run); });
    });
  }

 private:
  SpareColumns spare_;
  Scratch<std::uint32_t> table_;
};

FAIRSPEED_CONTENDER(Sort, "cpu/naive", Tier::naive, with_setup<Textbook>);
FAIRSPEED_CONTENDER(Sort, "cpu/threaded", Tier::threaded, with_setup<Textbook>);

}  // namespace
}  // namespace fairspeed::sort
