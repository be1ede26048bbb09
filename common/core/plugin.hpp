// How a shared library announces what it holds. The built-in modules and users' plugins do it alike.
#pragma once

namespace fairspeed {

class Registry;

/// Raised whenever a change to common/core makes libraries that were built before it unsafe to load.
inline constexpr int kInterfaceVersion = 5;

/// The type of `fairspeed_plugin`, the one C entry point. It returns the version that the library was built
/// for, and touches the registry only if that is the caller's version.
using PluginEntry = int (*)(int version, Registry* registry);

}  // namespace fairspeed
