#include "cpu/runtime/gpu_locality.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "common/core/text.hpp"
#include "cpu/runtime/system_files.hpp"

namespace fairspeed::cpu {
namespace {

namespace fs = std::filesystem;

struct Card {
  fs::path pci_folder;
  std::string uuid;
};

std::set<fs::path> sorted_entries(const fs::path& folder) {
  std::error_code absent;
  return {fs::directory_iterator(folder, absent), fs::directory_iterator()};
}

// The driver lists every card, also those that a container or a scheduler withholds.
std::vector<Card> nvidia_cards(const fs::path& root) {
  std::vector<Card> cards;
  for (const fs::path& entry : sorted_entries(root / "proc/driver/nvidia/gpus")) {
    const std::string information = read_text(entry / "information");
    const fs::path node = (root / "dev/nvidia").concat(field(information, "Device Minor"));
    if (access(node.c_str(), R_OK) != 0) continue;
    cards.push_back(
        {root / "sys/bus/pci/devices" / entry.filename(), std::string(field(information, "GPU UUID"))});
  }
  return cards;
}

// Each word is a number or the start of a UUID. As in CUDA, the list ends at one that names no card.
std::vector<Card> visible(const std::vector<Card>& cards) {
  const char* const list = std::getenv("CUDA_VISIBLE_DEVICES");
  if (list == nullptr) return cards;
  std::vector<Card> named;
  for (const std::string_view word : split(list, ',')) {
    const auto by_uuid = std::ranges::find_if(
        cards, [&](const Card& card) { return !word.empty() && card.uuid.starts_with(word); });
    const Index position = leading_integer(word).value_or(by_uuid - cards.begin());
    if (position < 0 || position >= std::ssize(cards)) break;
    named.push_back(cards[position]);
  }
  return named;
}

std::vector<Card> rendering_cards(const fs::path& root) {
  std::vector<Card> cards;
  for (const fs::path& node : sorted_entries(root / "dev/dri")) {
    if (node.filename().string().starts_with("renderD")) {
      cards.push_back({root / "sys/class/drm" / node.filename() / "device"});
    }
  }
  return cards;
}

}  // namespace

CpuSet cpus_near_gpu(const fs::path& root, int gpu) {
  std::vector<Card> cards = nvidia_cards(root);
  cards = cards.empty() ? rendering_cards(root) : visible(cards);
  if (gpu < 0 || gpu >= std::ssize(cards)) return {};
  return CpuSet::parse(read_text(cards[gpu].pci_folder / "local_cpulist")).value_or(CpuSet());
}

}  // namespace fairspeed::cpu
