// oneDNN's matmul, which is what PyTorch calls for narrow types. It is loaded at run time, so the part of its
// C interface (version 3) that is needed is declared here.
#include <fmt/format.h>

#include <array>
#include <memory>

#include "common/core/typed_contender.hpp"
#include "cpu/runtime/clean_start.hpp"
#include "workloads/gemm/gemm.hpp"

namespace fairspeed::gemm {
namespace {

constexpr int kUnimplemented = 3;
constexpr int kCpuEngine = 1;
constexpr unsigned kInOrder = 1;
constexpr int kRowMajor3d = 4;
/// The numbers of A, B and C among a primitive's arguments.
constexpr std::array kArgumentNumbers{1, 33, 17};
/// Far longer than any pause between waking its threads and the call.
constexpr int kSpinMilliseconds = 20;

struct Version {
  int major;
  int minor;
  int patch;
};

struct Argument {
  int number;
  void* memory;
};

int type_number(DType dtype) {
  const std::map<DType, int> numbers{
      {DType::f16, 1}, {DType::bf16, 2}, {DType::f32, 3}, {DType::i32, 4}, {DType::i8, 5}};
  return numbers.at(dtype);
}

/// The OpenMP runtime that the library brings. A build on oneTBB has none, and runs in the caller's arena.
struct Pool {
  explicit Pool(const SharedLibrary& library)
      : set_threads(library.find<void(int)>("omp_set_num_threads")),
        parallel(library.find<void(void (*)(void*), void*, unsigned, unsigned)>("GOMP_parallel")) {}

  void use(int threads) const {
    if (set_threads != nullptr) set_threads(threads);
  }
  void wake(int threads) const {
    if (parallel == nullptr) return parallel_for(threads, [](Index /*thread*/) {});
    parallel([](void* /*data*/) {}, nullptr, threads, 0);
  }

  void (*set_threads)(int);
  void (*parallel)(void (*)(void*), void*, unsigned, unsigned);
};

struct Started {
  SharedLibrary library;
  std::optional<Warning> held_back;
};

Started start() {
  const UnboundThread unbound;
  const cpu::LoadedEarlier earlier;
  std::optional<CleanEnvironment> clean(std::in_place);
  const SharedLibrary library("FAIRSPEED_ONEDNN", {"libdnnl.so.3"}, "install conda-forge's onednn");
  // It reads its limit on instructions, and its runtime the rest, in their first calls.
  library.get<int()>("dnnl_get_effective_cpu_isa")();
  Pool(library).wake(2);
  clean.reset();
  // LLVM's runtime would spin for 200 ms after each call, which every other contender has to wait out.
  auto* const set_spin = library.find<void(int)>("kmp_set_blocktime");
  if (set_spin != nullptr && !earlier.holds(reinterpret_cast<const void*>(set_spin)))
    set_spin(kSpinMilliseconds);
  return {library, cpu::shared_openmp_warning("oneDNN", library, earlier)};
}

const Started& started() {
  static const Started once = start();
  return once;
}

class OneDnn {
 public:
  OneDnn(const Gemm& problem, const Gemm::Buffers& /*constants*/, Context& context)
      : threads_(context.threads()) {
    const Version& version = *library_.get<const Version*()>("dnnl_version")();
    if (version.major != 3) throw Skipped(fmt::format("oneDNN 3 is needed, not {}", version.major));
    context.uses_library("onednn", fmt::format("{}.{}.{}", version.major, version.minor, version.patch));
    if (const auto& held = started().held_back) context.warn(held->code, held->message);
    const UnboundThread unbound;  // Its new threads inherit this one's CPUs.
    wake();
    engine_ = create("engine", "create", kCpuEngine, std::size_t{0});
    stream_ = create("stream", "create", engine_.get(), kInOrder);
    const std::array shapes{describe(problem.batch, problem.m, problem.k, problem.element()),
                            describe(problem.batch, problem.k, problem.n, problem.element()),
                            describe(problem.batch, problem.m, problem.n, problem.sum_element())};
    void* const none = nullptr;
    const Handle plan = own("primitive_desc", "dnnl_matmul_primitive_desc_create", engine_.get(),
                            shapes[0].get(), shapes[1].get(), none, shapes[2].get(), none);
    matmul_ = create("primitive", "create", plan.get());
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      matrices_[i] = create("memory", "create", shapes[i].get(), engine_.get(), none);
      arguments_[i] = {kArgumentNumbers[i], matrices_[i].get()};
    }
    if (problem.element() == DType::i8 && problem.k % 4 != 0) skip_if_wrong(problem, context);
  }

  void wake() const {
    pool_.use(threads_);
    pool_.wake(threads_);
  }

  void run(const Gemm& /*problem*/, const Gemm::Buffers& buffers, Context& /*context*/) const {
    const std::array<const void*, 3> data{buffers.a.data(), buffers.b.data(), buffers.c.data()};
    for (std::size_t i = 0; i < data.size(); ++i)
      check(point_at_(matrices_[i].get(), data[i]), "set_data_handle");
    pool_.use(threads_);
    check(execute_(matmul_.get(), stream_.get(), arguments_.size(), arguments_.data()), "execute");
    check(wait_(stream_.get()), "wait");
  }

 private:
  using Handle = std::shared_ptr<void>;

  static void check(int status, const std::string& what) {
    if (status == kUnimplemented) throw Skipped("oneDNN has no such product for this CPU");
    if (status != 0) throw std::runtime_error(fmt::format("oneDNN's {} failed with status {}", what, status));
  }

  /// On AMX, versions 3.12 and 3.13 get some such products wrong. This tries one on data of its own.
  void skip_if_wrong(Gemm trial, Context& context) const {
    trial.files.clear();
    std::vector<Allocation> memory;
    std::vector<View> views;
    for (const BufferSpec& spec : TypedCase(trial).buffers()) {
      memory.push_back(context.device().allocate(spec.bytes()));
      views.push_back({.handle = memory.back().get(), .dtype = spec.dtype, .shape = spec.shape});
    }
    const Gemm::Buffers buffers = bind_buffers(trial, views);
    trial.generate(buffers, Random(0));
    run(trial, buffers, context);
    if (!trial.verify(buffers, buffers).passed()) {
      throw Skipped(
          "this version of oneDNN gives wrong answers for this shape; a multiple of 4 for k avoids that");
    }
  }

  template <class... Arguments>
  Handle own(const std::string& kind, const std::string& maker, Arguments... arguments) const {
    void* made = nullptr;
    check(library_.get<int(void**, Arguments...)>(maker.c_str())(&made, arguments...), maker);
    return {made, library_.get<int(void*)>(fmt::format("dnnl_{}_destroy", kind).c_str())};
  }

  template <class... Arguments>
  Handle create(const std::string& kind, const std::string& verb, Arguments... arguments) const {
    return own(kind, fmt::format("dnnl_{}_{}", kind, verb), arguments...);
  }

  Handle describe(Index batch, Index rows, Index columns, DType dtype) const {
    const std::array<Index, 12> extents{batch, rows, columns};
    return create("memory_desc", "create_with_tag", 3, extents.data(), type_number(dtype), kRowMajor3d);
  }

  const SharedLibrary& library_ = started().library;
  Pool pool_{library_};
  int threads_;
  int (*point_at_)(void*, const void*) = library_.get<int(void*, const void*)>("dnnl_memory_set_data_handle");
  int (*execute_)(void*, void*, int, const Argument*) =
      library_.get<int(void*, void*, int, const Argument*)>("dnnl_primitive_execute");
  int (*wait_)(void*) = library_.get<int(void*)>("dnnl_stream_wait");
  Handle engine_;
  Handle stream_;
  Handle matmul_;
  std::array<Handle, 3> matrices_;
  std::array<Argument, 3> arguments_{};
};

FAIRSPEED_CONTENDER(Gemm, "cpu/onednn", Tier::library, with_setup<OneDnn>,
                    {.types = {DType::f32, DType::bf16, DType::f16, DType::i8}});

}  // namespace
}  // namespace fairspeed::gemm
