#include "core/registry.h"

#include "core/failure.h"
#include "core/settings.h"
#include "core/stats.h"

#include <atomic>
#include <map>

namespace weft {
namespace {

// Constructors announce, and the loader runs one at a time. Lookups start once it is closed, so it needs no lock.
struct Registry {
  std::map<unsigned long long, const Stretch*> shared;
  bool closed = false;
  const char* first_file = nullptr;
  int first_line = 0;
  std::atomic<decltype(Stretch::open_cuda)> open_cuda = nullptr;
};

Registry& registry() {
  static Registry& all = *new Registry;
  return all;
}

// The first call's page faults and symbol lookups would cost more than a small region.
void rehearse_a_call() {
  static constexpr Kernel kernel{"", 0, [](const Argument*) {}, nullptr, Mapping::host, false, false};
  const auto drive = [](Run& run, void*) { Step(run, kernel, {0, 1}, 0).launch(run.array(0)); };
  const Stretch stretch{nullptr, 0, 0, drive, 0, nullptr, nullptr, Backend::automatic};
  const char element = 0;
  is_worthwhile(stretch, {});
  Entry entry(stretch, {});
  entry.array("", &element, {}, Access::read).touches({0}, {0});
  entry.run(nullptr);
}

// Reports a misspelt setting at once, and takes set-up costs out of the first call. The other ranks start to serve at
// priority 200, so only rank 0 gets here.
__attribute__((constructor(201))) void start_up() {
  set_current_region(registry().first_file, registry().first_line);
  const Settings& asked = settings();
  machine();
  if (asked.backend == Backend::automatic && asked.stats_path.empty() && !asked.verify)
    rehearse_a_call();
}

} // namespace

void announce_sequential(const char* file, int line) {
  list_region(file, line);
  if (!registry().first_file) {
    registry().first_file = file;
    registry().first_line = line;
  }
}

void announce(const Stretch& stretch) {
  announce_sequential(stretch.file, stretch.line);
  if (!registry().closed)
    registry().shared.emplace(stretch.hash, &stretch);
  if (stretch.open_cuda && !registry().open_cuda)
    registry().open_cuda = stretch.open_cuda;
}

void close_registry() { registry().closed = true; }

const Stretch* find_shared_stretch(unsigned long long hash) {
  const auto found = registry().shared.find(hash);
  return found == registry().shared.end() ? nullptr : found->second;
}

decltype(Stretch::open_cuda) any_cuda_opener() { return registry().open_cuda; }

} // namespace weft
