// usage: heat_omp N [STEPS]. Heat diffusion with OpenMP: an ordinary program, which knows nothing of
// fairspeed.
#include <cstdlib>

#include "heat.hpp"

int main(int argc, char** argv) {
  const long n = argc > 1 ? std::atol(argv[1]) : 0;
  const long steps = argc > 2 ? std::atol(argv[2]) : 200;
  if (n < 4) {
    std::fputs("usage: heat_omp N [STEPS], with N of 4 or more\n", stderr);
    return 2;
  }
  std::vector<float> field = hot_square(n);
  std::vector<float> next(field.size());

  const double start = seconds_now();
  for (long step = 0; step < steps; ++step) {
    const float* in = field.data();
    float* out = next.data();
#pragma omp parallel for
    for (long y = 1; y < n - 1; ++y) {
      for (long i = y * n + 1; i < y * n + n - 1; ++i)
        out[i] = in[i] + kDiffusion * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] - 4 * in[i]);
    }
    field.swap(next);
  }
  print_result(field, seconds_now() - start);
}
