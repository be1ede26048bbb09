// A transform is limited by device memory, so the aim is to cross it as seldom as possible, in whole sectors.
//
// A row or a square plane that fits in one block's registers crosses once. A longer row is read as a matrix,
// in two or three passes (Bailey, "FFTs in external or hierarchical memory", 1990). The first transforms
// tiles of adjacent columns and writes each column as a row of the output. The others multiply by twiddle
// factors as they load, and transform columns of the output in place, so no pass only transposes. Two
// passes share a launch where L2 can hold the rows between them. Each further axis is one more pass in place.
// Only a long real row, or an axis too long for one tile, needs scratch memory.
#include <algorithm>
#include <ranges>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "gpu/fft/kernel_set.hpp"
#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/streaming.hpp"
#include "workloads/fft/fft.hpp"

namespace fairspeed::fft {
namespace {

/// The bits of each pass over a length that no kernel takes whole.
std::vector<int> shares_of(int bits, int most_bits) {
  std::vector<int> shares(ceil_div(bits, most_bits));
  for (int pass = 0; int& share : shares)
    share = (bits + std::ssize(shares) - 1 - pass++) / std::ssize(shares);
  return shares;
}

class Tuned {
 public:
  Tuned(const Fft& problem, const Fft::Buffers& /*constants*/, Context& context)
      : kernels_(problem.is_double() ? kernels_f64() : kernels_f32()),
        point_bytes_(problem.is_double() ? 2 * sizeof(Complex) : sizeof(Complex)),
        shared_limit_(cuda::attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)) {
    const std::vector<int> bits = problem.axis_bits();
    const Index rows = problem.batch * problem.rows();
    const bool real = problem.is_real();
    Index width = problem.bins();
    Index axis = problem.dims - 2;
    const Kernel* planes = find(real ? kernels_.real_planes : kernels_.planes, bits.back());
    if (planes != nullptr && axis >= 0 && bits[axis] == bits.back()) {
      add(*planes, {.batch = rows}, Writes::elsewhere);
      width <<= bits[axis--];
    } else if (const Kernel* whole = find(real ? kernels_.real_rows : kernels_.rows, bits.back())) {
      const Index tile_bytes = (whole->count * point_bytes_ << bits.back()) / (real ? 2 : 1);
      add(*whole,
          {.batch = rows, .ahead = static_cast<unsigned>(ceil_div(cuda::prefetch_bytes(), tile_bytes))},
          Writes::elsewhere);
    } else {
      const int packed = bits.back() - (real ? 1 : 0);
      if (!add_both_passes(packed, rows, context)) add_passes(packed, rows);
      if (real)
        add(kernels_.untangle, {.done_bits = packed, .batch = rows << (packed - 1)}, Writes::elsewhere);
    }
    for (; axis >= 0; width <<= bits[axis--]) add_axis(bits[axis], width, rows * problem.bins());

    // Working back from the spectrum, each launch that moves the data reads the other buffer.
    for (bool to_scratch = false; Launch& launch : launches_ | std::views::reverse) {
      launch.to_scratch = to_scratch;
      if (launch.writes == Writes::elsewhere) to_scratch = !to_scratch;
    }
    if (std::ranges::any_of(launches_, &Launch::to_scratch)) {
      scratch_ = context.allocate<Complex>(rows * problem.bins() * (problem.is_double() ? 2 : 1));
    }
  }

  void run(const Fft& /*problem*/, const Fft::Buffers& buffers, Context& context) const {
    const void* in = buffers.signal.data();
    for (Launch launch : launches_) {
      void* out = launch.to_scratch ? scratch_.data() : buffers.spectrum.data();
      void* arguments[] = {&in, &out, &launch.pass};
      const Kernel& kernel = launch.kernel;
      cuda::check(cudaLaunchKernel(kernel.function, ceil_div(launch.pass.batch, kernel.count), kernel.threads,
                                   arguments, kernel.shared_bytes, cuda::stream(context)),
                  "cudaLaunchKernel");
      in = out;
    }
  }

 private:
  enum class Writes { in_place, elsewhere };

  struct Launch {
    Kernel kernel;
    Pass pass;
    Writes writes;
    bool to_scratch = false;
  };

  /// Null if this card can run none of that length.
  const Kernel* find(const Kernels& kernels, int bits) const {
    const auto found = std::ranges::find_if(
        kernels, [&](const Kernel& one) { return one.bits == bits && one.shared_bytes <= shared_limit_; });
    return found == kernels.end() ? nullptr : &*found;
  }

  int most_bits(const Kernels& kernels) const {
    int bits = kernels.back().bits;
    while (find(kernels, bits) == nullptr) --bits;
    return bits;
  }

  /// False if the rows are too few to gain, or too long for L2.
  bool add_both_passes(int bits, Index rows, Context& context) {
    const Kernel* kernel = find(kernels_.both_passes, bits);
    if (kernel == nullptr) return false;
    // The second pass is a row behind, and then the first's tiles that are still at work.
    const Index resident = cuda::prepare_kernel(kernel->function, kernel->threads, kernel->shared_bytes) *
                           cuda::attribute(cudaDevAttrMultiProcessorCount);
    const Index tile = Index{2} * kernel->count;
    const Index between = (Index{1} << bits) + resident / 2 * tile;
    if (rows << bits < 2 * between ||
        between * point_bytes_ > cuda::attribute(cudaDevAttrL2CacheSize) / 5 * 2)
      return false;
    arrivals_ = context.allocate<unsigned>(rows);
    cuda::check(cudaMemsetAsync(arrivals_.data(), 0, rows * sizeof(unsigned), cuda::stream(context)),
                "cudaMemsetAsync");
    add(*kernel,
        {.batch = rows << bits, .lead = static_cast<unsigned>(between / tile), .arrivals = arrivals_.data()},
        Writes::elsewhere);
    return true;
  }

  void add_passes(int bits, Index rows) {
    const std::vector<int> shares = shares_of(bits, most_bits(kernels_.first_passes));
    for (int done = 0; const int share : shares) {
      const bool first = done == 0;
      add(*find(first ? kernels_.first_passes : kernels_.later_passes, share),
          {.done_bits = done,
           .left_bits = bits - done - share,
           .next_bits = shares[1],
           .batch = rows << (bits - share)},
          first ? Writes::elsewhere : Writes::in_place);
      done += share;
    }
  }

  void add_axis(int bits, Index width, Index points) {
    for (int done = 0; const int share : shares_of(bits, most_bits(kernels_.axes))) {
      const int left = bits - done - share;
      add(*find(kernels_.axes, share),
          {.done_bits = done, .left_bits = left, .batch = points >> share, .width = width},
          left > 0 ? Writes::elsewhere : Writes::in_place);
      done += share;
    }
  }

  void add(const Kernel& kernel, const Pass& pass, Writes writes) {
    cuda::allow_shared_bytes(kernel.function, kernel.shared_bytes);
    launches_.push_back({kernel, pass, writes});
  }

  KernelSet kernels_;
  Index point_bytes_;
  int shared_limit_;
  std::vector<Launch> launches_;
  Scratch<Complex> scratch_;
  Scratch<unsigned> arrivals_;
};

FAIRSPEED_CONTENDER(Fft, "cuda/tuned", Tier::tuned, with_setup<Tuned>, {.types = Fft::Elements::all()});

}  // namespace
}  // namespace fairspeed::fft
