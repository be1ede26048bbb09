#include "common/transfer/mode.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/error.hpp"
#include "common/transfer/copied.hpp"
#include "common/transfer/overlapped.hpp"
#include "common/transfer/resident.hpp"

namespace fairspeed {
namespace {

template <class Kind>
std::unique_ptr<Mode> make_kind(const Route& route, BufferSet host) {
  return std::make_unique<Kind>(route, std::move(host));
}

}  // namespace

const std::vector<ModeKind>& mode_kinds() {
  static const std::vector<ModeKind> kinds{{kResident, false, make_kind<Resident>},
                                           {kPinned, true, make_kind<Pinned>},
                                           {kPageable, false, make_kind<Pageable>},
                                           {kStaged, false, make_kind<Staged>},
                                           {kOverlapped, true, make_kind<Overlapped>}};
  return kinds;
}

const ModeKind& mode_kind(std::string_view name) {
  std::vector<std::string_view> names;
  for (const ModeKind& kind : mode_kinds()) {
    if (kind.name == name) return kind;
    names.push_back(kind.name);
  }
  throw InputError(fmt::format("--transfer: '{}' is not one of: {}", name, fmt::join(names, ", ")));
}

std::unique_ptr<Mode> make_mode(std::string_view name, const Route& route) {
  if (route.on_host()) return std::make_unique<OnHost>(route);
  const ModeKind& kind = mode_kind(name);
  const BufferSet& host = kind.pinned ? route.workspace.pinned(route.device) : route.workspace.ordinary();
  return kind.make(route, narrowed(host, route.specs));
}

}  // namespace fairspeed
