#pragma once

#include "common/core/contender.hpp"
#include "workloads/spmv/spmv.hpp"

namespace fairspeed::spmv {

/// `OnCsr<Kernel>::Of` makes a contender of a class template with `Kernel<T>(const Csr<T>&, Context&)`
/// and `run(x, y, Context&)`.
template <template <class> class Kernel>
struct OnCsr {
  template <class T>
  class Of {
   public:
    Of(const Spmv& problem, const Spmv::Buffers& constants, Context& context)
        : kernel_(problem.csr<T>(constants), context) {}

    void run(const Spmv& /*problem*/, const Spmv::Buffers& buffers, Context& context) {
      kernel_.run(buffers.x.as<T>().data(), buffers.y.as<T>().data(), context);
    }

   private:
    Kernel<T> kernel_;
  };
};

}  // namespace fairspeed::spmv
