// Running registered contenders inside a test, through the same code that `fairspeed run` uses.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "common/core/array.hpp"
#include "common/core/registry.hpp"
#include "common/data/platform.hpp"

namespace fairspeed::test {

/// The built-in registry, loaded once.
const Registry& registry();

/// The devices of that registry, opened once.
Platform& platform();

/// Why the device ("cpu", "cuda") cannot be used here, or empty if it can.
std::string unavailable(const std::string& device);

/// Skips the test, with the reason, where the device is absent. FAIRSPEED_REQUIRE_GPU=1 makes that a failure,
/// and for OpenCL FAIRSPEED_REQUIRE_OPENCL=1.
#define FAIRSPEED_SKIP_WITHOUT(device) \
  if (const std::string why = ::fairspeed::test::unavailable(device); !why.empty()) GTEST_SKIP() << why

/// True when FAIRSPEED_SMALL_TESTS is set, as under compute-sanitizer: leave out the larger cases.
bool small_tests_only();

struct TestCase {
  std::string workload;
  std::string settings;  ///< "n=1000 payload=u32"; other parameters keep their defaults.
  std::vector<std::filesystem::path> files;
  std::uint64_t seed = 1;
};

/// Host views of a case's buffers, by name.
using NamedViews = std::map<std::string, View>;

/// Runs every contender of `device` twice from one set-up, and expects both answers to verify and the inputs
/// to be unchanged. Tuned CPU contenders run on each SIMD target of this machine, and with 1 and 3 threads
/// besides the default. A library may skip; any other contender may do so only if `may_skip`.
/// `inspect`, if given, sees the buffers after each verified run.
void expect_verified(const TestCase& test_case, const std::string& device,
                     const std::function<void(const NamedViews&)>& inspect = {}, bool may_skip = false);

/// Runs cpu/naive, lets `damage` change the outputs, and returns what the verifier then says.
Check verify_damaged(const TestCase& test_case, const std::function<void(const NamedViews&)>& damage);

/// The message of the InputError from making the case and generating its inputs; empty if there is none.
std::string refusal(const TestCase& test_case);

}  // namespace fairspeed::test
