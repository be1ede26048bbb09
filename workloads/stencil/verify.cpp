// Some boxes of the grid are replayed in float64, cell by cell. Every other cell is covered by an invariant:
// the walls let no heat out, so the means along any one axis obey the heat equation of the other two.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "workloads/stencil/stencil.hpp"

namespace fairspeed::stencil {
namespace {

using Triple = std::array<Index, 3>;  // z, y, x

constexpr Index kBoxSide = 16;
constexpr Index kBoxes = 16;
/// Cell updates for all boxes. If the whole grid takes no more, it is the one box.
constexpr Index kReplayBudget = Index{1} << 27;

struct Field {
  explicit Field(const Triple& sides) : size(sides), values(sides[0] * sides[1] * sides[2]) {}

  double* row(Index z, Index y) { return &values[(z * size[1] + y) * size[2]]; }

  void evolve(Index steps) {
    Field next(size);
    const auto within = [&](int axis, Index i) { return std::clamp<Index>(i, 0, size[axis] - 1); };
    for (Index step = 0; step < steps; ++step) {
      parallel_for(size[0] * size[1], ceil_div(1 << 14, size[2]), [&](Index begin, Index end) {
        for (Index line = begin; line < end; ++line) {
          const Index z = line / size[1];
          const Index y = line % size[1];
          const std::array around{row(within(0, z - 1), y), row(within(0, z + 1), y),
                                  row(z, within(1, y - 1)), row(z, within(1, y + 1))};
          const double* own = row(z, y);
          double* result = next.row(z, y);
          for (Index x = 0; x < size[2]; ++x) {
            double sum = own[within(2, x - 1)] + own[within(2, x + 1)];
            for (const double* other : around) sum += other[x];
            result[x] = kOwnShare * own[x] + kNeighbourShare * sum;
          }
        }
      });
      values.swap(next.values);
    }
  }

  Triple size;
  std::vector<double> values;
};

template <class T>
class Verifier {
 public:
  Verifier(const Stencil& problem, const T* initial, const T* evolved)
      : grid_(problem.grid()),
        size_{grid_.depth, grid_.height, grid_.width},
        steps_(problem.steps),
        initial_(initial),
        evolved_(evolved) {
    std::vector<T> largest(grid_.depth);
    parallel_for(grid_.depth, [&](Index z) {
      T most = std::numeric_limits<T>::min();
      for (Index i = grid_.row(z, 0); i < grid_.row(z + 1, 0); ++i)
        most = std::max(most, std::abs(initial[i]));
      largest[z] = most;
    });
    largest_ = std::ranges::max(largest);
    // A step rounds seven partial sums, none above the largest value, and averages the errors that it is
    // given.
    const double rounding = (std::numeric_limits<T>::epsilon() + kReferenceEpsilon) / 2;
    check_.tolerance = 7 * rounding * static_cast<double>(steps_);
  }

  Check check() {
    for (int axis = 0; axis < 3; ++axis) check_means(axis);
    Index cone = steps_;
    for (const Index side : size_) cone *= std::min(side, kBoxSide + 2 * steps_);
    const Index boxes = std::clamp<Index>(kReplayBudget / cone, 2, kBoxes);
    if (grid_.cells() * steps_ <= std::max(boxes * cone, kReplayBudget / 8)) {
      check_box({}, size_);
    } else {
      for (Index box = 0; box < boxes; ++box) check_sample(box);
    }
    return check_;
  }

 private:
  static constexpr double kReferenceEpsilon = std::numeric_limits<double>::epsilon();

  /// Keeps the worst error, as a share of the largest initial value. No error replaces a NaN.
  void note(double error, const auto& describe) {
    if (error / largest_ <= check_.error || std::isnan(check_.error)) return;
    check_.error = error / largest_;
    check_.detail = describe();
  }

  Field means(const T* cells, int axis) const {
    const double scale = 1 / static_cast<double>(size_[axis]);
    Triple size = size_;
    size[axis] = 1;
    Field field(size);
    // Threads share out an axis that is kept.
    const int kept = axis == 0 ? 1 : 0;
    parallel_for(size_[kept], [&](Index outer) {
      for (Index inner = 0; inner < size_[1 - kept]; ++inner) {
        const Index z = kept == 0 ? outer : inner;
        const Index y = kept == 0 ? inner : outer;
        const T* from = cells + grid_.row(z, y);
        double* to = field.row(axis == 0 ? 0 : z, axis == 1 ? 0 : y);
        if (axis == 2) {
          *to = std::transform_reduce(from, from + grid_.width, 0.0, std::plus(),
                                      [&](T v) { return scale * v; });
        } else {
          for (Index x = 0; x < grid_.width; ++x) to[x] += scale * from[x];
        }
      }
    });
    return field;
  }

  void check_means(int axis) {
    Field expected = means(initial_, axis);
    expected.evolve(steps_);
    const Field found = means(evolved_, axis);
    const double own_error = static_cast<double>(size_[axis]) * kReferenceEpsilon * largest_;
    for (Index i = 0; i < std::ssize(found.values); ++i) {
      note(std::abs(found.values[i] - expected.values[i]) - own_error, [&] {
        const Triple& size = found.size;
        std::array place{std::to_string(i / size[2] / size[1]), std::to_string(i / size[2] % size[1]),
                         std::to_string(i % size[2])};
        place[axis] = std::string(":");
        return fmt::format("the mean of evolved[{}] is {:.9g}, not {:.9g}", fmt::join(place, ", "),
                           found.values[i], expected.values[i]);
      });
    }
  }

  /// Two opposite corners, and then places that depend on the data.
  void check_sample(Index box) {
    const Random random(std::bit_cast<std::uint64_t>(double{initial_[0]}));
    Triple low{};
    Triple high{};
    for (int axis = 0; axis < 3; ++axis) {
      const Index room = std::max<Index>(size_[axis] - kBoxSide, 0);
      low[axis] = box < 2 ? box * room : random.below(3 * box + axis, room + 1);
      high[axis] = std::min(low[axis] + kBoxSide, size_[axis]);
    }
    check_box(low, high);
  }

  /// The replay has false walls, but too far from the box for it to feel them.
  void check_box(const Triple& low, const Triple& high) {
    Triple origin{};
    Triple size{};
    for (int axis = 0; axis < 3; ++axis) {
      origin[axis] = std::max<Index>(low[axis] - steps_, 0);
      size[axis] = std::min(high[axis] + steps_, size_[axis]) - origin[axis];
    }
    Field field(size);
    for (Index z = 0; z < size[0]; ++z) {
      for (Index y = 0; y < size[1]; ++y) {
        std::copy_n(initial_ + grid_.row(origin[0] + z, origin[1] + y) + origin[2], size[2], field.row(z, y));
      }
    }
    field.evolve(steps_);
    for (Index z = low[0]; z < high[0]; ++z) {
      for (Index y = low[1]; y < high[1]; ++y) {
        for (Index x = low[2]; x < high[2]; ++x) {
          const double expected = field.row(z - origin[0], y - origin[1])[x - origin[2]];
          const T found = evolved_[grid_.row(z, y) + x];
          note(std::abs(found - expected),
               [&] { return fmt::format("evolved[{}, {}, {}] is {}, not {}", z, y, x, found, expected); });
        }
      }
    }
  }

  Grid grid_;
  Triple size_;
  Index steps_;
  const T* initial_;
  const T* evolved_;
  double largest_ = 0;
  Check check_;
};

}  // namespace

Check Stencil::verify(const Buffers& before, const Buffers& after) const {
  return Elements::with(element(), [&]<class T>(T) {
    return Verifier<T>(*this, before.initial.as<T>().data(), after.evolved.as<T>().data()).check();
  });
}

}  // namespace fairspeed::stencil
