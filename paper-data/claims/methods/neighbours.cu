// The NEAREST nearest of POINTS points to each of QUERIES queries, with coordinates stored one dimension
// after another. The CPU takes a query at a time on one thread, and is compiled without optimisation. The GPU
// starts cuBLAS, allocates, copies, multiplies, and selects with a thread for each query, all inside its
// timer.
#include <cublas_v2.h>

#include <cmath>
#include <random>
#include <vector>

#include "timing.cuh"

// The CPU's time is in proportion to its queries, and all of them would take a minute.
constexpr int kCpuQueries = (QUERIES + 15) / 16;

/// Sorts the least values of a column to its top, by insertion, and notes the rows that they came from.
__host__ __device__ void select_least(float* column, int* rows, size_t stride) {
  for (int row = 0; row < POINTS; ++row) {
    const float value = column[row * stride];
    if (row >= NEAREST && !(value < column[(NEAREST - 1) * stride])) continue;
    int place = row < NEAREST ? row : NEAREST - 1;
    for (; place > 0 && value < column[(place - 1) * stride]; --place) {
      column[place * stride] = column[(place - 1) * stride];
      rows[place * stride] = rows[(place - 1) * stride];
    }
    column[place * stride] = value;
    rows[place * stride] = row;
  }
}

void on_cpu(const float* points, const float* queries, float* nearest) {
  std::vector<float> storage(POINTS);
  float* const distances = storage.data();
  int rows[NEAREST];
  for (int query = 0; query < kCpuQueries; ++query) {
    for (int point = 0; point < POINTS; ++point) {
      float square = 0;
      for (int axis = 0; axis < DIMENSIONS; ++axis) {
        const float gap = points[axis * POINTS + point] - queries[axis * QUERIES + query];
        square += gap * gap;
      }
      distances[point] = sqrtf(square);
    }
    select_least(distances, rows, 1);
    for (int rank = 0; rank < NEAREST; ++rank) nearest[rank * QUERIES + query] = distances[rank];
  }
}

__global__ void square_lengths(const float* vectors, int count, float* squares) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  float square = 0;
  for (int axis = 0; axis < DIMENSIONS; ++axis)
    square += vectors[axis * count + i] * vectors[axis * count + i];
  squares[i] = square;
}

__global__ void add_to_rows(float* table, const float* squares) {
  const int query = blockIdx.y * blockDim.x + threadIdx.x;
  if (query < QUERIES) table[size_t{blockIdx.x} * QUERIES + query] += squares[blockIdx.x];
}

__global__ void finish(float* table, int* rows, const float* squares) {
  const int query = blockIdx.x * blockDim.x + threadIdx.x;
  if (query >= QUERIES) return;
  float* const column = table + query;
  select_least(column, rows + query, QUERIES);
  for (int rank = 0; rank < NEAREST; ++rank)
    column[rank * QUERIES] = sqrtf(column[rank * QUERIES] + squares[query]);
}

void on_gpu(const float* host_points, const float* host_queries, float* nearest, int* host_rows) {
  constexpr int kThreads = 256;
  constexpr int kQueryBlocks = (QUERIES + kThreads - 1) / kThreads;
  cublasHandle_t blas = nullptr;
  require(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS, "cuBLAS does not start");
  OnCard<float> points(DIMENSIONS * POINTS), queries(DIMENSIONS * QUERIES), table(size_t{POINTS} * QUERIES);
  OnCard<float> point_squares(POINTS), query_squares(QUERIES);
  OnCard<int> rows(NEAREST * QUERIES);
  points.upload(host_points);
  queries.upload(host_queries);
  square_lengths<<<(POINTS + kThreads - 1) / kThreads, kThreads>>>(points.data, POINTS, point_squares.data);
  square_lengths<<<kQueryBlocks, kThreads>>>(queries.data, QUERIES, query_squares.data);
  const float scale = -2, keep = 0;
  require(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, QUERIES, POINTS, DIMENSIONS, &scale, queries.data,
                      QUERIES, points.data, POINTS, &keep, table.data, QUERIES) == CUBLAS_STATUS_SUCCESS,
          "cuBLAS refuses the product");
  add_to_rows<<<dim3(POINTS, kQueryBlocks), kThreads>>>(table.data, point_squares.data);
  finish<<<kQueryBlocks, kThreads>>>(table.data, rows.data, query_squares.data);
  check(cudaMemcpy(nearest, table.data, sizeof(float) * NEAREST * QUERIES, cudaMemcpyDeviceToHost));
  rows.download(host_rows);
  cublasDestroy(blas);
}

int main() {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> coordinate(0, 10);
  std::vector<float> points(DIMENSIONS * POINTS), queries(DIMENSIONS * QUERIES);
  for (float& value : points) value = coordinate(random);
  for (float& value : queries) value = coordinate(random);
  std::vector<float> cpu_nearest(NEAREST * QUERIES), gpu_nearest(NEAREST * QUERIES);
  std::vector<int> rows(NEAREST * QUERIES);

  const double cpu = mean_seconds(2, [&] { on_cpu(points.data(), queries.data(), cpu_nearest.data()); });
  const auto call = [&] { on_gpu(points.data(), queries.data(), gpu_nearest.data(), rows.data()); };
  // The source's program has used the GPU before it times this.
  call();
  const double gpu = mean_seconds(100, call);
  for (int i = 0; i < NEAREST * QUERIES; ++i) {
    require(i % QUERIES >= kCpuQueries || std::abs(cpu_nearest[i] - gpu_nearest[i]) < 0.01f,
            "the CPU's and the GPU's answers differ");
  }
  report(cpu * QUERIES / kCpuQueries, gpu);
}
