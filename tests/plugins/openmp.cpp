// A user's contender that brings an OpenMP runtime, and reports what that runtime was told.
#include <string>

#include "tests/plugins/probe.hpp"

// Declared here, since clang-tidy cannot read GCC's omp.h.
extern "C" int omp_get_thread_limit();

namespace fairspeed::test {
namespace {

struct WithOpenmp {
  WithOpenmp(const Probe& /*problem*/, const Probe::Buffers& /*constants*/, Context& context) {
    context.uses_library("openmp thread limit", std::to_string(omp_get_thread_limit()));
  }
  void run(const Probe& problem, const Probe::Buffers& buffers, Context& context) const {
    solve(problem, buffers, context);
  }
};

FAIRSPEED_CONTENDER(Probe, "cpu/openmp", Tier::library, with_setup<WithOpenmp>);

}  // namespace
}  // namespace fairspeed::test
