#include "tests/support/contenders.hpp"

#include <gtest/gtest.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cstdlib>

#include "common/core/error.hpp"
#include "common/measure/trial.hpp"

namespace fairspeed::test {
namespace {

Workspace make_workspace(const TestCase& test_case) {
  const Workload& workload = registry().workload(test_case.workload);
  return {platform(), workload.make_case({{}, workload.parse(test_case.settings), test_case.files}),
          test_case.seed};
}

NamedViews named(const Workspace& workspace, const BufferSet& set) {
  NamedViews views;
  for (std::size_t i = 0; i < set.size(); ++i) views[workspace.specs()[i].name] = set[i];
  return views;
}

/// Makes Highway dispatch to one target for as long as it lives; 0 leaves the choice to Highway.
struct SimdTarget {
  explicit SimdTarget(std::int64_t target) { choose(target); }
  SimdTarget(const SimdTarget&) = delete;
  SimdTarget& operator=(const SimdTarget&) = delete;
  ~SimdTarget() { choose(0); }

  static void choose(std::int64_t target) { hwy::SetSupportedTargetsForTest(target); }
};

struct Variant {
  int threads;
  std::int64_t target;
};

std::vector<Variant> variants_of(const Contender& contender) {
  if (contender.device() != kHostDevice || contender.tier == Tier::naive || contender.single_threaded) {
    return {{1, 0}};
  }
  std::vector<Variant> variants{{platform().cores(), 0}};
  if (contender.tier == Tier::tuned) {
    variants.push_back({1, 0});
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) variants.push_back({3, target});
  }
  return variants;
}

void expect_two_right_answers(Workspace& workspace, const Contender& contender, int threads,
                              const std::function<void(const NamedViews&)>& inspect) {
  Trial trial(workspace, contender, threads, workspace.problem());
  for (const char* call : {"first call", "second call"}) {
    trial.call();
    const Check check = trial.verify(kResident);
    ASSERT_TRUE(check.passed()) << call << ": " << describe(check);
    if (inspect) inspect(named(workspace, trial.answer(kResident)));
  }
}

}  // namespace

const Registry& registry() {
  static const Registry builtins = Registry::with_builtins();
  return builtins;
}

Platform& platform() {
  // Never destroyed: CUDA shuts itself down before static objects are.
  static auto* const opened = new Platform(registry(), {.wanted = {"opencl"}});
  return *opened;
}

std::string unavailable(const std::string& device) {
  try {
    platform().device(device);
    return {};
  } catch (const DeviceUnavailable& absent) {
    const char* required =
        std::getenv(device == "opencl" ? "FAIRSPEED_REQUIRE_OPENCL" : "FAIRSPEED_REQUIRE_GPU");
    // Only a fatal failure in SetUp keeps the body of a test from running.
    if (required != nullptr && *required != '\0') [&] { FAIL() << absent.what(); }();
    return absent.what();
  }
}

bool small_tests_only() { return std::getenv("FAIRSPEED_SMALL_TESTS") != nullptr; }

void expect_verified(const TestCase& test_case, const std::string& device,
                     const std::function<void(const NamedViews&)>& inspect, bool may_skip) {
  Workspace workspace = make_workspace(test_case);
  int tried = 0;
  for (const Contender* contender : registry().contenders(test_case.workload)) {
    if (contender->device() != device) continue;
    ++tried;
    if (contender->tier == Tier::library && std::getenv("FAIRSPEED_SKIP_LIBRARIES") != nullptr) continue;
    for (const auto& [threads, target] : variants_of(*contender)) {
      SCOPED_TRACE(testing::Message() << test_case.workload << " " << test_case.settings << " seed "
                                      << test_case.seed << ": " << contender->name << ", " << threads
                                      << " threads " << (target != 0 ? hwy::TargetName(target) : ""));
      const SimdTarget chosen(target);
      try {
        expect_two_right_answers(workspace, *contender, threads, inspect);
      } catch (const Skipped& skipped) {
        EXPECT_TRUE(may_skip || contender->tier == Tier::library) << "skipped: " << skipped.what();
      } catch (const std::exception& error) {
        ADD_FAILURE() << error.what();
      }
    }
  }
  EXPECT_GT(tried, 0) << test_case.workload << " has no contender on " << device;
}

Check verify_damaged(const TestCase& test_case, const std::function<void(const NamedViews&)>& damage) {
  Workspace workspace = make_workspace(test_case);
  const auto contenders = registry().contenders(test_case.workload);
  const auto naive = std::ranges::find(contenders, "cpu/naive", &Contender::name);
  if (naive == contenders.end()) throw std::logic_error(test_case.workload + " has no cpu/naive");
  Trial trial(workspace, **naive, 1, workspace.problem());
  trial.call();
  damage(named(workspace, trial.answer(kResident)));
  return trial.verify(kResident);
}

std::string refusal(const TestCase& test_case) {
  try {
    make_workspace(test_case);
    return {};
  } catch (const InputError& error) {
    return error.what();
  }
}

}  // namespace fairspeed::test
