// The typed form of a workload: a copyable struct with these members.
//
//   static constexpr About about{...};
//   static Presets presets();
//   void parameters(Parameters&);                       declares the members that users can set
//   struct Buffers { ... };                             of Constant, Input, Output and InOut arrays
//   Buffers buffers(Layout&) const;
//   void generate(const Buffers&, const Random&) const; fills all but the outputs, through writable()
//   Work work() const;                                  or work(const Buffers&), where it depends on the data
//   Check verify(const Buffers& before, const Buffers& after) const;
//
// and, where they apply:
//
//   void load(const CaseRequest&);                      sets members from the files that `generate` reads
//   void complete();                                    derives defaults, and refuses invalid combinations
//   std::string arithmetic() const;                     where a parameter chooses it
//   using Elements = Types<float, double>;              the element types, with `DType element() const`
//   void vary(const Buffers&, const Random&) const;     refills the inputs alone, where there are constants
//   void save(const Buffers&, const path&) const;       adds files, such as a picture, to those of --save
//   static constexpr auto sliced_by = &W::member;       the count of items that cost alike; see Case::slice
//   static constexpr auto split_by = &W::member;        the count of independent items; see Case::split
//
// Where the case decides which member counts, the last two may name a function `Index& member()` instead.
// `verify` may take a third argument, `std::string_view arithmetic = {}`; see Case::verify_in.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "common/core/array.hpp"
#include "common/core/error.hpp"
#include "common/core/parameters.hpp"
#include "common/core/registrar.hpp"
#include "common/core/workload.hpp"

namespace fairspeed {

struct About {
  std::string_view name;
  std::string_view summary;
  std::string_view unit = "items/s";
  RateOf rate_of = RateOf::items;
  std::string_view arithmetic = "f32";
  std::string_view input_help;
  bool core = false;  ///< `fairspeed run core` runs it.
};

template <class W>
typename W::Buffers bind_buffers(const W& problem, Views views) {
  Layout layout(views);
  return problem.buffers(layout);
}

template <class W>
class TypedCase final : public Case {
 public:
  explicit TypedCase(W problem) : problem_(std::move(problem)) {}

  Params params() const override {
    W copy = problem_;
    Parameters parameters;
    copy.parameters(parameters);
    return parameters.values();
  }

  std::vector<BufferSpec> buffers() const override {
    std::vector<BufferSpec> specs;
    Layout layout(specs);
    problem_.buffers(layout);
    return specs;
  }

  std::string arithmetic() const override {
    if constexpr (requires { problem_.arithmetic(); }) {
      return problem_.arithmetic();
    } else {
      return std::string(W::about.arithmetic);
    }
  }

  std::optional<DType> element() const override {
    if constexpr (requires { typename W::Elements; }) {
      return problem_.element();
    } else {
      return std::nullopt;
    }
  }

  void generate(Views views, const Random& random) const override {
    problem_.generate(bind_buffers(problem_, views), random);
  }

  bool vary([[maybe_unused]] Views views, [[maybe_unused]] const Random& random) const override {
    constexpr bool kVaries = requires { &W::vary; };
    if constexpr (kVaries) problem_.vary(bind_buffers(problem_, views), random);
    return kVaries;
  }

  Work work(Views views) const override {
    if constexpr (requires { problem_.work(); }) {
      return problem_.work();
    } else {
      return problem_.work(bind_buffers(problem_, views));
    }
  }

  Check verify(Views before, Views after) const override {
    return problem_.verify(bind_buffers(problem_, before), bind_buffers(problem_, after));
  }

  Check verify_in([[maybe_unused]] std::string_view arithmetic, Views before, Views after) const override {
    if constexpr (requires(const typename W::Buffers& b) { problem_.verify(b, b, arithmetic); }) {
      return problem_.verify(bind_buffers(problem_, before), bind_buffers(problem_, after), arithmetic);
    } else {
      return verify(before, after);
    }
  }

  void save([[maybe_unused]] Views after,
            [[maybe_unused]] const std::filesystem::path& folder) const override {
    if constexpr (requires { &W::save; }) problem_.save(bind_buffers(problem_, after), folder);
  }

  Index slice_items() const override {
    if constexpr (requires { W::sliced_by; }) {
      W copy = problem_;
      return std::invoke(W::sliced_by, copy);
    } else {
      return 0;
    }
  }

  std::shared_ptr<const Case> slice([[maybe_unused]] Index items) const override {
    W smaller = problem_;
    if constexpr (requires { W::sliced_by; }) std::invoke(W::sliced_by, smaller) = items;
    return std::make_shared<TypedCase>(std::move(smaller));
  }

  Index split_items() const override {
    if constexpr (requires { W::split_by; }) {
      W copy = problem_;
      return std::invoke(W::split_by, copy);
    } else {
      return 0;
    }
  }

  std::shared_ptr<const Case> split([[maybe_unused]] Index items) const override {
    W smaller = problem_;
    if constexpr (requires { W::split_by; }) std::invoke(W::split_by, smaller) = items;
    return std::make_shared<TypedCase>(std::move(smaller));
  }

  const void* typed(const std::type_info& type) const override {
    return type == typeid(W) ? &problem_ : nullptr;
  }

 private:
  W problem_;
};

template <class W>
std::shared_ptr<const Case> make_typed_case(const CaseRequest& request) {
  W problem;
  Parameters parameters;
  problem.parameters(parameters);
  parameters.assign(request.preset);
  parameters.assign(request.settings);
  if (!request.files.empty()) {
    if constexpr (requires { problem.load(request); }) {
      problem.load(request);
      parameters.check_loaded(request.settings);
    } else {
      throw InputError(std::string(W::about.name) + " takes no --input");
    }
  }
  if constexpr (requires { problem.complete(); }) problem.complete();
  return std::make_shared<TypedCase<W>>(std::move(problem));
}

template <class W>
Workload make_workload() {
  W problem;
  Parameters parameters;
  problem.parameters(parameters);
  return {.name = std::string(W::about.name),
          .summary = std::string(W::about.summary),
          .unit = std::string(W::about.unit),
          .rate_of = W::about.rate_of,
          .input_help = std::string(W::about.input_help),
          .core = W::about.core,
          .params = parameters.specs(),
          .presets = W::presets(),
          .make_case = make_typed_case<W>};
}

}  // namespace fairspeed

/// Registers a typed workload. Use it in one source file.
#define FAIRSPEED_WORKLOAD(W) FAIRSPEED_REGISTER(::fairspeed::make_workload<W>())
