// The GJK iteration, written once for one pair and for a SIMD vector of pairs. It walks a simplex of the
// hulls' Minkowski difference towards the origin; contenders differ in how they find extreme vertices.
//
// Include it inside a namespace that defines the types `Real` and `Mask`, their operators, and `splat`,
// `select`, `any`, `root` and `inverse_root`. It has no include guard, because each precision and SIMD target
// compiles its own copy. `FAIRSPEED_GJK_INLINE` marks its functions.

/// A pair is finished when its bounds on the distance are this close, as a share of its extent: above the
/// rounding noise of a vertex, so that a vertex that is already in the simplex always ends the search.
inline constexpr float kGap = 0x1p-19f;
/// Far more than a pair takes, unless rounding has made it cycle.
inline constexpr int kMostSteps = 64;
inline constexpr float kSmallestExtent = 0x1p-126f;
/// Keeps the zeros of unused corners out of divisions and roots, where they would take a GPU's slow path.
inline constexpr float kTiny = 0x1p-90f;

struct Vec {
  Real x, y, z;
};

FAIRSPEED_GJK_INLINE Vec operator+(const Vec& a, const Vec& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
FAIRSPEED_GJK_INLINE Vec operator-(const Vec& a, const Vec& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
FAIRSPEED_GJK_INLINE Vec operator*(const Vec& a, Real factor) {
  return {a.x * factor, a.y * factor, a.z * factor};
}
FAIRSPEED_GJK_INLINE Real dot(const Vec& a, const Vec& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
FAIRSPEED_GJK_INLINE Vec cross(const Vec& a, const Vec& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
FAIRSPEED_GJK_INLINE Vec select(Mask mask, const Vec& yes, const Vec& no) {
  return {select(mask, yes.x, no.x), select(mask, yes.y, no.y), select(mask, yes.z, no.z)};
}
FAIRSPEED_GJK_INLINE Vec unit_of(const Vec& a) { return a * inverse_root(dot(a, a) + splat(kTiny)); }
FAIRSPEED_GJK_INLINE Real larger(Real a, Real b) { return select(a > b, a, b); }
FAIRSPEED_GJK_INLINE Real magnitude(Real a) { return larger(a, splat(0) - a); }

/// A rotation times a scale, by rows.
struct Basis {
  Vec x, y, z;
};

FAIRSPEED_GJK_INLINE Vec apply(const Basis& m, const Vec& p) {
  return {dot(m.x, p), dot(m.y, p), dot(m.z, p)};
}
FAIRSPEED_GJK_INLINE Vec apply_transposed(const Basis& m, const Vec& p) {
  return m.x * p.x + m.y * p.y + m.z * p.z;
}

FAIRSPEED_GJK_INLINE Basis basis_of(const Vec& q, Real w, Real scale) {
  const Vec g = q * (splat(2) * scale / (dot(q, q) + w * w));
  return {{scale - (g.y * q.y + g.z * q.z), g.x * q.y - g.z * w, g.x * q.z + g.y * w},
          {g.x * q.y + g.z * w, scale - (g.x * q.x + g.z * q.z), g.y * q.z - g.x * w},
          {g.x * q.z - g.y * w, g.y * q.z + g.x * w, scale - (g.x * q.x + g.y * q.y)}};
}

/// The unit that a pair is measured in, so that powers of its lengths neither overflow nor vanish.
FAIRSPEED_GJK_INLINE Real extent_of(Real radii, const Vec& offset) {
  const Real apart = larger(magnitude(offset.x), larger(magnitude(offset.y), magnitude(offset.z)));
  return larger(radii + apart, splat(kSmallestExtent));
}

/// A vertex of the first hull minus one of the second, with the number of the former.
struct Corner {
  Vec point;
  Real vertex;
};

FAIRSPEED_GJK_INLINE Corner select(Mask mask, const Corner& yes, const Corner& no) {
  return {select(mask, yes.point, no.point), select(mask, yes.vertex, no.vertex)};
}

struct Simplex {
  Corner a, b, c, d;  ///< `a` is the newest. Spare corners are valid, but mean nothing.
  Real size;          ///< How many count. Four enclose the origin.
  Real facing;        ///< Of a triangle: positive if (b - a) x (c - a) points away from the origin.
  Vec nearest;        ///< The point of the simplex that is nearest to the origin.
};

/// Square to both edges even in a sliver, where their plain cross product is mostly rounding.
FAIRSPEED_GJK_INLINE Vec normal_of(const Vec& first, const Vec& second) {
  return cross(first, second * dot(first, first) - first * dot(first, second));
}

/// Sets `nearest` and `facing`. The point is a multiple of a cross product and not a sum of corners, so its
/// direction stays accurate however short it is.
FAIRSPEED_GJK_INLINE void project(Simplex& s) {
  const Vec& a = s.a.point;
  const Vec ab = s.b.point - a;
  const Vec edge = unit_of(ab);
  const Vec normal = normal_of(edge, s.c.point - a);
  s.facing = dot(a, normal);
  const Vec on_face = normal * (s.facing * (splat(1) / (dot(normal, normal) + splat(kTiny))));
  const Vec on_edge = cross(edge, cross(a, edge));
  const Vec origin{splat(0), splat(0), splat(0)};
  s.nearest = select(s.size > splat(2), select(s.size > splat(3), origin, on_face),
                     select(s.size > splat(1), on_edge, a));
}

/// How the origin lies to the triangle of the new corner and two old ones.
struct Face {
  Mask needs_first;   ///< The triangle is nearer than the edge to its second old corner.
  Mask needs_second;  ///< The same for the first.
  Mask sees_origin;   ///< The origin is on its outer side.
};

FAIRSPEED_GJK_INLINE Face face_of(const Vec& a, const Vec& first, const Vec& second, Mask exists,
                                  Real facing) {
  const Vec normal = cross(first, second);
  return {.needs_first = exists && dot(cross(a, second), normal) < splat(0),
          .needs_second = exists && dot(cross(a, first), normal) > splat(0),
          .sees_origin = !(dot(a, normal) * facing < splat(0))};
}

/// The part of `old` and `fresh` together that holds their nearest point. `fresh` lies beyond the plane of
/// `old`, so it stays, and the signs of barycentric coordinates choose among the parts that touch it.
FAIRSPEED_GJK_INLINE Simplex grow(const Simplex& old, const Corner& fresh) {
  const Vec& a = fresh.point;
  const Vec e0 = old.a.point - a;
  const Vec e1 = old.b.point - a;
  const Vec e2 = old.c.point - a;
  const Mask has1 = old.size > splat(1);
  const Mask has2 = old.size > splat(2);
  const Real facing = select(has2, select(old.facing > splat(0), splat(1), splat(-1)), splat(0));
  const Face f01 = face_of(a, e0, e1, has1, facing);
  const Face f12 = face_of(a, e1, e2, has2, facing);
  const Face f20 = face_of(a, e2, e0, has2, facing);

  const Mask encloses = !(f01.sees_origin || f12.sees_origin || f20.sees_origin);
  const Mask on01 = encloses || (f01.sees_origin && f01.needs_first && f01.needs_second);
  const Mask on12 = f12.sees_origin && f12.needs_first && f12.needs_second;
  const Mask on20 = f20.sees_origin && f20.needs_first && f20.needs_second;
  const Mask on_face = on01 || on12 || on20;

  const Mask along0 = dot(a, e0) < splat(0);
  const Mask along1 = has1 && dot(a, e1) < splat(0);
  const Mask along2 = has2 && dot(a, e2) < splat(0);
  const Mask on0 = along0 && !f01.needs_second && !f20.needs_first;
  const Mask on1 = along1 && !f12.needs_second && !f01.needs_first;
  const Mask on2 = along2 && !f20.needs_second && !f12.needs_first;
  // Where rounding leaves the signs at odds, any edge that leads towards the origin will do.
  const Mask from0 = on01 || (!on_face && (on0 || (along0 && !on1 && !on2)));
  const Mask from1 = on12 || (!on_face && (on1 || (along1 && !on2)));

  Simplex next{.a = fresh,
               .b = select(from0, old.a, select(from1, old.b, old.c)),
               .c = select(from0, old.b, select(from1, old.c, old.a)),
               .d = old.c,
               .size = select(on_face, select(encloses, splat(4), splat(3)),
                              select(along0 || along1 || along2, splat(2), splat(1)))};
  project(next);
  return next;
}

FAIRSPEED_GJK_INLINE Simplex select(Mask mask, const Simplex& yes, const Simplex& no) {
  return {select(mask, yes.a, no.a),
          select(mask, yes.b, no.b),
          select(mask, yes.c, no.c),
          select(mask, yes.d, no.d),
          select(mask, yes.size, no.size),
          select(mask, yes.facing, no.facing),
          select(mask, yes.nearest, no.nearest)};
}

struct Descent {
  Simplex simplex;
  Mask unfinished;
};

/// `hulls.lowest(direction, active)` is the Corner that is least far along a direction, for the active pairs,
/// and `hulls.any(active)` says whether to go on. `offset` is from the second hull's origin to the first's.
template <class Hulls>
FAIRSPEED_GJK_INLINE Descent descend(Hulls& hulls, const Vec& offset) {
  Mask active = splat(1) > splat(0);
  const Corner first = hulls.lowest(offset, active);
  Simplex simplex{first, first, first, first, splat(1), splat(0), first.point};
  for (int step = 0; step < kMostSteps; ++step) {
    const Real square = dot(simplex.nearest, simplex.nearest);
    active = active && square > splat(kGap * kGap);
    if (!hulls.any(active)) break;
    const Corner fresh = hulls.lowest(simplex.nearest, active);
    const Real gap = dot(simplex.nearest, simplex.a.point - fresh.point) * inverse_root(square);
    active = active && gap > splat(kGap);
    if (any(active)) simplex = select(active, grow(simplex, fresh), simplex);
  }
  return {simplex, active};
}

/// Takes from `rest` as much of `edge` as leaves it square to `dual`, out of the weight that is `left`.
FAIRSPEED_GJK_INLINE Real take(Mask exists, const Vec& edge, const Vec& dual, Vec& rest, Real& left) {
  const Real wanted = dot(rest, dual) * (splat(1) / select(exists, dot(edge, dual), splat(1)));
  const Real weight = select(exists && wanted > splat(0), select(wanted < left, wanted, left), splat(0));
  rest = rest - edge * weight;
  left = left - weight;
  return weight;
}

struct Answer {
  Real distance;
  Vec on_first, on_second;
  Mask doubtful;  ///< The bounds never met, or the witnesses do not bear out the distance.
};

/// `hulls.vertex(number)` is a vertex of the first hull in its own frame; `basis` and `place` are its pose.
template <class Hulls>
FAIRSPEED_GJK_INLINE Answer answer_of(const Descent& descent, const Hulls& hulls, const Basis& basis,
                                      const Vec& place, Real extent) {
  const Simplex& s = descent.simplex;
  const Vec ab = s.b.point - s.a.point;
  const Vec ac = s.c.point - s.a.point;
  const Vec edge = unit_of(ab);
  const Vec normal = normal_of(edge, ac);
  Vec rest = s.nearest - s.a.point;
  Real left = splat(1);
  Vec local = hulls.vertex(s.d.vertex) * take(s.size > splat(3), s.d.point - s.a.point, normal, rest, left);
  local = local + hulls.vertex(s.c.vertex) * take(s.size > splat(2), ac, cross(normal, edge), rest, left);
  local = local + hulls.vertex(s.b.vertex) * take(s.size > splat(1), ab, ab, rest, left);
  local = local + hulls.vertex(s.a.vertex) * left;

  const Real square = dot(s.nearest, s.nearest);
  const Real unit = select(square > splat(kGap * kGap), extent, splat(0));
  const Vec on_first = apply(basis, local) * extent;
  return {root(square) * unit, place + on_first, place + (on_first - s.nearest * unit),
          descent.unfinished || !(dot(rest, rest) < splat(kGap * kGap))};
}
