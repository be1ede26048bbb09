#include "common/data/loans.hpp"

#include <map>
#include <mutex>

namespace fairspeed {
namespace {

struct Loans {
  std::mutex mutex;
  std::map<void*, std::weak_ptr<void>> by_handle;
};

Loans& loans() {
  static Loans all;
  return all;
}

}  // namespace

void lend(const Allocation& allocation) {
  const std::scoped_lock lock(loans().mutex);
  std::erase_if(loans().by_handle, [](const auto& loan) { return loan.second.expired(); });
  loans().by_handle[allocation.get()] = allocation;
}

Allocation borrow(const View& view) {
  const std::scoped_lock lock(loans().mutex);
  return loans().by_handle.at(view.handle).lock();
}

}  // namespace fairspeed
