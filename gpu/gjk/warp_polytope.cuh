// The expanding polytope for a warp, in shared memory: a lane to a face, and then to an edge of the rim.
#pragma once

#include "gpu/gjk/warp.cuh"

namespace fairspeed::gjk::scalar {

/// See `Polytope` for the contracts. A triangle is one word here, so finding the rim takes few instructions.
/// Most polytopes have no more faces than a warp has lanes, so no loop is unrolled.
template <int kCorners>
class WarpPolytope {
 public:
  using Lanes = Warp;
  static constexpr int kFaces = 2 * kCorners;
  static_assert(kCorners <= 256 && kFaces % Warp::kSize == 0);

  /// A byte for each of the corners a, b, c and a again, so that any two neighbouring bytes are an edge.
  using Cycle = std::uint32_t;
  struct alignas(8) Removed {
    Cycle cycle;
    int face;
  };
  struct Memory {
    Plane planes[kFaces];
    alignas(16) Corner corners[kCorners];
    Removed removed[kFaces];
    Cycle cycles[kFaces];
  };

  __device__ explicit WarpPolytope(Memory& memory) : memory_(memory) {}

  __device__ void start(const Corner& a, const Corner& b, const Corner& c, const Corner& d) {
    Corner* const corners = memory_.corners;
    Warp::sync();
    if (Warp::lane() == 0) corners[0] = a, corners[1] = b, corners[2] = c, corners[3] = d;
    Warp::sync();
    if (Warp::lane() < 4) set_face(Warp::lane(), first_triangle(Warp::lane()));
    Warp::sync();
    corner_count_ = faces_ = 4;
  }

  __device__ int faces() const { return faces_; }
  __device__ Plane plane(int face) const { return memory_.planes[face]; }
  __device__ Triangle triangle(int face) const { return turned(memory_.cycles[face], 0); }
  __device__ Corner corner(int number) const { return memory_.corners[number]; }

  __device__ int nearest() const {
    int found = Warp::lane();
    float least = found < faces_ ? plane(found).distance : kFarAway;
#pragma unroll 1
    for (int face = Warp::lane() + Warp::kSize; face < faces_; face += Warp::kSize) {
      if (plane(face).distance < least) least = plane(face).distance, found = face;
    }
    return Warp::of_least(least, found);
  }

  __device__ bool add(const Corner& fresh) {
    constexpr int kFacesAtOnce = Warp::kSize / 3;
    if (corner_count_ == kCorners) return false;
    const int tip = corner_count_++;
    if (Warp::lane() == 0) memory_.corners[tip] = fresh;
    const int gone = list_seeing(fresh.point);
    const Removed* const removed = memory_.removed;
    int made = 0;
#pragma unroll 1
    for (int first = 0; first < gone; first += kFacesAtOnce) {
      const int own = first + Warp::lane() / 3;
      const bool has_edge = own < min(gone, first + kFacesAtOnce);
      const Triangle side = turned(removed[has_edge ? own : 0].cycle, Warp::lane() % 3);
      const bool on_rim = has_edge & !was_removed(side.b, side.a, gone);
      const int rank = Warp::count_up(on_rim, made);
      if (on_rim && rank < gone + 2)
        set_face(rank < gone ? removed[rank].face : faces_ + rank - gone, {side.a, side.b, tip});
    }
#pragma unroll 1
    for (int i = made + Warp::lane(); i < gone; i += Warp::kSize)
      memory_.planes[removed[i].face] = {{}, kFarAway};
    Warp::sync();
    if (made < 3 || made > gone + 2) return false;
    faces_ += max(made - gone, 0);
    return true;
  }

 private:
  /// After two steps, only `a` and `b` hold.
  __device__ static Triangle turned(Cycle cycle, int steps) {
    const auto bytes = static_cast<int>(cycle >> 8 * steps);
    return {bytes & 0xff, bytes >> 8 & 0xff, bytes >> 16 & 0xff};
  }

  __device__ int list_seeing(const Vec& point) {
    int count = 0;
#pragma unroll 1
    for (int first = 0; first < faces_; first += Warp::kSize) {
      const int face = first + Warp::lane();
      const Plane own = plane(face);
      const Cycle cycle = memory_.cycles[face];
      const bool sees = (face < faces_) & (dot(own.normal, point) - own.distance > kFlush);
      const int rank = Warp::count_up(sees, count);
      if (sees) memory_.removed[rank] = {cycle, face};
    }
    Warp::sync();
    return count;
  }

  /// Whether one of the `gone` removed faces has this edge.
  __device__ bool was_removed(int from, int to, int gone) const {
    const Cycle edge = to << 8 | from;
    bool found = false;
#pragma unroll 1
    for (int i = 0; i < gone; ++i) {
      const Cycle cycle = memory_.removed[i].cycle;
      found |= ((cycle & 0xffff) == edge) | ((cycle >> 8 & 0xffff) == edge) | (cycle >> 16 == edge);
    }
    return found;
  }

  __device__ void set_face(int face, const Triangle& triangle) {
    const auto [a, b, c] = triangle;
    memory_.cycles[face] = a * 0x1000001U + (b << 8) + (c << 16);
    memory_.planes[face] = plane_of(corner(a).point, corner(b).point, corner(c).point);
  }

  Memory& memory_;
  int corner_count_ = 0;
  int faces_ = 0;
};

}  // namespace fairspeed::gjk::scalar
