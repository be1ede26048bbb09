#include "common/core/registry.hpp"

#include <gtest/gtest.h>

#include "common/core/error.hpp"

namespace fairspeed {
namespace {

TEST(Registry, ADuplicateNameIsAnError) {
  Registry registry;
  registry.add(Workload{.name = "w"});
  registry.add(Contender{.workload = "w", .name = "cpu/a"});
  registry.add(Contender{.workload = "other", .name = "cpu/a"});
  EXPECT_THROW(registry.add(Workload{.name = "w"}), InputError);
  EXPECT_THROW(registry.add(Contender{.workload = "w", .name = "cpu/a"}), InputError);
}

TEST(Registry, AUsersWorkloadHidesTheBuiltInOneOfItsName) {
  Registry registry = Registry::with_builtins();
  const std::string name = registry.workloads().front()->name;
  const std::size_t count = registry.workloads().size();
  EXPECT_THROW(registry.add(Contender{.workload = name, .name = "cpu/tuned"}), InputError);

  registry.add(Workload{.name = name, .summary = "mine"});
  registry.add(Contender{.workload = name, .name = "cpu/tuned"});
  EXPECT_EQ(registry.workload(name).summary, "mine");
  EXPECT_EQ(registry.workloads().size(), count);
  EXPECT_EQ(registry.contenders(name).size(), 1);
  EXPECT_THROW(registry.add(Workload{.name = name}), InputError);
}

TEST(Registry, AMalformedNameIsAnError) {
  Registry registry;
  EXPECT_THROW(registry.add(Workload{.name = "../w"}), InputError);
  for (const char* name : {"tuned", "cpu/", "/tuned"}) {
    EXPECT_THROW(registry.add(Contender{.workload = "w", .name = name}), InputError) << name;
  }
}

TEST(Registry, ContendersComeInTheLaddersOrder) {
  Registry registry;
  registry.add(Contender{.workload = "w", .name = "accel/a", .tier = Tier::naive});
  registry.add(Contender{.workload = "w", .name = "cpu/a", .tier = Tier::library});
  registry.add(Contender{.workload = "w", .name = "cpu/b", .tier = Tier::naive});
  std::string names;
  for (const Contender* contender : registry.contenders("w")) names += contender->name + " ";
  EXPECT_EQ(names, "cpu/b cpu/a accel/a ");
}

}  // namespace
}  // namespace fairspeed
