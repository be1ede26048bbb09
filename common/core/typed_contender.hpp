// The typed form of a contender. Without set-up it is a function:
//
//   void run(const W& problem, const W::Buffers& buffers, Context& context);
//   FAIRSPEED_CONTENDER(W, "cpu/tuned", Tier::tuned, run);
//
// With set-up (plans, scratch memory, a private layout of constant data) it is a class:
//
//   struct Tuned {
//     Tuned(const W& problem, const W::Buffers& constants, Context& context);  // only constants have memory
//     void run(const W& problem, const W::Buffers& buffers, Context& context);
//     void wake();                                        // only with its own thread pool; see Instance
//   };
//   FAIRSPEED_CONTENDER(W, "cpu/tuned", Tier::tuned, with_setup<Tuned>);
//
// Where a parameter chooses the element type, a class template is instantiated for those that it takes, and
// is skipped for the rest:
//
//   FAIRSPEED_CONTENDER(W, "cpu/tuned", Tier::tuned, for_types<Tuned, Types<float, double>>);
//
// A contender that names no types takes them all, unless the workload lists fewer as `PlainElements`: those
// that its `Buffers` are declared in. The workload's `skip_unless_plain()`, if it has one, may spare such a
// contender other cases too.
//
// `Traits` may follow as a last argument.
#pragma once

#include <memory>
#include <string>
#include <type_traits>

#include "common/core/contender.hpp"
#include "common/core/typed_workload.hpp"

namespace fairspeed {

/// See the fields of the same names in `Contender`.
struct Traits {
  std::string arithmetic;
  bool single_threaded = false;
  std::vector<DType> types;
};

template <class State>
inline constexpr std::type_identity<State> with_setup{};

template <template <class> class State, class List>
struct ForTypes {
  using Taken = List;
};

template <template <class> class State, class List>
inline constexpr ForTypes<State, List> for_types{};

template <class W, class State>
class TypedInstance final : public Instance {
 public:
  template <class... Args>
  explicit TypedInstance(const W& problem, Args&&... args)
      : problem_(problem), state_(std::forward<Args>(args)...) {}

  void run(Views views, Context& context) override {
    state_.run(problem_, bind_buffers(problem_, views), context);
  }
  bool has_own_threads() const override { return kWakes; }
  void wake() override {
    if constexpr (kWakes) state_.wake();
  }

 private:
  static constexpr bool kWakes = requires(State& state) { state.wake(); };
  const W& problem_;  // The harness keeps a case alive for as long as its instances.
  State state_;
};

template <class W>
struct PlainFunction {
  using Run = void (*)(const W&, const typename W::Buffers&, Context&);
  explicit PlainFunction(Run function) : run(function) {}
  Run run;
};

template <class W>
std::unique_ptr<Instance> make_instance(typename PlainFunction<W>::Run run, const W& problem, Views,
                                        Context&) {
  return std::make_unique<TypedInstance<W, PlainFunction<W>>>(problem, run);
}

template <class W, class State>
  requires requires(const W& problem, const typename W::Buffers& buffers, Context& context) {
    State(problem, buffers, context).run(problem, buffers, context);
  }
std::unique_ptr<Instance> make_instance(std::type_identity<State>, const W& problem, Views views,
                                        Context& context) {
  return std::make_unique<TypedInstance<W, State>>(problem, problem, bind_buffers(problem, views), context);
}

template <class W, template <class> class State, class List>
std::unique_ptr<Instance> make_instance(ForTypes<State, List>, const W& problem, Views views,
                                        Context& context) {
  return List::with(problem.element(), [&]<class T>(T) {
    return make_instance<W>(std::type_identity<State<T>>(), problem, views, context);
  });
}

template <class Code, class W>
concept ContenderOf = requires(Code code, const W& problem, Context& context) {
  make_instance<W>(code, problem, Views(), context);
};

template <class W, class Code>
Contender make_contender(std::string name, Tier tier, Code code, Traits traits = {}) {
  static_assert(ContenderOf<Code, W>,
                "a contender is void(const W&, const W::Buffers&, Context&), or with_setup<Class> where the "
                "constructor and run() both take those");
  if constexpr (requires { typename Code::Taken; }) traits.types = Code::Taken::all();
  const bool plain = traits.types.empty();
  if constexpr (requires { typename W::PlainElements; }) {
    if (plain) traits.types = W::PlainElements::all();
  }
  const auto set_up = [code, plain](const Case& of, Views views,
                                    Context& context) -> std::unique_ptr<Instance> {
    const auto* problem = static_cast<const W*>(of.typed(typeid(W)));
    if (problem == nullptr) throw std::logic_error("written for another workload of the same name");
    if (plain) {
      if constexpr (requires { problem->skip_unless_plain(); }) problem->skip_unless_plain();
    }
#ifndef __OPTIMIZE__
    context.warn("debug-build", "it was compiled without optimisation");
#endif
    if constexpr (ContenderOf<Code, W>) return make_instance<W>(code, *problem, views, context);
    return nullptr;
  };
  return {.workload = std::string(W::about.name),
          .name = std::move(name),
          .tier = tier,
          .arithmetic = std::move(traits.arithmetic),
          .single_threaded = traits.single_threaded,
          .types = std::move(traits.types),
          .set_up = set_up};
}

/// `(code) * CodeCheck()` is a product, which gives the code back, unless the code is a bare class. Then it
/// is a cast, which fails with advice in place of a syntax error.
struct CodeCheck {
  CodeCheck operator*() const { return {}; }
  template <class Code>
  friend Code operator*(Code code, CodeCheck) {
    return code;
  }
  template <class Class>
  operator Class() const {
    static_assert(!std::is_same_v<Class, Class>, "register a class as with_setup<Class>");
  }
};

}  // namespace fairspeed

#define FAIRSPEED_CODE(code) (code) * ::fairspeed::CodeCheck()
#define FAIRSPEED_CODE_AND_MORE(...) __VA_ARGS__

#define FAIRSPEED_CONTENDER(W, name, tier, code, ...) \
  FAIRSPEED_REGISTER(::fairspeed::make_contender<W>(  \
      name, tier, FAIRSPEED_CODE##__VA_OPT__(_AND_MORE)(code __VA_OPT__(, ) __VA_ARGS__)))
