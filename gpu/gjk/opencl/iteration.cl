// The GJK iteration of workloads/gjk/kernels/iteration-inl.hpp, which explains it, in OpenCL C. With WIDE it
// is in f64.
#if WIDE
typedef double real;
typedef double3 vec;
#define TO_VEC convert_double3
#else
typedef float real;
typedef float3 vec;
#define TO_VEC convert_float3
#endif

#define GAP 0x1p-19f
#define MOST_STEPS 64
#define TINY 0x1p-90f

// A rotation times a scale, by rows.
typedef struct {
  float3 x, y, z;
} Basis;

INLINE float3 apply(Basis m, float3 p) { return (float3)(dot(m.x, p), dot(m.y, p), dot(m.z, p)); }
INLINE float3 apply_transposed(Basis m, float3 p) { return m.x * p.x + m.y * p.y + m.z * p.z; }

INLINE Basis basis_of(global const float* pose, float scale) {
  const float3 q = vload3(0, pose);
  const float w = pose[3];
  const float3 g = q * (2 * scale / (dot(q, q) + w * w));
  return (Basis){(float3)(scale - (g.y * q.y + g.z * q.z), g.x * q.y - g.z * w, g.x * q.z + g.y * w),
                 (float3)(g.x * q.y + g.z * w, scale - (g.x * q.x + g.z * q.z), g.y * q.z - g.x * w),
                 (float3)(g.x * q.z - g.y * w, g.y * q.z + g.x * w, scale - (g.x * q.x + g.y * q.y))};
}

// Where a pair stands, and the unit that it is measured in.
typedef struct {
  float3 place, offset;
  float extent, scale;
} Frame;

INLINE Frame frame_of(global const float* poses, float radii) {
  const float3 place = vload3(0, poses + 4), offset = place - vload3(0, poses + 11), apart = fabs(offset);
  const float extent = fmax(radii + fmax(apart.x, fmax(apart.y, apart.z)), 0x1p-126f);
  return (Frame){place, offset * (1 / extent), extent, 1 / extent};
}

// A vertex of the first hull minus one of the second, with the number of the former.
typedef struct {
  vec point;
  int vertex;
} Corner;

typedef struct {
  Corner a, b, c, d;
  int size;
  real facing;
  vec nearest;
} Simplex;

INLINE Simplex simplex_of(Corner first) { return (Simplex){first, first, first, first, 1, 0, first.point}; }
INLINE vec unit_of(vec a) { return a * rsqrt(dot(a, a) + TINY); }
INLINE vec normal_of(vec first, vec second) {
  return cross(first, second * dot(first, first) - first * dot(first, second));
}
INLINE Corner either(bool which, Corner yes, Corner no) {
  return (Corner){which ? yes.point : no.point, which ? yes.vertex : no.vertex};
}

typedef struct {
  bool needs_first, needs_second, sees_origin, holds;
} Face;

INLINE Face face_of(vec a, vec first, vec second, bool exists, real facing) {
  const vec normal = cross(first, second);
  const bool needs_first = exists & (dot(cross(a, second), normal) < 0);
  const bool needs_second = exists & (dot(cross(a, first), normal) > 0);
  const bool sees_origin = !(dot(a, normal) * facing < 0);
  return (Face){needs_first, needs_second, sees_origin, needs_first & needs_second & sees_origin};
}

INLINE Simplex grow(Simplex old, Corner fresh) {
  const vec a = fresh.point, e0 = old.a.point - a, e1 = old.b.point - a, e2 = old.c.point - a;
  const bool has1 = old.size > 1, has2 = old.size > 2;
  const real facing = has2 ? (old.facing > 0 ? 1 : -1) : 0;
  const Face f01 = face_of(a, e0, e1, has1, facing), f12 = face_of(a, e1, e2, has2, facing),
             f20 = face_of(a, e2, e0, has2, facing);
  const bool encloses = !(f01.sees_origin | f12.sees_origin | f20.sees_origin);
  const bool on01 = encloses | f01.holds, on_face = on01 | f12.holds | f20.holds;

  const bool along0 = dot(a, e0) < 0, along1 = has1 & (dot(a, e1) < 0), along2 = has2 & (dot(a, e2) < 0);
  const bool on0 = along0 & !f01.needs_second & !f20.needs_first;
  const bool on1 = along1 & !f12.needs_second & !f01.needs_first;
  const bool on2 = along2 & !f20.needs_second & !f12.needs_first;
  const bool from0 = on01 | (!on_face & (on0 | (along0 & !on1 & !on2)));
  const bool from1 = f12.holds | (!on_face & (on1 | (along1 & !on2)));

  Simplex s = {fresh, either(from0, old.a, either(from1, old.b, old.c)),
               either(from0, old.b, either(from1, old.c, old.a)), old.c,
               on_face ? 3 + encloses : 1 + (along0 | along1 | along2)};
  const vec edge = unit_of(s.b.point - a), normal = normal_of(edge, s.c.point - a);
  s.facing = dot(a, normal);
  const vec on_plane = normal * (s.facing / (dot(normal, normal) + TINY));
  s.nearest = s.size > 2 ? (s.size > 3 ? (vec)0 : on_plane) : (s.size > 1 ? cross(edge, cross(a, edge)) : a);
  return s;
}

INLINE bool is_apart(Simplex s) { return dot(s.nearest, s.nearest) > GAP * GAP; }

// Whether a corner lies beyond the simplex by more than rounding.
INLINE bool improves(Simplex s, Corner fresh) {
  return dot(s.nearest, s.a.point - fresh.point) * rsqrt(dot(s.nearest, s.nearest)) > GAP;
}

INLINE real take(bool exists, vec edge, vec dual, vec* rest, real* left) {
  const real wanted = dot(*rest, dual) / (exists ? dot(edge, dual) : 1);
  const real weight = exists & (wanted > 0) ? fmin(wanted, *left) : 0;
  *rest -= edge * weight;
  *left -= weight;
  return weight;
}

// Stores a pair's answer, and says whether its witnesses bear out its distance. `points` and `basis` are the
// first hull's.
INLINE bool store_answer(Simplex s, global const float* points, Basis basis, Frame frame,
                         global float* distance, global float* witness) {
  const vec ab = s.b.point - s.a.point, ac = s.c.point - s.a.point, edge = unit_of(ab),
            normal = normal_of(edge, ac);
  vec rest = s.nearest - s.a.point;
  real left = 1;
  vec mixed =
      TO_VEC(vload3(s.d.vertex, points)) * take(s.size > 3, s.d.point - s.a.point, normal, &rest, &left);
  mixed += TO_VEC(vload3(s.c.vertex, points)) * take(s.size > 2, ac, cross(normal, edge), &rest, &left);
  mixed += TO_VEC(vload3(s.b.vertex, points)) * take(s.size > 1, ab, ab, &rest, &left);
  mixed += TO_VEC(vload3(s.a.vertex, points)) * left;

  const real unit = is_apart(s) ? frame.extent : 0;
  const vec on_first =
      (vec)(dot(TO_VEC(basis.x), mixed), dot(TO_VEC(basis.y), mixed), dot(TO_VEC(basis.z), mixed)) *
      (real)frame.extent;
  *distance = sqrt(dot(s.nearest, s.nearest)) * unit;
  vstore3(convert_float3(TO_VEC(frame.place) + on_first), 0, witness);
  vstore3(convert_float3(TO_VEC(frame.place) + (on_first - s.nearest * unit)), 1, witness);
  return dot(rest, rest) < GAP * GAP;
}
