// The expanding polytope algorithm (van den Bergen, 2001), for one pair. A polytope grows inside the hulls'
// Minkowski difference, always at its face nearest to the origin, until the difference reaches no further
// there. That face bounds the depth from below, and the reach from above.
//
// The polytope starts from four vertices of its own, not from GJK's last simplex, which is flat where hulls
// are flush or share an axis. It need not hold the origin at first: a face that has it outside is nearer than
// 0.
//
// Include it inside a namespace that has scalar-inl.hpp, `kFlush` and `face_normal`. It has no include guard,
// because each precision compiles its own copy.

/// Lengths are multiplied by this before a normal is made of them, so that the square of a small one stays
/// normal.
inline constexpr float kMagnify = 0x1p10f;
/// The distance of a face that has been removed.
inline constexpr float kFarAway = 0x1p100f;
/// How far the two witnesses may be from lying `depth` apart along the direction.
inline constexpr float kWitnessGap = 3 * kGap;

struct alignas(16) Plane {
  Vec normal;  ///< Outwards.
  Real distance;
};

FAIRSPEED_GJK_INLINE Plane plane_of(const Vec& a, const Vec& b, const Vec& c) {
  const Vec normal = unit_of(face_normal((b - a) * kMagnify, (c - a) * kMagnify));
  return {normal, dot(normal, a)};
}

/// A polytope whose faces the lanes of a `Team` share out. All of them make each call, and get the same
/// answer.
template <class Team>
class Polytope {
 public:
  using Lanes = Team;

  FAIRSPEED_HOST_DEVICE static constexpr Index bytes(Index corners) {
    return round_up(corners * (sizeof(Corner) + 2 * (sizeof(Plane) + sizeof(Removed) + sizeof(Triangle))),
                    16);
  }

  /// `memory` is aligned to 16 bytes.
  FAIRSPEED_GJK_INLINE Polytope(void* memory, int most_corners)
      : planes_(static_cast<Plane*>(memory)),
        corners_(reinterpret_cast<Corner*>(planes_ + 2 * most_corners)),
        removed_(reinterpret_cast<Removed*>(corners_ + most_corners)),
        triangles_(reinterpret_cast<Triangle*>(removed_ + 2 * most_corners)),
        most_corners_(most_corners) {}

  /// `d` lies on the side of the others from which they go round clockwise.
  FAIRSPEED_GJK_INLINE void start(const Corner& a, const Corner& b, const Corner& c, const Corner& d) {
    Team::sync();
    if (Team::lane() == 0) corners_[0] = a, corners_[1] = b, corners_[2] = c, corners_[3] = d;
    Team::sync();
    for (int face = Team::lane(); face < 4; face += Team::kSize) set_face(face, first_triangle(face));
    Team::sync();
    corner_count_ = faces_ = 4;
  }

  FAIRSPEED_GJK_INLINE int faces() const { return faces_; }
  FAIRSPEED_GJK_INLINE Plane plane(int face) const { return planes_[face]; }
  FAIRSPEED_GJK_INLINE Triangle triangle(int face) const { return triangles_[face]; }
  FAIRSPEED_GJK_INLINE Corner corner(int number) const { return corners_[number]; }

  FAIRSPEED_GJK_INLINE int nearest() const {
    Real least = kFarAway;
    int found = 0;
    for (int face = Team::lane(); face < faces_; face += Team::kSize) {
      if (planes_[face].distance < least) least = planes_[face].distance, found = face;
    }
    return Team::of_least(least, found);
  }

  /// Replaces the faces that see `fresh` with a fan from their rim. False if there is no room, or if rounding
  /// has given them more than one rim.
  FAIRSPEED_GJK_INLINE bool add(const Corner& fresh) {
    if (corner_count_ == most_corners_) return false;
    const int tip = corner_count_++;
    if (Team::lane() == 0) corners_[tip] = fresh;
    const int gone = list_seeing(fresh.point);
    int made = 0;
    for (int first = 0; first < 3 * gone; first += Team::kSize) {
      const int edge = first + Team::lane();
      bool on_rim = edge < 3 * gone;
      const Triangle side = removed_[on_rim ? edge / 3 : 0].triangle.turned(edge % 3);
      for (int i = 0; i < gone && on_rim; ++i) on_rim = !removed_[i].triangle.has_edge(side.b, side.a);
      const int rank = Team::count_up(on_rim, made);
      if (on_rim && rank < gone + 2)
        set_face(rank < gone ? removed_[rank].face : faces_ + rank - gone, {side.a, side.b, tip});
    }
    for (int i = made + Team::lane(); i < gone; i += Team::kSize) planes_[removed_[i].face] = {{}, kFarAway};
    Team::sync();
    if (made < 3 || made > gone + 2) return false;
    if (made > gone) faces_ += made - gone;
    return true;
  }

 private:
  struct alignas(16) Removed {
    Triangle triangle;
    int face;
  };

  FAIRSPEED_GJK_INLINE int list_seeing(const Vec& point) {
    int count = 0;
    for (int first = 0; first < faces_; first += Team::kSize) {
      const int face = first + Team::lane();
      const Plane plane = planes_[face < faces_ ? face : 0];
      const bool sees = face < faces_ && dot(plane.normal, point) - plane.distance > kFlush;
      const int rank = Team::count_up(sees, count);
      if (sees) removed_[rank] = {triangles_[face], face};
    }
    Team::sync();
    return count;
  }

  FAIRSPEED_GJK_INLINE void set_face(int face, const Triangle& triangle) {
    triangles_[face] = triangle;
    planes_[face] =
        plane_of(corners_[triangle.a].point, corners_[triangle.b].point, corners_[triangle.c].point);
  }

  Plane* planes_;
  Corner* corners_;
  Removed* removed_;
  Triangle* triangles_;
  int most_corners_;
  int corner_count_ = 0;
  int faces_ = 0;  ///< Each corner adds two at most.
};

/// A point of a face, as weights of its second and third corners.
struct Foot {
  Real b, c;
  Real miss;  ///< The square of its distance from the point that was asked for.
};

template <class Faces>
FAIRSPEED_GJK_INLINE Foot foot_on(const Faces& polytope, int face, const Vec& target) {
  const Triangle triangle = polytope.triangle(face);
  const Vec a = polytope.corner(triangle.a).point;
  const Vec ab = polytope.corner(triangle.b).point - a;
  const Vec ac = polytope.corner(triangle.c).point - a;
  Vec rest = target - a;
  Real left = 1;
  const Real c = take(true, ac, cross(polytope.plane(face).normal, ab), rest, left);
  const Real b = take(true, ab, ab, rest, left);
  return {b, c, dot(rest, rest)};
}

struct Overlap {
  Vec direction;
  Real depth;    ///< In units of the extent. At 0 the hulls only touch, and there is no witness.
  Vec on_first;  ///< In the first hull's own frame.
  bool doubtful;
};

/// Where faces are flush, the one that holds the deepest point may not be the one that was found nearest.
template <class Hulls, class Faces>
FAIRSPEED_GJK_INLINE Overlap overlap_at(const Hulls& hulls, const Faces& polytope, int face,
                                        const Vec& direction, Real depth) {
  using Team = typename Faces::Lanes;
  const Vec target = direction * depth;
  Foot foot = foot_on(polytope, face, target);
  if (!(foot.miss < kWitnessGap * kWitnessGap)) {
    Real least = kFarAway;
    for (int other = Team::lane(); other < polytope.faces(); other += Team::kSize) {
      if (polytope.plane(other).distance > depth + kGap) continue;
      const Real miss = foot_on(polytope, other, target).miss;
      if (miss < least) least = miss, face = other;
    }
    face = Team::of_least(least, face);
    foot = foot_on(polytope, face, target);
  }
  const Triangle triangle = polytope.triangle(face);
  return {direction, depth,
          hulls.vertex(polytope.corner(triangle.a).vertex) * (1 - foot.b - foot.c) +
              hulls.vertex(polytope.corner(triangle.b).vertex) * foot.b +
              hulls.vertex(polytope.corner(triangle.c).vertex) * foot.c,
          !(foot.miss < kWitnessGap * kWitnessGap)};
}

/// One pair's search, in steps that a caller may interleave with those of others.
struct Expansion {
  /// For hulls that touch or overlap. `offset` is as for `descend`.
  FAIRSPEED_GJK_INLINE static Expansion from(const Vec& offset) {
    return {dot(offset, offset) > kGap * kGap ? unit_of(offset) * -1 : Vec{1, 0, 0}};
  }

  /// Takes the corner that is furthest along `direction`. True if the search has ended, with `overlap`.
  template <class Hulls, class Faces>
  FAIRSPEED_GJK_INLINE bool ends_with(const Corner& fresh, const Hulls& hulls, Faces& polytope,
                                      Overlap& overlap) {
    const Real reach = dot(direction, fresh.point);
    if (reach <= kGap) {
      overlap = {direction, 0};
    } else if (corners < 4) {
      seed(fresh, polytope);
      return false;
    } else if (reach - distance <= kGap) {
      overlap = overlap_at(hulls, polytope, face, direction, reach);
    } else if (polytope.add(fresh)) {
      return false;
    } else {
      overlap = {direction, reach, hulls.vertex(fresh.vertex), true};
    }
    // A face that has collapsed has no normal.
    if (!(magnitude(dot(direction, direction) - 1) < kGap)) overlap.doubtful = true;
    return true;
  }

  /// Turns to the nearest face, once there are faces.
  template <class Faces>
  FAIRSPEED_GJK_INLINE void aim(const Faces& polytope) {
    if (corners < 4) return;
    face = polytope.nearest();
    direction = polytope.plane(face).normal;
    distance = polytope.plane(face).distance;
  }

  /// Each of the first directions is square to the corners so far, and has them behind the origin.
  template <class Faces>
  FAIRSPEED_GJK_INLINE void seed(const Corner& fresh, Faces& polytope) {
    if (corners == 0) {
      a = fresh;
      direction = unit_of(a.point) * -1;
    } else if (corners == 1) {
      b = fresh;
      const Vec edge = b.point - a.point;
      const Vec axis = magnitude(edge.x) < magnitude(edge.y) ? Vec{1, 0, 0} : Vec{0, 1, 0};
      const Vec across = cross(a.point, edge);
      // Straight at the origin, unless that is on the line.
      direction = unit_of(cross(edge, dot(across, across) > kGap * dot(edge, edge) ? across : axis));
      if (dot(direction, a.point) > 0) direction = direction * -1;
    } else if (corners == 2) {
      const Plane base = plane_of(a.point, b.point, fresh.point);
      c = select(base.distance > 0, fresh, b);
      b = select(base.distance > 0, b, fresh);
      direction = base.normal * (base.distance > 0 ? -1 : 1);
    } else {
      polytope.start(a, b, c, fresh);
    }
    ++corners;
  }

  Vec direction;
  Real distance = 0;  ///< Of `face`, whose normal `direction` is.
  int face = 0;
  int corners = 0;  ///< Of the first four.
  Corner a{}, b{}, c{};
};

/// `hulls` and `offset` are as for `descend`.
template <class Hulls, class Faces>
FAIRSPEED_GJK_INLINE Overlap expand(const Hulls& hulls, Faces& polytope, const Vec& offset) {
  Expansion search = Expansion::from(offset);
  Overlap overlap;
  while (!search.ends_with(hulls.lowest(search.direction * -1, true), hulls, polytope, overlap))
    search.aim(polytope);
  return overlap;
}
