// A user's plugin that brings the library which FAIRSPEED_TEST_PRELOAD names.
#include "common/core/shared_library.hpp"
#include "tests/plugins/probe.hpp"

namespace fairspeed::test {
namespace {

Contender with_library() {
  const SharedLibrary brought("FAIRSPEED_TEST_PRELOAD", {"no library"}, "name one");
  return make_contender<Probe>("cpu/preload", Tier::library, solve);
}

FAIRSPEED_REGISTER(with_library());

}  // namespace
}  // namespace fairspeed::test
