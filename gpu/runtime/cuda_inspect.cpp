// A call is captured into a graph instead of being run, which shows a library's kernels as well as ours. The
// driver is asked about them, since each library has a runtime of its own.
#include "gpu/runtime/cuda_inspect.hpp"

#include <cuda.h>
#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <regex>

#include "common/core/shared_library.hpp"
#include "gpu/runtime/cuda.hpp"

namespace fairspeed::cuda {
namespace {

using Graph = std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)>;

template <class Signature, class... Args>
void call_driver(const char* name, Args... args) {
  static const SharedLibrary driver("FAIRSPEED_CUDA_DRIVER", {"libcuda.so.1"},
                                    "it comes with the NVIDIA driver");
  if (driver.get<Signature>(name)(args...) != CUDA_SUCCESS) throw std::runtime_error(name);
}

/// Without namespaces and arguments.
std::string short_name(const char* symbol) {
  const std::unique_ptr<char, decltype(&std::free)> whole(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  const std::string name = whole ? whole.get() : symbol;
  std::smatch word;
  return std::regex_search(name, word, std::regex(R"((\w+)[<(])")) ? word.str(1) : name;
}

KernelInfo describe(cudaGraphNode_t node) {
  CUDA_KERNEL_NODE_PARAMS launch{};
  call_driver<decltype(cuGraphKernelNodeGetParams)>("cuGraphKernelNodeGetParams_v2", node, &launch);
  if (launch.func == nullptr)
    call_driver<decltype(cuKernelGetFunction)>("cuKernelGetFunction", &launch.func, launch.kern);
  const auto property = [&](CUfunction_attribute which) {
    int value = 0;
    call_driver<decltype(cuFuncGetAttribute)>("cuFuncGetAttribute", &value, which, launch.func);
    return value;
  };
  const char* symbol = nullptr;
  // The driver may have this although the toolkit, before 12.3, does not declare it.
  call_driver<CUresult(const char**, CUfunction)>("cuFuncGetName", &symbol, launch.func);
  const auto threads = static_cast<int>(launch.blockDimX * launch.blockDimY * launch.blockDimZ);
  int blocks = 0;
  call_driver<decltype(cuOccupancyMaxActiveBlocksPerMultiprocessor)>(
      "cuOccupancyMaxActiveBlocksPerMultiprocessor", &blocks, launch.func, threads, launch.sharedMemBytes);
  return {.name = short_name(symbol),
          .block_threads = threads,
          .registers = property(CU_FUNC_ATTRIBUTE_NUM_REGS),
          .shared_bytes = Index{property(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)} + launch.sharedMemBytes,
          .local_bytes = property(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
          .occupancy = static_cast<double>(blocks * round_up(threads, attribute(cudaDevAttrWarpSize))) /
                       attribute(cudaDevAttrMaxThreadsPerMultiProcessor)};
}

Graph capture(cudaStream_t stream, FunctionRef<void()> work) {
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "cudaStreamBeginCapture");
  cudaGraph_t graph = nullptr;
  try {
    work();
  } catch (...) {
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    throw;
  }
  check(cudaStreamEndCapture(stream, &graph), "cudaStreamEndCapture");
  return {graph, cudaGraphDestroy};
}

std::vector<KernelInfo> kernels_in(const Graph& graph) {
  std::size_t count = 0;
  check(cudaGraphGetNodes(graph.get(), nullptr, &count), "cudaGraphGetNodes");
  std::vector<cudaGraphNode_t> nodes(count);
  if (count > 0) check(cudaGraphGetNodes(graph.get(), nodes.data(), &count), "cudaGraphGetNodes");
  std::vector<KernelInfo> kernels;
  for (cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
    check(cudaGraphNodeGetType(node, &type), "cudaGraphNodeGetType");
    if (type != cudaGraphNodeTypeKernel) continue;
    const KernelInfo kernel = describe(node);
    const auto same = std::ranges::find_if(kernels, [&](KernelInfo known) {
      known.launches = 0;
      return known == kernel;
    });
    ++(same == kernels.end() ? kernels.emplace_back(kernel) : *same).launches;
  }
  return kernels;
}

}  // namespace

std::vector<KernelInfo> kernels_of(cudaStream_t stream, FunctionRef<void()> work) {
  try {
    return kernels_in(capture(stream, work));
  } catch (const std::exception&) {
    cudaGetLastError();
    return {};
  }
}

}  // namespace fairspeed::cuda
