// A term is limited by its reciprocal root. Each lane has a point of a row, and several rows share the
// distance along x. The rest of each distance is the same for a whole row, so it comes from a table in L1.
//
// The step divides by a square root. The tuned kernel refines the hardware's estimate by Newton's method, and
// measures each distance in units of its atom's charge. That leaves five operations a term.
#include <algorithm>
#include <span>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "workloads/coulomb/coulomb.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/coulomb/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairspeed::coulomb::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> d;
constexpr Index kLanes = hn::MaxLanes(d);
using Floats = hn::Vec<hn::ScalableTag<float>>;

/// Rows of a task: their sums and a term's values fit in the registers.
constexpr int kRows = kLanes >= 16 ? 16 : 8;
/// A term ends this many rows after it begins, so that fewer instructions wait in the core for a root.
constexpr int kBehind = kRows / 4;
/// Half of these, in a table, take half of a 32 KiB cache.
constexpr Index kAtoms = 6144 / kRows;
/// Below this, a charge's reciprocal could overflow a square.
constexpr float kLeastFoldedCharge = 0x1p-40f;

struct Entry {
  float x;
  float scale;        ///< Of the distance along x, or of the term.
  float rest[kRows];  ///< The square of the distance from each row.
};

// A term's constructor starts its slow instructions, and `add_to` ends it. The default term adds nothing.

struct DividedTerm {
  static constexpr bool kFolded = false;
  Floats value;

  DividedTerm() : value(hn::Zero(d)) {}
  DividedTerm(Floats square, Floats charge) : value(hn::Div(charge, hn::Sqrt(square))) {}

  HWY_INLINE Floats add_to(Floats sum) const { return hn::Add(sum, value); }
};

/// Adds twice the term's size.
struct RefinedTerm {
  static constexpr bool kFolded = true;
  /// Only x86's estimate, of 12 bits or more, is good after one step.
  static constexpr int kExtraSteps =
      HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128 && HWY_TARGET != HWY_SCALAR ? 0 : 1;
  Floats square;
  Floats guess;

  RefinedTerm() : square(hn::Zero(d)), guess(square) {}
  RefinedTerm(Floats of_distance, Floats /*scale*/)
      : square(of_distance), guess(hn::ApproximateReciprocalSqrt(square)) {
    if constexpr (kExtraSteps > 0) guess = hn::Mul(hn::Mul(guess, hn::Set(d, 0.5)), correction());
  }

  HWY_INLINE Floats add_to(Floats sum) const { return hn::MulAdd(guess, correction(), sum); }
  HWY_INLINE Floats correction() const { return hn::NegMulAdd(hn::Mul(square, guess), guess, hn::Set(d, 3)); }
};

/// Up to `kRows` rows of one plane.
struct Rows {
  Index n, plane, top, count;
  float* out;
};

/// Adds `factor` times the sum over the table to one vector of each row.
template <class Term>
void add_entries(std::span<const Entry> table, float factor, const Rows& rows, Index left) {
  const Floats x = hn::Iota(d, static_cast<float>(left));
  Floats sums[kRows];
  for (Floats& sum : sums) sum = hn::Zero(d);
  Term begun[kBehind];
  for (const Entry& atom : table) {
    const Floats scale = hn::Set(d, atom.scale);
    Floats apart = hn::Sub(x, hn::Set(d, atom.x));
    if constexpr (Term::kFolded) apart = hn::Mul(apart, scale);
#pragma GCC unroll kRows
    for (int row = 0; row < kRows; ++row) {
      const Term earlier = begun[row % kBehind];
      begun[row % kBehind] = Term(hn::MulAdd(apart, apart, hn::Set(d, atom.rest[row])), scale);
      Floats& sum = sums[(row + kRows - kBehind) % kRows];
      sum = earlier.add_to(sum);
    }
  }
  for (int i = 0; i < kBehind; ++i) sums[kRows - kBehind + i] = begun[i].add_to(sums[kRows - kBehind + i]);
  HWY_ALIGN float lanes[kRows][kLanes];
  for (int row = 0; row < kRows; ++row) hn::Store(hn::Mul(sums[row], hn::Set(d, factor)), d, lanes[row]);
  for (Index row = 0; row < rows.count; ++row) {
    float* out = rows.out + row * rows.n + left;
    for (Index i = 0; i < std::min(kLanes, rows.n - left); ++i) out[i] += lanes[row][i];
  }
}

template <class Term>
void add_atoms(std::span<const Atom> atoms, float factor, const Rows& rows) {
  const hn::CappedTag<float, kRows> few;
  Entry table[kAtoms];
  for (std::size_t i = 0; i < atoms.size(); ++i) {
    const Atom atom = atoms[i];
    const float unit = Term::kFolded ? 1 / atom.charge : 1;
    const float height = (atom.z - static_cast<float>(rows.plane)) * unit;
    table[i].x = atom.x;
    table[i].scale = Term::kFolded ? unit : atom.charge;
    for (std::size_t row = 0; row < kRows; row += hn::Lanes(few)) {
      const auto ys = hn::Iota(few, static_cast<float>(rows.top + static_cast<Index>(row)));
      const auto apart = hn::Mul(hn::Sub(ys, hn::Set(few, atom.y)), hn::Set(few, unit));
      hn::StoreU(hn::MulAdd(apart, apart, hn::Set(few, height * height)), few, table[i].rest + row);
    }
  }
  for (Index left = 0; left < rows.n; left += kLanes)
    add_entries<Term>({table, atoms.size()}, factor, rows, left);
}

/// Calls `add(atoms, rows)` for each task's rows, with at most `kAtoms` atoms at a time.
template <class Add>
void for_each_table(const Field& field, const Atom* atoms, Add add) {
  const Index tasks = ceil_div(field.n, kRows);
  parallel_for(field.planes * tasks, [&](Index task) {
    const Index plane = task / tasks;
    const Index top = task % tasks * kRows;
    const Rows rows{field.n, plane, top, std::min<Index>(kRows, field.n - top),
                    field.potential + (plane * field.n + top) * field.n};
    std::fill_n(rows.out, rows.count * field.n, 0.0f);
    for (Index first = 0; first < field.count; first += kAtoms) {
      add(std::span(atoms + first, atoms + std::min(first + kAtoms, field.count)), rows);
    }
  });
}

void sum_exactly(const Field& field) {
  for_each_table(field, field.atoms, [](std::span<const Atom> atoms, const Rows& rows) {
    add_atoms<DividedTerm>(atoms, 1, rows);
  });
}

/// A folded charge has lost its sign, so each table's atoms are grouped by theirs.
void sum_quickly(const Field& field) {
  const auto positive = [](const Atom& atom) { return atom.charge > kLeastFoldedCharge; };
  const auto folded = [](const Atom& atom) { return std::abs(atom.charge) > kLeastFoldedCharge; };
  std::vector<Atom> grouped(field.atoms, field.atoms + field.count);
  parallel_for(field.count, kAtoms, [&](Index begin, Index end) {
    std::partition(grouped.begin() + begin,
                   std::partition(grouped.begin() + begin, grouped.begin() + end, folded), positive);
  });
  for_each_table(field, grouped.data(), [&](std::span<const Atom> atoms, const Rows& rows) {
    const auto negative = std::ranges::partition_point(atoms, positive);
    const auto tiny = std::ranges::partition_point(atoms, folded);
    add_atoms<RefinedTerm>({atoms.begin(), negative}, 0.5, rows);
    add_atoms<RefinedTerm>({negative, tiny}, -0.5, rows);
    if (tiny != atoms.end()) add_atoms<DividedTerm>({tiny, atoms.end()}, 1, rows);
  });
}

}  // namespace
}  // namespace fairspeed::coulomb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::coulomb {
namespace {

HWY_EXPORT(sum_exactly);
HWY_EXPORT(sum_quickly);

void step(const Coulomb& /*problem*/, const Coulomb::Buffers& buffers, Context& /*context*/) {
  HWY_DYNAMIC_DISPATCH(sum_exactly)(buffers.field());
}

void tuned(const Coulomb& /*problem*/, const Coulomb::Buffers& buffers, Context& /*context*/) {
  HWY_DYNAMIC_DISPATCH(sum_quickly)(buffers.field());
}

FAIRSPEED_CONTENDER(Coulomb, "cpu/step1-simd", Tier::step, step);
FAIRSPEED_CONTENDER(Coulomb, "cpu/tuned", Tier::tuned, tuned);

}  // namespace
}  // namespace fairspeed::coulomb
#endif  // HWY_ONCE
