// Placement and description, on machines that hwloc makes up.
#include <gmock/gmock.h>

#include <cstdlib>

#include "common/core/error.hpp"
#include "cpu/runtime/description.hpp"
#include "cpu/runtime/placement.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fairspeed::cpu {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

CpuSet cpus(const char* list) { return CpuSet::parse(list).value(); }

// Two sockets of two cores, numbered as Linux does: CPUs n and n + 4 share a core.
constexpr const char* kTwoSockets =
    "package:2 [numa] l3:1(size=8388608) l2:2(size=1048576) l1d:1(size=32768) l1i:1(size=65536) core:1 "
    "pu:2(indexes=0,4,1,5,2,6,3,7)";
constexpr const char* kFirstSocket = "0-1,4-5";
constexpr const char* kSecondSocket = "2-3,6-7";

class MadeUpHost : public testing::Test {
 protected:
  MadeUpHost() {
    set_flags("fpu avx2");
    root.write("proc/meminfo", "MemTotal:   4096 kB\nMemAvailable:   1024 kB\n");
    if (const char* list = std::getenv(kVisible)) visible_before = list;
    unsetenv(kVisible);
  }
  ~MadeUpHost() override {
    visible_before ? setenv(kVisible, visible_before->c_str(), 1) : unsetenv(kVisible);
  }

  void set_flags(const std::string& flags) {
    root.write("proc/cpuinfo", "model\t\t: 85\nmodel name\t: Test CPU @ 2GHz\nflags\t\t: " + flags + "\n");
  }
  void add_card(const std::string& bus, const std::string& minor, const std::string& uuid, const char* near) {
    root.write("proc/driver/nvidia/gpus/" + bus + "/information",
               "Model: \t\t Test GPU\nGPU UUID: \t " + uuid + "\nDevice Minor: \t " + minor + "\n");
    root.write("sys/bus/pci/devices/" + bus + "/local_cpulist", near);
    root.write("dev/nvidia" + minor, "");
  }
  /// The first card by bus is on the second socket.
  void add_two_cards() {
    add_card("0000:17:00.0", "1", "GPU-aaaa-1111", kSecondSocket);
    add_card("0000:b1:00.0", "0", "GPU-bbbb-2222", kFirstSocket);
  }
  std::string choose(const char* choice, const char* allowed = "0-7", int gpu = 0) {
    return choose_cpus(topology, root.path(), {.cpus = choice, .gpu = gpu}, cpus(allowed)).text();
  }
  CpuInfo describe(const char* chosen) { return describe_cpus(topology, root.path(), cpus(chosen)); }

  static constexpr const char* kVisible = "CUDA_VISIBLE_DEVICES";
  std::optional<std::string> visible_before;
  test::TemporaryDirectory root;
  Topology topology = Topology::synthetic(kTwoSockets);
};

TEST(CpuList, ReadsAndWritesRanges) {
  EXPECT_THAT(cpus("16, 0-2,1").members(), ElementsAre(0, 1, 2, 16));
  EXPECT_EQ(cpus("0,1,2,4,6,7").text(), "0-2,4,6-7");
}

TEST(CpuList, RefusesMalformedText) {
  for (const char* text :
       {"", "a", "1,", "-1", "1-", "3-1", "1-2-3", "1.5", "0-99999999999", "0-2000000000"}) {
    EXPECT_FALSE(CpuSet::parse(text)) << text;
  }
}

TEST_F(MadeUpHost, ChoosesWithinTheMask) {
  EXPECT_EQ(choose("socket"), kFirstSocket);
  EXPECT_EQ(choose("socket", "1-3"), "2-3");
  EXPECT_EQ(choose("all", "1-3"), "1-3");
  EXPECT_EQ(choose("0-2,7", "1-6"), "1-2");
}

TEST_F(MadeUpHost, SaysWhyAChoiceIsRefused) {
  EXPECT_THAT([&] { choose("sockets"); }, ThrowsMessage<InputError>(HasSubstr("expected socket, all")));
  EXPECT_THAT([&] { choose("6-8", "0-3"); }, ThrowsMessage<InputError>(HasSubstr("has only CPUs 0-7")));
  EXPECT_THAT([&] { choose("6", "0-3"); }, ThrowsMessage<InputError>(HasSubstr("may use only CPUs 0-3")));
}

TEST_F(MadeUpHost, UsesEverySocketThatAHypervisorMadeUp) {
  set_flags("fpu hypervisor");
  for (const char* shape : {"package:8 core:1 pu:1", "package:4 core:1 pu:2", "numa:2 package:4 core:1 pu:1",
                            "package:4 core:2 pu:1"}) {
    topology = Topology::synthetic(shape);
    EXPECT_EQ(choose("socket"), "0-7") << shape;
    EXPECT_EQ(choose("socket", "2-6"), "2-6") << shape;
  }
  EXPECT_EQ(describe("0-7").cores_usable, 8);
}

TEST_F(MadeUpHost, KeepsToOneSocketWhereTheyAreReal) {
  topology = Topology::synthetic("package:2 core:4 pu:1");
  EXPECT_EQ(choose("socket"), "0-3");
  set_flags("fpu hypervisor");
  topology = Topology::synthetic(kTwoSockets);
  EXPECT_EQ(choose("socket"), kFirstSocket);
}

TEST_F(MadeUpHost, TakesTheSocketNearestTheChosenCard) {
  add_two_cards();
  EXPECT_EQ(choose("socket"), kSecondSocket);
  EXPECT_EQ(choose("socket", "0-7", 1), kFirstSocket);
  EXPECT_EQ(choose("socket", "0-7", 2), kFirstSocket);
  EXPECT_EQ(choose("all"), "0-7");
}

TEST_F(MadeUpHost, TakesTheWholeSocketAroundACardsMemoryNode) {
  topology = Topology::synthetic("package:2 numa:2 core:2 pu:1");
  add_card("0000:17:00.0", "0", "GPU-aaaa-1111", "6-7");
  EXPECT_EQ(choose("socket"), "4-7");
}

TEST_F(MadeUpHost, NumbersCardsAsCudaDoes) {
  add_two_cards();
  for (const char* list : {"1,0", "GPU-bbbb,GPU-aaaa-1111"}) {
    setenv(kVisible, list, 1);
    EXPECT_EQ(choose("socket"), kFirstSocket) << list;
    EXPECT_EQ(choose("socket", "0-7", 1), kSecondSocket) << list;
  }
  for (const char* list : {"", "-1", "7,0", "MIG-cccc"}) {
    setenv(kVisible, list, 1);
    EXPECT_EQ(choose("socket"), kFirstSocket) << list;
  }
}

TEST_F(MadeUpHost, PassesOverACardThatIsWithheld) {
  add_card("0000:01:00.0", "5", "GPU-0000-0000", kFirstSocket);
  add_two_cards();
  std::filesystem::remove(root / "dev/nvidia5");
  EXPECT_EQ(choose("socket"), kSecondSocket);
}

TEST_F(MadeUpHost, FindsAnotherVendorsCard) {
  root.write("dev/dri/card0", "");
  root.write("dev/dri/renderD128", "");
  root.write("sys/class/drm/renderD128/device/local_cpulist", kSecondSocket);
  EXPECT_EQ(choose("socket"), kSecondSocket);
}

TEST_F(MadeUpHost, LeavesTheNearSocketIfTheMaskHoldsLittleOfIt) {
  add_two_cards();
  EXPECT_EQ(choose("socket", "0-6"), "2-3,6");
  EXPECT_EQ(choose("socket", "0-2,4-5"), kFirstSocket);
}

TEST_F(MadeUpHost, DescribesPartOfOneSocket) {
  const CpuInfo info = describe("0-1,4");
  EXPECT_EQ(info.model, "Test CPU @ 2GHz");
  EXPECT_EQ(info.sockets, 2);
  EXPECT_EQ(info.sockets_used, 1);
  EXPECT_EQ(info.cores_online, 8);
  EXPECT_EQ(info.cores_in_socket, 4);
  EXPECT_EQ(info.cores_usable, 3);
  EXPECT_EQ(info.smt, 2);
  EXPECT_EQ(info.memory_bytes, 4 << 20);
  EXPECT_THAT(info.caches,
              ElementsAre(FieldsAre(1, 32 << 10, 2), FieldsAre(2, 1 << 20, 2), FieldsAre(3, 8 << 20, 1)));
}

TEST_F(MadeUpHost, KnowsAnX86GuestByItsFlag) {
  EXPECT_FALSE(describe("0").virtual_machine);
  set_flags("fpu hypervisor avx2");
  EXPECT_TRUE(describe("0").virtual_machine);
}

TEST_F(MadeUpHost, KnowsAnArmGuestByItsFirmware) {
  root.write("proc/cpuinfo", "Features\t: fp asimd\nCPU implementer\t: 0x41\nCPU part\t: 0xd0c\n");
  EXPECT_EQ(describe("0").model, "Arm CPU, implementer 0x41, part 0xd0c");
  const auto is_guest = [&](const char* vendor, const char* product) {
    root.write("sys/class/dmi/id/sys_vendor", vendor);
    root.write("sys/class/dmi/id/product_name", product);
    return describe("0").virtual_machine;
  };
  EXPECT_TRUE(is_guest("QEMU", "KVM Virtual Machine"));
  EXPECT_TRUE(is_guest("Microsoft Corporation", "Virtual Machine"));
  EXPECT_TRUE(is_guest("Amazon EC2", "g5g.xlarge"));
  EXPECT_FALSE(is_guest("Amazon EC2", "g5g.metal"));
  EXPECT_FALSE(is_guest("Supermicro", "ARS-111GL-NHR"));
  root.write("sys/firmware/devicetree/base/compatible", "linux,dummy-virt");
  EXPECT_TRUE(is_guest("", ""));
}

TEST_F(MadeUpHost, AddsUpTheCachesOfBothSockets) {
  EXPECT_EQ(total_cache_bytes(describe("0-7")), (4 * (32 + 1024) + 2 * 8192) << 10);
}

TEST_F(MadeUpHost, UsableCoresFollowTheQuota) {
  root.write("proc/self/cgroup", "0::/\n");
  root.write("sys/fs/cgroup/cpu.max", "250000 100000\n");
  EXPECT_EQ(describe("0-7").cores_usable, 3);
  EXPECT_EQ(describe("0-1").cores_usable, 2);
}

TEST_F(MadeUpHost, CountsThermalEventsOfChosenCpusOnly) {
  root.write("sys/devices/system/cpu/cpu0/thermal_throttle/core_throttle_count", "3");
  root.write("sys/devices/system/cpu/cpu2/thermal_throttle/core_throttle_count", "50");
  EXPECT_EQ(thermal_throttle_count(root.path(), cpus("0-1")), 3);
}

TEST(Topology, CopesWhereLinuxListsOnlyCpus) {
  const test::TemporaryDirectory empty;
  const Topology bare = Topology::synthetic("pu:4");
  const CpuInfo info = describe_cpus(bare, empty.path(), choose_cpus(bare, empty.path(), {}, cpus("0-3")));
  EXPECT_EQ(info.sockets, 1);
  EXPECT_EQ(info.cores_usable, 4);
  EXPECT_FALSE(info.virtual_machine);
  EXPECT_GE(total_cache_bytes(info), 64 << 20);
}

}  // namespace
}  // namespace fairspeed::cpu
