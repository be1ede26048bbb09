#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <vector>

#include "tests/support/contenders.hpp"
#include "workloads/solver/kernels/coupled_rows.hpp"
#include "workloads/solver/kernels/regions.hpp"
#include "workloads/solver/kernels/relax.hpp"
#include "workloads/solver/kernels/relay.hpp"

namespace fairspeed::solver {
namespace {

using test::expect_verified;
using test::NamedViews;
using test::verify_damaged;

template <class Row>
std::span<Row> rows(const NamedViews& views, const std::string& name) {
  const View& view = views.at(name);
  return {static_cast<Row*>(view.pointer()), view.bytes() / sizeof(Row)};
}

struct Scene {
  explicit Scene(const NamedViews& views)
      : bodies(rows<Body>(views, "body")),
        pairs(rows<Pair>(views, "pair")),
        contacts(rows<Contact>(views, "contact")),
        colour_start(rows<std::int32_t>(views, "colour_start")),
        given(rows<Velocity>(views, "velocity")),
        solved(rows<Velocity>(views, "solved")),
        impulses(rows<float[kRows]>(views, "impulse")) {}

  /// Of the upper body's surface over the lower's, along a row.
  float speed(std::span<const Velocity> velocities, std::size_t i, int row) const {
    const auto at = [&](std::int32_t body, Vector3 arm) {
      return body == kGround ? Vector3{} : velocities[body].linear + cross(velocities[body].angular, arm);
    };
    return dot(at(pairs[i].upper, contacts[i].upper_arm) - at(pairs[i].lower, contacts[i].lower_arm),
               row_direction(contacts[i].normal, row));
  }

  std::span<Body> bodies;
  std::span<Pair> pairs;
  std::span<Contact> contacts;
  std::span<std::int32_t> colour_start;
  std::span<Velocity> given, solved;
  std::span<float[kRows]> impulses;
};

float length(Vector3 v) { return std::sqrt(dot(v, v)); }

/// No contact closes, only closed ones push, and friction either holds or opposes sliding with all it has.
void expect_contacts_resolved(const Scene& scene, float friction) {
  constexpr float kStill = 1e-3f;
  int closing_before = 0, pushing = 0, parting = 0, sticking = 0, sliding = 0;
  for (std::size_t i = 0; i < scene.pairs.size(); ++i) {
    const float* impulse = scene.impulses[i];
    closing_before += scene.speed(scene.given, i, 0) < -50 * kStill;
    const float opening = scene.speed(scene.solved, i, 0) - scene.contacts[i].least_speed;
    ASSERT_GE(opening, -kStill);
    ASSERT_GE(impulse[0], 0);
    if (impulse[0] == 0) ++parting;
    if (impulse[0] < kStill) continue;
    ++pushing;
    ASSERT_LE(opening, kStill);
    for (int row = 1; row < kRows; ++row) {
      const float slip = scene.speed(scene.solved, i, row);
      ASSERT_LE(std::abs(impulse[row]), friction * impulse[0]);
      ++(std::abs(slip) < kStill ? sticking : sliding);
      if (std::abs(slip) < kStill) continue;
      ASSERT_EQ(impulse[row], -std::copysign(friction * impulse[0], slip));
    }
  }
  EXPECT_GE(std::min({closing_before, pushing, parting, sticking, sliding}), 10);
}

/// The pile's momentum, and its angular momentum about the origin, change only by the ground's impulses.
void expect_momentum_balanced(const Scene& scene) {
  Vector3 linear{}, angular{};
  for (std::size_t i = 0; i < scene.bodies.size(); ++i) {
    const Body& body = scene.bodies[i];
    const Vector3 gain = 1 / body.inverse_mass * (scene.solved[i].linear - scene.given[i].linear);
    linear = linear + gain;
    angular = angular + cross(body.position, gain) +
              1 / body.inverse_inertia * (scene.solved[i].angular - scene.given[i].angular);
  }
  const float support = linear.z;
  for (std::size_t i = 0; i < scene.pairs.size(); ++i) {
    if (scene.pairs[i].lower != kGround) continue;
    const Vector3 impulse{scene.impulses[i][1], scene.impulses[i][2], scene.impulses[i][0]};
    linear = linear - impulse;
    angular =
        angular - cross(scene.bodies[scene.pairs[i].upper].position + scene.contacts[i].upper_arm, impulse);
  }
  EXPECT_LT(length(linear), 1e-4 * support);
  EXPECT_LT(length(angular), 1e-4 * support);
}

class Pile : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FAIRSPEED_SKIP_WITHOUT(GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(CpuSolver, Pile, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(CudaSolver, Pile, testing::Values("cuda"));

TEST_P(Pile, HandlesSizesAroundLayersAndRegions) {
  for (const Index bodies : {1, 2, 5, 6, 31, 129, 513, 1031}) {
    expect_verified({"solver", fmt::format("bodies={} iterations={}", bodies, 1 + bodies % 3)}, GetParam());
  }
}

TEST_P(Pile, HandlesRandomCases) {
  if (test::small_tests_only()) GTEST_SKIP() << "too large";
  const Random random(12);
  for (int i = 0; i < 5; ++i) {
    const std::string settings =
        fmt::format("bodies={} iterations={} friction={}", 1 + random.below(2 * i, 4000),
                    1 + random.below(2 * i + 1, 12), i / 4.0);
    expect_verified({"solver", settings, {}, random.bits(-i)}, GetParam());
  }
}

TEST(CpuSolver, HandlesRegionsThatAreSharedInParts) {
  if (test::small_tests_only()) GTEST_SKIP() << "too large";
  expect_verified({"solver", "bodies=40001 iterations=3"}, "cpu");
}

TEST_P(Pile, ResolvesItsContacts) {
  if (test::small_tests_only()) GTEST_SKIP() << "too many launches";
  expect_verified({"solver", "bodies=91 iterations=1000 friction=0.25"}, GetParam(),
                  [](const NamedViews& views) {
                    expect_contacts_resolved(Scene(views), 0.25f);
                    expect_momentum_balanced(Scene(views));
                  });
}

TEST_P(Pile, StaysWithinTheToleranceAtTheLimitOfIterations) {
  if (test::small_tests_only()) GTEST_SKIP() << "too many launches";
  for (const char* settings :
       {"bodies=200 iterations=64 friction=1", "bodies=200 iterations=256 friction=0.5"}) {
    expect_verified({"solver", settings}, GetParam());
  }
}

TEST_P(Pile, SolvesEachFrameFromOneSetUp) {
  const Workload& workload = test::registry().workload("solver");
  const auto problem = workload.make_case({workload.parse("bodies=3000 iterations=3")});
  Device& device = test::platform().device(GetParam());
  Context context(device, test::platform().queue(GetParam(), 3), 3);
  std::vector<Allocation> memory;
  std::vector<View> host, own;
  for (const BufferSpec& spec : problem->buffers()) {
    EXPECT_EQ(spec.role == Role::constant, spec.name == "body");
    host.push_back({memory.emplace_back(test::platform().host().allocate(spec.bytes())).get(), 0, spec.dtype,
                    spec.shape});
    own.push_back({memory.emplace_back(device.allocate(spec.bytes())).get(), 0, spec.dtype, spec.shape});
  }
  problem->generate(host, Random(1));
  context.queue().upload(own[0], host[0].pointer());
  for (const Contender* contender : test::registry().contenders("solver")) {
    if (contender->device() != GetParam()) continue;
    const auto instance = contender->set_up(*problem, own, context);
    std::set<std::vector<std::int32_t>> colourings;
    for (const std::uint64_t frame : {2, 3, 4}) {
      problem->vary(host, Random(frame));
      const Array<std::int32_t> colour_start(host[3]);
      EXPECT_TRUE(colourings.emplace(colour_start.begin(), colour_start.end()).second);
      for (std::size_t i = 0; i < own.size(); ++i) context.queue().upload(own[i], host[i].pointer());
      context.queue().execute([&] { instance->run(own, context); });
      for (std::size_t i = 0; i < own.size(); ++i) context.queue().download(host[i].pointer(), own[i]);
      context.queue().finish();
      const Check check = problem->verify(host, host);
      EXPECT_TRUE(check.passed()) << contender->name << ": " << check.detail;
    }
  }
}

TEST(SolverVerifier, RefusesMoreIterationsThanItCanFollow) {
  EXPECT_THAT(test::refusal({"solver", "bodies=5 iterations=257"}), testing::HasSubstr("at most 256"));
  EXPECT_EQ(test::refusal({"solver", "bodies=5 iterations=10000 friction=0"}), "");
}

TEST(CudaSolverLarge, HandlesRegionsThatOutgrowSharedMemory) {
  FAIRSPEED_SKIP_WITHOUT("cuda");
  if (test::small_tests_only()) GTEST_SKIP() << "too large";
  for (const char* settings : {"bodies=100000 iterations=3", "bodies=400000 iterations=2",
                               "bodies=800000 iterations=2", "bodies=1000000 iterations=2"}) {
    expect_verified({"solver", settings}, "cuda");
  }
}

TEST(SolverPile, IsColouredAndItsBodiesMeetAtTheContacts) {
  verify_damaged({"solver", "bodies=1000 iterations=1"}, [](const NamedViews& views) {
    const Scene scene(views);
    ASSERT_EQ(scene.colour_start.back(), std::ssize(scene.pairs));
    EXPECT_GT(scene.pairs.size(), 4000);
    for (int colour = 0; colour < kMaxColours; ++colour) {
      std::set<std::int32_t> seen;
      for (int i = scene.colour_start[colour]; i < scene.colour_start[colour + 1]; ++i) {
        const auto [upper, lower] = scene.pairs[i];
        const Contact& contact = scene.contacts[i];
        ASSERT_TRUE(seen.insert(upper).second && (lower == kGround || seen.insert(lower).second));
        ASSERT_NEAR(length(contact.upper_arm), 0.5, 0.04);
        const Vector3 point = scene.bodies[upper].position + contact.upper_arm;
        const Vector3 centre = lower == kGround ? Vector3{point.x, point.y, 0} : scene.bodies[lower].position;
        ASSERT_LT(length(centre + contact.lower_arm - point), 1e-5);
      }
    }
  });
}

/// Follows the schedule with the number of visits in place of each velocity.
void expect_relay_in_order(const Scene& scene, int count) {
  const Regions regions(scene.bodies, count);
  const int colours = count_colours(scene.colour_start.data());
  std::vector<int> home(scene.bodies.size());
  for (int region = 0; region < count; ++region) {
    for (const std::int32_t body : regions.bodies(region)) home[body] = region;
  }
  const auto for_each_end = [&](int colour, const auto& visit) {
    for (int i = scene.colour_start[colour]; i < scene.colour_start[colour + 1]; ++i) {
      const auto [upper, lower] = scene.pairs[i];
      visit(upper, false);
      if (lower != kGround) visit(lower, home[lower] != home[upper]);
    }
  };
  std::vector<std::uint32_t> all(home.size()), elsewhere(home.size());
  for (int colour = 0; colour < colours; ++colour) {
    for_each_end(colour, [&](std::int32_t body, bool away) {
      all[body] |= 1U << colour;
      if (away) elsewhere[body] |= 1U << colour;
    });
  }
  const auto relay_of = [&](int body) { return Relay(all[body], elsewhere[body]); };

  std::vector<int> truth(home.size()), held(home.size());
  // By body, iteration and colour. Each letter must be read once.
  std::map<std::array<int, 3>, int> mail;
  const auto collect = [&](int body, int iteration, int colour) {
    const auto letter = mail.extract({body, iteration, colour});
    return letter ? letter.mapped() : -1;
  };
  for (int body = 0; body < std::ssize(home); ++body) {
    if (relay_of(body).rests_in_mailbox()) mail[{body, 0, lowest_bit(all[body])}] = 0;
  }
  constexpr int kIterations = 2;
  for (int phase = 0; phase < kIterations * colours; ++phase) {
    const int iteration = phase / colours;
    const int colour = phase % colours;
    for_each_end(colour, [&](std::int32_t body, bool away) {
      const Relay relay = relay_of(body);
      ASSERT_TRUE(!away || (relay.receives(colour) && relay.sends(colour)));
      int visits = relay.receives(colour) ? collect(body, iteration, colour) : held[body];
      ASSERT_EQ(++visits, ++truth[body]);
      const int after = relay.after(colour);
      (relay.sends(colour) ? mail[{body, iteration + (after <= colour), after}] : held[body]) = visits;
    });
  }
  for (int body = 0; body < std::ssize(home); ++body) {
    if (relay_of(body).rests_in_mailbox()) held[body] = collect(body, kIterations, lowest_bit(all[body]));
  }
  EXPECT_TRUE(mail.empty());
  EXPECT_EQ(held, truth);
}

TEST(SolverRelay, BringsEachBodyToItsContactsInOrder) {
  verify_damaged({"solver", "bodies=700 iterations=1"}, [](const NamedViews& views) {
    for (const int regions : {1, 2, 7, 132}) expect_relay_in_order(Scene(views), regions);
  });
}

// A sphere's arms lie along the normal, which leaves its rows uncoupled. So these arms are random.
TEST(SolverCoupledRows, AgreeWithOneRowAfterAnother) {
  const Random random(5);
  Index draws = 0;
  const auto draw = [&](double low, double high) {
    return static_cast<float>(random.uniform(draws++, low, high));
  };
  const auto draw_vector = [&] { return Vector3{draw(-1, 1), draw(-1, 1), draw(0, 1)}; };
  const auto draw_motion = [&] { return Motion{draw_vector(), draw(0.5, 2), draw_vector(), draw(0.5, 2)}; };
  for (int i = 0; i < 1000; ++i) {
    const Vector3 normal = draw_vector();
    const Contact contact{1 / length(normal) * normal,
                          draw_vector(),
                          draw_vector(),
                          {draw(0.1, 0.2), draw(0.1, 0.2), draw(0.1, 0.2)},
                          draw(0, 1)};
    const std::array given{draw_motion(), i % 4 == 0 ? Motion{} : draw_motion()};
    auto expected = given;
    auto found = given;
    float expected_impulse[kRows]{draw(0, 1), draw(-0.2, 0.2), draw(-0.2, 0.2)};
    float found_impulse[kRows];
    std::ranges::copy(expected_impulse, found_impulse);
    relax(contact, 0.5f, expected[0], expected[1], expected_impulse);
    CoupledRows(contact).relax(0.5f, found[0], found[1], found_impulse);
    for (int row = 0; row < kRows; ++row) ASSERT_NEAR(found_impulse[row], expected_impulse[row], 2e-6);
    for (const int end : {0, 1}) {
      ASSERT_LT(length(found[end].linear - expected[end].linear), 4e-6);
      ASSERT_LT(length(found[end].angular - expected[end].angular), 4e-6);
    }
  }
}

TEST(SolverVerifier, RejectsNearMisses) {
  const auto passes = [](const std::function<void(const Scene&)>& damage) {
    return verify_damaged({"solver", "bodies=300"}, [&](const NamedViews& views) { damage(Scene(views)); })
        .passed();
  };
  EXPECT_TRUE(passes([](const Scene&) {}));
  EXPECT_FALSE(passes([](const Scene& scene) { scene.solved[299].angular.z += 1e-4f; }));
  EXPECT_FALSE(passes([](const Scene& scene) { scene.solved[0].linear.x = NAN; }));
  EXPECT_FALSE(passes([](const Scene& scene) { scene.impulses.back()[2] -= 1e-4f; }));
  EXPECT_FALSE(passes([](const Scene& scene) { scene.impulses[7][0] = NAN; }));
  for (const char* other : {"bodies=300 iterations=19", "bodies=300 friction=0.501"}) {
    std::vector<Velocity> answer;
    verify_damaged({"solver", other}, [&](const NamedViews& views) {
      answer.assign(Scene(views).solved.begin(), Scene(views).solved.end());
    });
    EXPECT_FALSE(passes([&](const Scene& scene) { std::ranges::copy(answer, scene.solved.begin()); }))
        << other;
  }
}

}  // namespace
}  // namespace fairspeed::solver
