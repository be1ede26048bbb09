// A product is limited by multiply-adds once each loaded value feeds enough of them. A group computes a
// square of C from slabs of A and B in local memory, and each of its 16 x 16 items keeps QUADS x QUADS blocks
// of 4 x 4 sums in registers. The next slabs are loaded while these are used, into a second buffer, so a slab
// costs one barrier.
#if F64
typedef double real;
typedef double4 real4;
#else
typedef float real;
typedef float4 real4;
#endif

#define SIDE (64 * QUADS)
// So that each item loads one quad of each slab.
#define DEPTH (16 / QUADS)
// A's slab is stored transposed. The padding spreads those stores over the banks.
#define A_PITCH (SIDE / 4 + QUADS - 1)
// Rows of squares that run together, and so share their slabs in the cache.
#define BAND 8

// Four neighbours in a row, of which `left` exist. With ALIGNED, rows are whole quads.
INLINE real4 load_quad(global const real* from, long left) {
#if ALIGNED
  return left > 0 ? *(global const real4*)from : (real4)0;
#else
  return (real4)(left > 0 ? from[0] : 0, left > 1 ? from[1] : 0, left > 2 ? from[2] : 0,
                 left > 3 ? from[3] : 0);
#endif
}

INLINE void store_quad(global real* to, long left, real4 quad) {
#if ALIGNED
  if (left > 0) *(global real4*)to = quad;
#else
  if (left > 0) to[0] = quad.x;
  if (left > 1) to[1] = quad.y;
  if (left > 2) to[2] = quad.z;
  if (left > 3) to[3] = quad.w;
#endif
}

kernel GROUP_OF(256) void multiply(long m, long n, long k, ARRAY(a), ARRAY(b), ARRAY(c)) {
  BIND(const real, a);
  BIND(const real, b);
  BIND(real, c);
  local real4 a_slabs[2][DEPTH][A_PITCH];
  local real4 b_slabs[2][DEPTH][SIDE / 4];

  const uint down = (m + SIDE - 1) / SIDE, across = (n + SIDE - 1) / SIDE;
  const uint product = get_group_id(0) / (down * across), group = get_group_id(0) % (down * across);
  a += product * m * k;
  b += product * k * n;
  c += product * m * n;
  const uint band = group / across / BAND * BAND, in_band = group - band * across,
             height = min((uint)BAND, down - band);
  const long top = (long)(band + in_band % height) * SIDE, left = (long)(in_band / height) * SIDE;

  const int item = get_local_id(0);
  const int a_row = item / (DEPTH / 4), a_column = item % (DEPTH / 4) * 4;
  const int b_row = item / (SIDE / 4), b_quad = item % (SIDE / 4);
  // Rows past the end repeat the last, and are not stored.
  a += min(top + a_row, m - 1) * k + a_column;
  b += b_row * n + left + 4 * b_quad;
  const int b_left = min(n - left - 4 * b_quad, 4L);
  // Neighbouring items cover a compact patch, so they read few distinct words of either slab.
  const int row = item / 64 * 4 + item % 32 / 8, column = item / 32 % 2 * 8 + item % 8;

  real4 sums[4 * QUADS][QUADS];
#pragma unroll
  for (int i = 0; i < 4 * QUADS * QUADS; ++i) sums[i / QUADS][i % QUADS] = 0;

  real4 a_next = load_quad(a, k - a_column), b_next = load_quad(b, b_row < k ? b_left : 0);
  int buffer = 0;
  for (long rest = k; rest > 0; buffer ^= 1) {
    local real* transposed = (local real*)a_slabs[buffer][a_column] + a_row;
    transposed[0] = a_next.x;
    transposed[4 * A_PITCH] = a_next.y;
    transposed[8 * A_PITCH] = a_next.z;
    transposed[12 * A_PITCH] = a_next.w;
    b_slabs[buffer][b_row][b_quad] = b_next;
    barrier(CLK_LOCAL_MEM_FENCE);

    rest -= DEPTH, a += DEPTH, b += DEPTH * n;
    a_next = load_quad(a, rest - a_column);
    b_next = load_quad(b, b_row < rest ? b_left : 0);
#pragma unroll
    for (int step = 0; step < DEPTH; ++step) {
#pragma unroll
      for (int i = 0; i < QUADS; ++i) {
        const real4 x = a_slabs[buffer][step][16 * i + row];
#pragma unroll
        for (int j = 0; j < QUADS; ++j) {
          const real4 y = b_slabs[buffer][step][16 * j + column];
          sums[4 * i][j] += x.x * y;
          sums[4 * i + 1][j] += x.y * y;
          sums[4 * i + 2][j] += x.z * y;
          sums[4 * i + 3][j] += x.w * y;
        }
      }
    }
  }

#pragma unroll
  for (int i = 0; i < 4 * QUADS; ++i) {
    const long y = top + i / 4 * 64 + 4 * row + i % 4;
#pragma unroll
    for (int j = 0; j < QUADS; ++j) {
      const long x = left + 64 * j + 4 * column;
      store_quad(c + y * n + x, y < m ? n - x : 0, sums[i][j]);
    }
  }
}
