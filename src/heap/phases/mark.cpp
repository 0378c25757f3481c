#include "heap/phases/mark.h"

namespace nmt::heap {
namespace {

constexpr std::size_t kGreyPerTask = 1024;
// A task hands back what it has not reached by then, so that the others can share one large graph.
constexpr std::size_t kScansPerTask = 16 * kGreyPerTask;
constexpr std::size_t kMarkPrefetchDistance = 12;

using Grey = GcVector<Object*>;

void scan_some(const World& world, LiveMap& live, Grey& grey, bool among_threads) {
  for (std::size_t scans = 0; scans < kScansPerTask && !grey.empty(); ++scans) {
    if (grey.size() > kMarkPrefetchDistance) __builtin_prefetch(*(grey.end() - kMarkPrefetchDistance));
    Object* const object = grey.back();
    grey.pop_back();
    for_each_target(world, object, [&](Object* target) {
      if (target != nullptr && live.mark(target, among_threads)) grey.push_back(target);
    });
  }
}

void scan_in_parallel(const World& world, LiveMap& live, Grey& grey) {
  GcVector<Grey> shares(std::min((grey.size() + kGreyPerTask - 1) / kGreyPerTask + 1, grey.size()));
  world.workers.run(shares.size(), [&](std::size_t task) {
    Grey share(grey.begin() + task * grey.size() / shares.size(),
               grey.begin() + (task + 1) * grey.size() / shares.size());
    scan_some(world, live, share, true);
    if (!share.empty()) shares[task] = std::move(share);
  });
  grey.clear();
  for (const Grey& share : shares) grey.insert(grey.end(), share.begin(), share.end());
}

}  // namespace

LiveMap mark_from_roots(const World& world) {
  LiveMap live{world.heap};
  Grey grey;
  for_each_root(world.roots, [&](Object* root) {
    if (root != nullptr && live.mark(root)) grey.push_back(root);
  });
  while (!grey.empty()) {
    if (world.workers.count() > 1) scan_in_parallel(world, live, grey);
    scan_some(world, live, grey, false);
  }
  return live;
}

}  // namespace nmt::heap
