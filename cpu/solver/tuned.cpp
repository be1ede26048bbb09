// The contacts of a colour share no body, so they fill the lanes of a vector (as in Box2D 3). What limits
// that is getting bodies into lanes and back, and streaming the contacts past the core at every iteration.
//
// A body is 32 bytes with its masses, so two 4x4 transposes replace eight gathers. Each thread has a region
// of the pile, whose bodies are contiguous and stay in its cache, and whose contacts are one prefetched
// stream of batches. Threads meet after each colour, at a counter. A frame brings new contacts, so the first
// iteration packs each batch just before it needs it.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "cpu/solver/batch.hpp"
#include "cpu/solver/phases.hpp"
#include "cpu/solver/roster.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/solver/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairspeed::solver::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, Batch::kLanes>;
using Vector = hn::Vec<Tag>;

constexpr int kLanes = hn::MaxLanes(Tag());

struct Wide3 {
  Vector x, y, z;
};

/// One half of a `Motion` in each lane: a linear or angular velocity, and the inverse of its inertia.
struct Half {
  Wide3 velocity;
  Vector inverse;
};

HWY_INLINE Vector dot(const Wide3& a, const Wide3& b) {
  return hn::MulAdd(a.z, b.z, hn::MulAdd(a.y, b.y, a.x * b.x));
}

HWY_INLINE Wide3 cross(const Wide3& a, const Wide3& b) {
  return {hn::MulSub(a.y, b.z, a.z * b.y), hn::MulSub(a.z, b.x, a.x * b.z), hn::MulSub(a.x, b.y, a.y * b.x)};
}

HWY_INLINE Wide3 add_scaled(const Wide3& sum, Vector scale, const Wide3& v) {
  return {hn::MulAdd(scale, v.x, sum.x), hn::MulAdd(scale, v.y, sum.y), hn::MulAdd(scale, v.z, sum.z)};
}

/// Of the point of a body at the end of `arm`.
HWY_INLINE Wide3 velocity_at(const Wide3& arm, const Wide3& linear, const Wide3& angular) {
  return {hn::MulAdd(angular.y, arm.z, hn::NegMulAdd(angular.z, arm.y, linear.x)),
          hn::MulAdd(angular.z, arm.x, hn::NegMulAdd(angular.x, arm.z, linear.y)),
          hn::MulAdd(angular.x, arm.y, hn::NegMulAdd(angular.y, arm.x, linear.z))};
}

/// Transposes the 4x4 matrix in each 128-bit block.
HWY_INLINE Half transpose(Vector a, Vector b, Vector c, Vector e) {
  const Tag d;
  const hn::Repartition<std::uint64_t, Tag> pairs;
  const auto ab_low = hn::BitCast(pairs, hn::InterleaveLower(d, a, b));
  const auto ab_high = hn::BitCast(pairs, hn::InterleaveUpper(d, a, b));
  const auto ce_low = hn::BitCast(pairs, hn::InterleaveLower(d, c, e));
  const auto ce_high = hn::BitCast(pairs, hn::InterleaveUpper(d, c, e));
  return {{hn::BitCast(d, hn::InterleaveLower(pairs, ab_low, ce_low)),
           hn::BitCast(d, hn::InterleaveUpper(pairs, ab_low, ce_low)),
           hn::BitCast(d, hn::InterleaveLower(pairs, ab_high, ce_high))},
          hn::BitCast(d, hn::InterleaveUpper(pairs, ab_high, ce_high))};
}

/// Block k holds the four floats at `base` + 8 `places[4 k]`.
template <class D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const float* base, const std::uint32_t* places) {
  constexpr std::size_t kCount = hn::MaxLanes(D());
  if constexpr (kCount == 4) {
    return hn::Load(d, base + std::size_t{8} * *places);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, base, places + kCount / 2), load_blocks(half, base, places));
  }
}

template <class D>
HWY_INLINE void store_blocks(hn::Vec<D> blocks, D d, float* base, const std::uint32_t* places) {
  constexpr std::size_t kCount = hn::MaxLanes(D());
  if constexpr (kCount == 4) {
    hn::Store(blocks, d, base + std::size_t{8} * *places);
  } else {
    const hn::Half<D> half;
    store_blocks(hn::LowerHalf(half, blocks), half, base, places);
    store_blocks(hn::UpperHalf(half, blocks), half, base, places + kCount / 2);
  }
}

HWY_INLINE Half gather(const float* base, const std::uint32_t* places) {
  const Tag d;
  return transpose(load_blocks(d, base, places), load_blocks(d, base, places + 1),
                   load_blocks(d, base, places + 2), load_blocks(d, base, places + 3));
}

HWY_INLINE void scatter(const Half& half, float* base, const std::uint32_t* places) {
  const Tag d;
  const Half turned = transpose(half.velocity.x, half.velocity.y, half.velocity.z, half.inverse);
  store_blocks(turned.velocity.x, d, base, places);
  store_blocks(turned.velocity.y, d, base, places + 1);
  store_blocks(turned.velocity.z, d, base, places + 2);
  store_blocks(turned.inverse, d, base, places + 3);
}

HWY_INLINE Wide3 load(const Batch::Lanes (&field)[3], int lane) {
  const Tag d;
  return {hn::Load(d, field[0] + lane), hn::Load(d, field[1] + lane), hn::Load(d, field[2] + lane)};
}

HWY_INLINE Wide3 direction_of(const Wide3& n, int row) {
  if (row == 0) return n;
  const Vector one = hn::Set(Tag(), 1);
  const Vector k = hn::Neg(one) / (one + n.z);
  const Vector mixed = k * n.x * n.y;
  if (row == 1) return {hn::MulAdd(k * n.x, n.x, one), mixed, hn::Neg(n.x)};
  return {mixed, hn::MulAdd(k * n.y, n.y, one), hn::Neg(n.y)};
}

/// `CoupledRows::relax`, for the vector of contacts that starts at `lane`.
HWY_INLINE void relax_lanes(const Batch& batch, BatchImpulses& impulses, int lane, Vector friction,
                            Motion* motions) {
  const Tag d;
  float* const linear = &motions->linear.x;
  float* const angular = &motions->angular.x;
  const Half upper_linear = gather(linear, batch.upper + lane);
  const Half upper_angular = gather(angular, batch.upper + lane);
  const Half lower_linear = gather(linear, batch.lower + lane);
  const Half lower_angular = gather(angular, batch.lower + lane);
  const Wide3 normal = load(batch.normal, lane);
  const Wide3 upper_arm = load(batch.upper_arm, lane);
  const Wide3 lower_arm = load(batch.lower_arm, lane);
  const Wide3 above = velocity_at(upper_arm, upper_linear.velocity, upper_angular.velocity);
  const Wide3 below = velocity_at(lower_arm, lower_linear.velocity, lower_angular.velocity);
  const Wide3 closing{below.x - above.x, below.y - above.y, below.z - above.z};
  // What the earlier rows' impulses add to a later row's shortfall, for each unit of an arm along that row.
  Vector upper_turn = hn::Zero(d);
  Vector lower_turn = hn::Zero(d);
  Vector limit = hn::Zero(d);
  Wide3 push{limit, limit, limit};
#pragma GCC unroll kRows
  for (int row = 0; row < kRows; ++row) {
    const Wide3 direction = direction_of(normal, row);
    const Vector upper_along = dot(upper_arm, direction);
    const Vector lower_along = dot(lower_arm, direction);
    const Vector own = dot(closing, direction);
    const Vector shortfall =
        row == 0 ? own + hn::Load(d, batch.least_speed + lane)
                 : hn::MulAdd(upper_turn, upper_along, hn::MulAdd(lower_turn, lower_along, own));
    const Vector before = hn::Load(d, impulses.rows[row] + lane);
    Vector total =
        hn::Max(hn::MulAdd(hn::Load(d, batch.mass[row] + lane), shortfall, before), hn::Neg(limit));
    if (row == 0) {
      limit = friction * total;
    } else {
      total = hn::Min(total, limit);
    }
    hn::Store(total, d, impulses.rows[row] + lane);
    upper_turn = hn::MulAdd(total - before, upper_angular.inverse * upper_along, upper_turn);
    lower_turn = hn::MulAdd(total - before, lower_angular.inverse * lower_along, lower_turn);
    push = add_scaled(push, total - before, direction);
  }
  const auto pushed = [](const Half& half, Vector scale, const Wide3& by)
                          HWY_ATTR { return Half{add_scaled(half.velocity, scale, by), half.inverse}; };
  scatter(pushed(upper_linear, upper_linear.inverse, push), linear, batch.upper + lane);
  scatter(pushed(upper_angular, upper_angular.inverse, cross(upper_arm, push)), angular, batch.upper + lane);
  scatter(pushed(lower_linear, hn::Neg(lower_linear.inverse), push), linear, batch.lower + lane);
  scatter(pushed(lower_angular, lower_angular.inverse, cross(push, lower_arm)), angular, batch.lower + lane);
}

/// `Batch::kAhead` more batches must exist after these.
void relax_batches(const Batch* batches, BatchImpulses* impulses, Index count, float friction,
                   Motion* motions) {
  for (Index i = 0; i < count; ++i) {
    prefetch_to_l1(batches + i + Batch::kAhead, 1);
    prefetch_to_l1(impulses + i + Batch::kAhead, 1);
    // Never the next colour's bodies, which another core may still be writing.
    const Batch& next = batches[std::min(i + 1, count - 1)];
    for (int lane = 0; lane < Batch::kLanes; ++lane) {
      prefetch_to_l1(motions + next.upper[lane]);
      prefetch_to_l1(motions + next.lower[lane]);
    }
    for (int lane = 0; lane < Batch::kLanes; lane += kLanes) {
      relax_lanes(batches[i], impulses[i], lane, hn::Set(Tag(), friction), motions);
    }
  }
}

}  // namespace
}  // namespace fairspeed::solver::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::solver {
namespace {

HWY_EXPORT(relax_batches);

/// A colour of a smaller region takes less time than the threads need to meet.
constexpr Index kLeastRegion = 512;

/// A region's colour is cut into parts, so that threads which are done can help. The least is in bodies.
constexpr Index kLeastPart = 1024;
constexpr Index kMostParts = 8;
/// The roster's two steps.
constexpr Index kPhasesBefore = 2;

/// Batches that are packed together, and then relaxed while they are in the nearest cache.
constexpr Index kPackedAtOnce = 16;

class Tuned {
 public:
  Tuned(const Solver& problem, const Solver::Buffers& constants, Context& context)
      : regions_(
            std::span(rows_of<Body>(constants.body), problem.bodies),
            static_cast<int>(std::min<Index>(context.threads(), ceil_div(problem.bodies, kLeastRegion)))),
        roster_(problem, regions_, context),
        motions_(context.allocate<Motion>(roster_.places())),
        batches_(context.allocate<Batch>(roster_.most_batches() + Batch::kAhead)),
        impulses_(context.allocate<BatchImpulses>(batches_.size())) {}

  void run(const Solver& problem, const Solver::Buffers& buffers, Context& /*context*/) {
    const int colours = count_colours(buffers.colour_start.data());
    const Index sweeps = problem.iterations * colours;
    const int parts = std::clamp<Index>(problem.bodies / regions_.count() / kLeastPart, 1, kMostParts);
    run_phases(kPhasesBefore + sweeps + 1, regions_.count(), parts, [&](Index phase, int region, int part) {
      const Index turn = phase - kPhasesBefore;
      if (0 <= turn && turn < sweeps) {
        const Roster::Group group = roster_.group(region, static_cast<int>(turn % colours)).part(part, parts);
        if (turn < colours) {
          pack_and_sweep(problem, buffers, region, group);
        } else {
          sweep(problem, group.first_batch, group.batches());
        }
        if (turn >= sweeps - colours) store_impulses(buffers, group);
      } else if (phase == 0) {
        roster_.post(buffers, region * parts + part, regions_.count() * parts);
      } else if (phase == 1) {
        if (part == 0) roster_.collect(region, colours);
        if (part == parts - 1) load_bodies(buffers, region);
      } else if (part == 0) {
        store_bodies(buffers, region);
      }
    });
  }

 private:
  void sweep(const Solver& problem, Index first, Index count) const {
    HWY_DYNAMIC_DISPATCH(relax_batches)
    (batches_.data() + first, impulses_.data() + first, count, static_cast<float>(problem.friction),
     motions_.data());
  }

  void pack_and_sweep(const Solver& problem, const Solver::Buffers& frame, int region,
                      const Roster::Group& group) const {
    for (Index done = 0; done < group.batches(); done += kPackedAtOnce) {
      const Index count = std::min(kPackedAtOnce, group.batches() - done);
      for (Index k = done; k < done + count; ++k) pack(frame, region, group, k);
      sweep(problem, group.first_batch + done, count);
    }
  }

  void pack(const Solver::Buffers& frame, int region, const Roster::Group& group, Index number) const {
    constexpr Index kContactsAhead = Index{2} * Batch::kLanes;
    const Pair* const pairs = rows_of<Pair>(frame.pair);
    const Contact* const contacts = rows_of<Contact>(frame.contact);
    const Index count = std::ssize(group.contacts);
    Batch& batch = batches_.data()[group.first_batch + number];
    impulses_.data()[group.first_batch + number] = {};
    for (int lane = 0; lane < Batch::kLanes; ++lane) {
      const Index k = number * Batch::kLanes + lane;
      const std::int32_t coming = group.contacts[std::min(k + kContactsAhead, count - 1)];
      prefetch_to_l1(pairs + coming);
      prefetch_to_l1(contacts + coming);
      const Pair pair = k < count ? pairs[group.contacts[k]] : Pair{kGround, kGround};
      const Contact contact = k < count ? contacts[group.contacts[k]] : Contact{};
      const auto put = [lane](Batch::Lanes(&field)[3], const Vector3& value) {
        field[0][lane] = value.x;
        field[1][lane] = value.y;
        field[2][lane] = value.z;
      };
      batch.upper[lane] = roster_.place(pair.upper, region);
      batch.lower[lane] = roster_.place(pair.lower, region);
      put(batch.normal, contact.normal);
      put(batch.upper_arm, contact.upper_arm);
      put(batch.lower_arm, contact.lower_arm);
      put(batch.mass, {contact.mass[0], contact.mass[1], contact.mass[2]});
      batch.least_speed[lane] = contact.least_speed;
    }
  }

  void load_bodies(const Solver::Buffers& buffers, int region) const {
    Motion* motion = motions_.data() + roster_.ground(region);
    *motion = {};
    for (const std::int32_t body : regions_.bodies(region)) {
      *++motion = motion_of(rows_of<Body>(buffers.body)[body], rows_of<Velocity>(buffers.velocity)[body]);
    }
  }

  void store_bodies(const Solver::Buffers& buffers, int region) const {
    const Motion* motion = motions_.data() + roster_.ground(region);
    for (const std::int32_t body : regions_.bodies(region)) {
      ++motion;
      rows_of<Velocity>(buffers.solved)[body] = {motion->linear, motion->angular};
    }
  }

  void store_impulses(const Solver::Buffers& buffers, const Roster::Group& group) const {
    const BatchImpulses* impulses = impulses_.data() + group.first_batch;
    for (std::size_t k = 0; k < group.contacts.size(); ++k) {
      for (int row = 0; row < kRows; ++row) {
        buffers.impulse[Index{kRows} * group.contacts[k] + row] =
            impulses[k / Batch::kLanes].rows[row][k % Batch::kLanes];
      }
    }
  }

  Regions regions_;
  Roster roster_;
  Scratch<Motion> motions_;
  Scratch<Batch> batches_;
  Scratch<BatchImpulses> impulses_;
};

FAIRSPEED_CONTENDER(Solver, "cpu/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::solver
#endif  // HWY_ONCE
