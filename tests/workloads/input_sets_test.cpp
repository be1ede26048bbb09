// What the harness relies on to tell a fresh answer from a remembered one, for every workload.
#include <gmock/gmock.h>

#include <algorithm>

#include "common/core/random.hpp"
#include "tests/support/contenders.hpp"

namespace fairspeed::test {
namespace {

using Bytes = std::vector<std::byte>;

/// A case's buffers in host memory.
struct InputSet {
  InputSet(const Case& problem, std::uint64_t seed) : specs(problem.buffers()) {
    for (const BufferSpec& spec : specs) {
      memory.push_back(platform().host().allocate(spec.bytes()));
      views.push_back({.handle = memory.back().get(), .dtype = spec.dtype, .shape = spec.shape});
    }
    platform().host_queue().execute([&] { problem.generate(views, Random(seed)); });
  }

  std::vector<Bytes> contents(Role role) const {
    std::vector<Bytes> found;
    for (std::size_t i = 0; i < specs.size(); ++i) {
      const auto* const bytes = static_cast<const std::byte*>(views[i].pointer());
      if (specs[i].role == role) found.emplace_back(bytes, bytes + views[i].bytes());
    }
    return found;
  }

  std::vector<BufferSpec> specs;
  std::vector<Allocation> memory;
  std::vector<View> views;
};

class InputSets : public testing::TestWithParam<std::string> {
 protected:
  /// The set that the harness would follow the first with: the same constants, and other inputs.
  InputSet draw(std::uint64_t seed) const {
    InputSet set(*problem_, 1);
    const auto constants = set.contents(Role::constant);
    if (constants.empty()) return {*problem_, seed};
    platform().host_queue().execute([&] { EXPECT_TRUE(problem_->vary(set.views, Random(seed))); });
    EXPECT_TRUE(set.contents(Role::constant) == constants);
    return set;
  }

  InputSet solved(InputSet set) const {
    const auto contenders = registry().contenders(GetParam());
    const Contender& tuned = **std::ranges::find(contenders, "cpu/tuned", &Contender::name);
    Context context(platform().host(), platform().host_queue(), platform().cores());
    // Set-up sees the first set's constants and nothing else, as in a run.
    InputSet first(*problem_, 1);
    for (std::size_t i = 0; i < first.views.size(); ++i) {
      if (first.specs[i].role != Role::constant) first.views[i].handle = nullptr;
    }
    context.queue().execute([&] { tuned.set_up(*problem_, first.views, context)->run(set.views, context); });
    return set;
  }

  Check verify(const InputSet& given, const InputSet& answer) const {
    std::vector<View> after = given.views;
    for (std::size_t i = 0; i < after.size(); ++i) {
      if (is_written(given.specs[i].role)) after[i] = answer.views[i];
    }
    Check check;
    platform().host_queue().execute([&] { check = problem_->verify(given.views, after); });
    return check;
  }

  const Workload& workload_ = registry().workload(GetParam());
  std::shared_ptr<const Case> problem_ =
      workload_.make_case({workload_.parse(workload_.presets.quick.front())});
};

std::vector<std::string> workload_names() {
  std::vector<std::string> names;
  for (const Workload* workload : registry().workloads()) names.push_back(workload->name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Every, InputSets, testing::ValuesIn(workload_names()),
                         [](const auto& test) { return test.param; });

TEST_P(InputSets, HaveEqualWorkAndAnswersFarApart) {
  if (small_tests_only()) GTEST_SKIP() << "too large";
  const InputSet first(*problem_, 1);
  InputSet earlier = solved({*problem_, 1});
  for (const std::uint64_t seed : {2, 3}) {
    const InputSet given = draw(seed);
    InputSet answer = solved(draw(seed));
    const Check fresh = verify(given, answer);
    EXPECT_TRUE(fresh.passed()) << fresh.detail;
    const Check stale = verify(given, earlier);
    EXPECT_FALSE(stale.error <= 100 * stale.tolerance) << stale.error << " against " << stale.tolerance;

    const Work work = problem_->work(given.views);
    const Work usual = problem_->work(first.views);
    EXPECT_EQ(work.items, usual.items);
    EXPECT_NEAR(work.flops, usual.flops, 0.05 * usual.flops);
    earlier = std::move(answer);
  }
}

}  // namespace
}  // namespace fairspeed::test
