// cuSPARSE in whichever of its formats is fastest on this matrix, as a trial in set-up finds. Like our own
// set-up, its conversion and preprocessing are not timed.
#include <cusparse.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/spmv/kernels/on_csr.hpp"
#include "workloads/spmv/spmv.hpp"

namespace fairspeed::spmv {
namespace {

void check(cusparseStatus_t status, const char* what) {
  if (status != CUSPARSE_STATUS_SUCCESS) {
    throw std::runtime_error(std::string(what) + ": " + cusparseGetErrorString(status));
  }
}

std::string version() {
  std::string text;
  for (const libraryPropertyType part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int number = 0;
    check(cusparseGetProperty(part, &number), "cusparseGetProperty");
    text.append(text.empty() ? "" : ".").append(std::to_string(number));
  }
  return text;
}

constexpr int kThreads = 256;
constexpr int kTrialCalls = 5;
/// With more slots than this for each entry, sliced ELLPACK moves more bytes than any other format.
constexpr double kMostPadding = 1.5;

/// A matrix as cuSPARSE takes it, and the memory that it needs besides the constants.
struct Format {
  std::string name;
  cusparseSpMVAlg_t algorithm = CUSPARSE_SPMV_ALG_DEFAULT;
  std::shared_ptr<const cusparseSpMatDescr> matrix;  ///< Null where the format does not suit.
  Scratch<std::int32_t> rows, columns;
  Scratch<std::byte> values, workspace;
};

#if CUDART_VERSION >= 12010
/// A thread for each row, including those that fill the last slice. A slice is stored by columns.
template <class T>
__global__ void fill_slices(const Csr<T> a, int height, const std::int32_t* offsets, std::int32_t* columns,
                            T* values) {
  const Index row = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (row >= round_up(a.rows, height)) return;
  Index k = row < a.rows ? a.starts[row] : 0;
  const Index end = row < a.rows ? a.starts[row + 1] : 0;
  for (Index slot = offsets[row / height] + row % height; slot < offsets[row / height + 1];
       slot += height, ++k) {
    columns[slot] = k < end ? a.indices[k] : -1;
    values[slot] = k < end ? a.values[k] : 0;
  }
}
#endif

template <class T>
class Cusparse {
 public:
  Cusparse(const Csr<T>& a, Context& context)
      : first_x_(context.allocate<T>(a.columns)),
        first_y_(context.allocate<T>(a.rows)),
        x_(describe(first_x_)),
        y_(describe(first_y_)) {
    cusparseHandle_t handle = nullptr;
    check(cusparseCreate(&handle), "cusparseCreate");
    handle_.reset(handle);
    check(cusparseSetStream(handle, cuda::stream(context)), "cusparseSetStream");
    context.uses_library("cusparse", version());
    cuda::check(cudaMemsetAsync(first_x_.data(), 0, a.columns * sizeof(T), cuda::stream(context)),
                "cudaMemsetAsync");

    double least = INFINITY;
    const auto consider = [&](const auto& make) {
      try {
        Format format = make();
        const double seconds = format.matrix ? try_out(format, context) : INFINITY;
        if (seconds < least) least = seconds, best_ = std::move(format);
      } catch (const OutOfMemory&) {
        if (!best_.matrix) throw;
        context.warn("held-back", "the card had no room to try cuSPARSE's other formats");
      }
    };
    for (const auto algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
      consider([&] { return compressed_rows(a, algorithm); });
    }
    consider([&] { return coordinates(a, context); });
#if CUDART_VERSION >= 12010
    std::vector<std::int32_t> starts(a.rows + 1);
    cuda::check(
        cudaMemcpy(starts.data(), a.starts, starts.size() * sizeof(std::int32_t), cudaMemcpyDeviceToHost),
        "cudaMemcpy");
    for (const int height : {32, 128}) consider([&] { return sliced(a, starts, height, context); });
#endif
    context.uses_library("cusparse format, " + std::to_string(a.entries) + " entries", best_.name);
  }

  void run(const T* x, T* y, Context& /*context*/) const {
    check(cusparseDnVecSetValues(x_.get(), const_cast<T*>(x)), "cusparseDnVecSetValues");
    check(cusparseDnVecSetValues(y_.get(), y), "cusparseDnVecSetValues");
    check(call(cusparseSpMV, best_, best_.workspace.data()), "cusparseSpMV");
  }

 private:
  static constexpr cudaDataType kType = std::is_same_v<T, float> ? CUDA_R_32F : CUDA_R_64F;
  static constexpr T kOne = 1;
  static constexpr T kZero = 0;
  using Vector = std::unique_ptr<cusparseDnVecDescr, decltype(&cusparseDestroyDnVec)>;

  static Vector describe(const Scratch<T>& values) {
    cusparseDnVecDescr_t vector = nullptr;
    check(cusparseCreateDnVec(&vector, values.size(), values.data(), kType), "cusparseCreateDnVec");
    return {vector, cusparseDestroyDnVec};
  }

  static Format compressed_rows(const Csr<T>& a, cusparseSpMVAlg_t algorithm) {
    cusparseConstSpMatDescr_t matrix = nullptr;
    check(cusparseCreateConstCsr(&matrix, a.rows, a.columns, a.entries, a.starts, a.indices, a.values,
                                 CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, kType),
          "cusparseCreateConstCsr");
    return {algorithm == CUSPARSE_SPMV_CSR_ALG1 ? "CSR" : "CSR, algorithm 2",
            algorithm,
            {matrix, cusparseDestroySpMat}};
  }

  Format coordinates(const Csr<T>& a, Context& context) const {
    Format format{.name = "COO", .rows = context.allocate<std::int32_t>(a.entries)};
    check(cusparseXcsr2coo(handle_.get(), a.starts, a.entries, a.rows, format.rows.data(),
                           CUSPARSE_INDEX_BASE_ZERO),
          "cusparseXcsr2coo");
    cusparseConstSpMatDescr_t matrix = nullptr;
    check(cusparseCreateConstCoo(&matrix, a.rows, a.columns, a.entries, format.rows.data(), a.indices,
                                 a.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, kType),
          "cusparseCreateConstCoo");
    format.matrix.reset(matrix, cusparseDestroySpMat);
    return format;
  }

#if CUDART_VERSION >= 12010
  /// Sliced ELLPACK: each slice of `height` rows is padded to its longest. `starts` is in host memory.
  static Format sliced(const Csr<T>& a, const std::vector<std::int32_t>& starts, int height,
                       Context& context) {
    const auto most = std::min<Index>(kMostPadding * a.entries, std::numeric_limits<std::int32_t>::max());
    std::vector<std::int32_t> offsets{0};
    for (Index first = 0; first < a.rows; first += height) {
      Index width = 1;
      for (Index row = first; row < std::min(first + height, a.rows); ++row) {
        width = std::max<Index>(width, starts[row + 1] - starts[row]);
      }
      if (offsets.back() + width * height > most) return {};
      offsets.push_back(offsets.back() + width * height);
    }
    const Index slots = offsets.back();
    Format format{.name = "sliced ELLPACK of " + std::to_string(height) + " rows",
                  .rows = context.allocate<std::int32_t>(std::ssize(offsets)),
                  .columns = context.allocate<std::int32_t>(slots),
                  .values = context.allocate<std::byte>(slots * sizeof(T))};
    const cudaStream_t stream = cuda::stream(context);
    cuda::check(cudaMemcpyAsync(format.rows.data(), offsets.data(), offsets.size() * sizeof(std::int32_t),
                                cudaMemcpyHostToDevice, stream),
                "cudaMemcpyAsync");
    fill_slices<<<ceil_div(round_up(a.rows, height), kThreads), kThreads, 0, stream>>>(
        a, height, format.rows.data(), format.columns.data(), reinterpret_cast<T*>(format.values.data()));
    cuda::check(cudaGetLastError(), "filling the slices");
    cusparseConstSpMatDescr_t matrix = nullptr;
    check(cusparseCreateConstSlicedEll(
              &matrix, a.rows, a.columns, a.entries, slots, height, format.rows.data(), format.columns.data(),
              format.values.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, kType),
          "cusparseCreateConstSlicedEll");
    format.matrix.reset(matrix, cusparseDestroySpMat);
    return format;
  }
#endif

  /// Prepares the format for products, and returns the seconds of its fastest.
  double try_out(Format& format, Context& context) const {
    std::size_t bytes = 0;
    check(call(cusparseSpMV_bufferSize, format, &bytes), "cusparseSpMV_bufferSize");
    format.workspace = context.allocate<std::byte>(std::max<Index>(static_cast<Index>(bytes), 1));
#if CUDART_VERSION >= 12040
    const cusparseStatus_t prepared = call(cusparseSpMV_preprocess, format, format.workspace.data());
    if (prepared != CUSPARSE_STATUS_NOT_SUPPORTED) check(prepared, "cusparseSpMV_preprocess");
#endif
    Queue& queue = context.queue();
    queue.mark();
    for (int i = 0; i < kTrialCalls; ++i) {
      check(call(cusparseSpMV, format, format.workspace.data()), "cusparseSpMV");
      queue.mark();
    }
    queue.finish();
    const auto seconds = queue.take_intervals();
    return *std::min_element(seconds.begin(), seconds.end());
  }

  /// The three steps of a product differ only in their last argument.
  template <class Function, class Last>
  cusparseStatus_t call(Function function, const Format& format, Last last) const {
    return function(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &kOne, format.matrix.get(), x_.get(),
                    &kZero, y_.get(), kType, format.algorithm, last);
  }

  // The trial wants vectors, and the real ones have no memory during set-up.
  Scratch<T> first_x_;
  Scratch<T> first_y_;
  std::unique_ptr<cusparseContext, decltype(&cusparseDestroy)> handle_{nullptr, cusparseDestroy};
  Format best_;
  Vector x_;
  Vector y_;
};

FAIRSPEED_CONTENDER(Spmv, "cuda/cusparse", Tier::library, for_types<OnCsr<Cusparse>::Of, Reals>);

}  // namespace
}  // namespace fairspeed::spmv
