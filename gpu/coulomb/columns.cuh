// The points of one thread, and how an atom's terms are added to them.
//
// The special function unit alone would leave the multiply-add units half idle. Far from an atom, the mean of
// the roots above and below a point is a close guess of the root between them. So that unit takes every other
// root of a column, and one step of third order makes the guesses as accurate.
#pragma once

#include "gpu/runtime/special.cuh"
#include "workloads/coulomb/coulomb.hpp"

namespace fairspeed::coulomb {

/// From this distance on, a guess is within 1/400, and the step leaves less than a roundoff of that.
inline constexpr float kFar = 19;

/// A far atom's distances are in units of its charge, which leaves only the charge's sign.
enum class Kind { far_positive, far_negative, near };

/// An atom as `kPlanes` planes see it.
template <int kPlanes>
struct alignas(16) Source {
  float x;
  float y;
  float factor;                        ///< Of a far atom's squares, or of a near one's terms.
  alignas(16) float squares[kPlanes];  ///< Of its height over each plane.

  __device__ static Source of(Atom atom, Kind kind, int bottom) {
    const float scale = kind == Kind::near ? 1 : __frcp_rn(atom.charge * atom.charge);
    Source source{atom.x, atom.y, kind == Kind::near ? atom.charge : scale};
#pragma unroll
    for (int z = 0; z < kPlanes; ++z) {
      const float height = atom.z - static_cast<float>(bottom + z);
      source.squares[z] = height * height * scale;
    }
    return source;
  }
};

/// `kRows` columns from (x, y) on, with `kPlanes` points in each.
template <int kRows, int kPlanes>
struct Columns {
  float x;
  float y;
  float sums[kRows][kPlanes] = {};  ///< Each in its `unit`.

  __device__ static constexpr bool guessed(int z) { return z % 2 == 1 && z + 1 < kPlanes; }
  __device__ static constexpr float unit(int z) { return guessed(z) ? 3.0f / 256 : 1; }

  template <Kind kKind>
  __device__ void add(const Source<kPlanes> atom) {
    const float factor = kKind == Kind::near ? atom.factor : kKind == Kind::far_positive ? 1 : -1;
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      float flat = (atom.x - x) * (atom.x - x) + (atom.y - (y + row)) * (atom.y - (y + row));
      // Additions after one product are faster than multiply-adds, which read three registers.
      if (kKind != Kind::near) flat = __fmul_rn(flat, atom.factor);
      const auto root = [&](int z) { return cuda::bare_inverse_root(flat + atom.squares[z]); };
#pragma unroll
      for (int z = 0; z < kPlanes; ++z) {
        if (kKind == Kind::near || !guessed(z)) {
          sums[row][z] += factor * (1 / unit(z)) * root(z);
          continue;
        }
        // With v = square × guess², the root is guess × (15 - 10 v + 3 v²) / 8. Here the square is completed.
        const float twice_guess = root(z - 1) + root(z + 1);
        const float excess = fmaf((flat + atom.squares[z]) * twice_guess, twice_guess, -20.0f / 3);
        sums[row][z] += factor * twice_guess * fmaf(excess, excess, 320.0f / 9);
      }
    }
  }
};

}  // namespace fairspeed::coulomb
