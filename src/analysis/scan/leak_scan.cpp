#include "analysis/scan/leak_scan.h"

#include <map>
#include <tuple>

#include "analysis/scan/block_graph.h"
#include "analysis/scan/huge_pages.h"
#include "analysis/scan/shortcuts.h"

namespace nmt::analysis {
namespace {

using Index = BlockGraph::Index;
using Standing = LeakGroup::Standing;

// Gives each block a mark: one of these three, or the directly lost block that holds it, which may be itself.
class Marking {
 public:
  static constexpr Index kUnseen = BlockGraph::kNone;
  static constexpr Index kReachable = kUnseen - 1;
  static constexpr Index kSuppressed = kUnseen - 2;

  explicit Marking(const BlockGraph& graph) : graph_(graph), shortcuts_(graph) {
    reserve_huge_pages(marks_, graph.size());
    marks_.resize(graph.size(), kUnseen);
  }

  Index operator[](Index block) const { return marks_[block]; }

  void mark_reachable(const Roots& roots) {
    for (const BlockGraph::Target target : graph_.root_targets()) spread(target.block, kReachable);
    for (const std::uint64_t address : roots.idle_tls_tables) {
      const Index table = graph_.find(address);
      if (table == BlockGraph::kNone) continue;
      marks_[table] = kReachable;
      for (const BlockGraph::Target target : graph_.targets(table)) {
        if (target.block != BlockGraph::kNone) marks_[target.block] = kReachable;
      }
    }
  }

  // As in LeakSanitizer, a suppressed block covers all that it points to.
  void mark_suppressed(const Profile& profile, const Suppressions& suppressions) {
    std::map<record::SiteId, bool> covered;
    for (Index block = 0; block < graph_.size(); ++block) {
      if (marks_[block] != kUnseen) continue;
      const auto [entry, is_new] = covered.try_emplace(graph_.header(block).site());
      if (is_new) entry->second = suppressions.cover(profile, entry->first);
      if (entry->second) spread(block, kSuppressed);
    }
  }

  // As in valgrind, one block of a lost cycle counts as directly lost.
  void mark_lost() {
    for (Index block = 0; block < graph_.size(); ++block) spread(block, block);
    // A holder that turned out to be held names a later block, so going backward finds the end of each chain.
    for (Index block = graph_.size(); block-- > 0;) {
      if (marks_[block] > block && marks_[block] < graph_.size()) marks_[block] = marks_[marks_[block]];
    }
    for (Index& mark : marks_) {
      if (mark < graph_.size()) mark = marks_[mark];
    }
  }

 private:
  void spread(Index first, Index mark) {
    if (first == BlockGraph::kNone || marks_[first] != kUnseen) return;
    marks_[first] = mark;
    // Blocks are taken several at a time, so that the waits for memory overlap.
    std::array<Index, 16> batch{first};
    for (std::size_t count = 1; count != 0;) {
      for (const Index block : std::span{batch}.first(count)) mark_targets(block, mark);
      for (count = 0; count < batch.size() && !pending_.empty(); pending_.pop_back()) batch[count++] = pending_.back();
    }
  }

  void mark_targets(Index holder, Index mark) {
    for (const BlockGraph::Target target : graph_.targets(holder)) {
      const Index block = target.block;
      if (block == BlockGraph::kNone) continue;
      graph_.prefetch(target);
      if (marks_[block] == kUnseen) pending_.push_back(block);
      if (marks_[block] == kUnseen || marks_[block] == block) marks_[block] = mark;
    }
    // Among lost blocks, a shortcut could change which of a cycle counts as directly lost.
    const Index ahead = mark == kReachable ? shortcuts_.from(holder) : BlockGraph::kNone;
    if (ahead == BlockGraph::kNone || marks_[ahead] != kUnseen) return;
    marks_[ahead] = mark;
    pending_.push_back(ahead);
  }

  const BlockGraph& graph_;
  Shortcuts shortcuts_;
  std::vector<Index> marks_;
  std::vector<Index> pending_;
};

// A Java object can hold an address in any form, and a dead one holds it until the next collection.
bool hides_pointers(const process::AddressSpace& space) { return space.ranges_of_file("libjvm.so").size() != 0; }

LeakGroups add_up(const BlockGraph& graph, const Marking& marks, bool is_provable) {
  std::map<std::tuple<Standing, record::SiteId, record::SiteId>, Amount> amounts;
  Amount& reachable = amounts[{Standing::reachable, {}, {}}];
  for (Index block = 0; block < graph.size(); ++block) {
    const Index mark = marks[block];
    const record::SiteId site = graph.header(block).site();
    const auto amount = [&]() -> Amount& {
      if (mark == Marking::kReachable) return reachable;
      if (mark == Marking::kSuppressed) return amounts[{Standing::suppressed, site, site}];
      const Standing lost = mark == block ? Standing::direct : Standing::indirect;
      return amounts[{is_provable ? lost : Standing::unproven, site, graph.header(mark).site()}];
    };
    amount() += FoundBlock{.header = graph.header(block)}.amount();
  }
  LeakGroups groups;
  for (const auto& [key, amount] : amounts) groups.push_back({get<0>(key), get<1>(key), get<2>(key), amount});
  return groups;
}

}  // namespace

LeakScan scan_for_leaks(const Profile& running, const Suppressions& suppressions, const Progress& progress,
                        const std::optional<ExitCall>& exit_call) {
  PausedHost host{running, progress};
  const Roots roots = find_roots(host, exit_call);
  BlockGraph graph{host, roots};
  const std::chrono::microseconds paused = host.pause.resume();

  graph.link(progress);
  Marking marks{graph};
  marks.mark_reachable(roots);
  marks.mark_suppressed(host.profile, suppressions);
  marks.mark_lost();
  return {std::move(host.profile), add_up(graph, marks, !hides_pointers(host.space)), paused};
}

}  // namespace nmt::analysis
