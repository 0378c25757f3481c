#include "track/sites.h"

#include "track/arena.h"

namespace nmt::track {
namespace {

using record::Category;
using record::Node;
using record::Ref;
using record::Site;
using record::SiteId;
using record::Source;

// Made at the start, so that they are there when the record is full: blocks and mappings of each category, and stacks.
constexpr std::size_t kStacklessSites = 2 * record::kMaxCategories + 1;
SiteId g_first_stackless;

SiteId stackless_site(Category category, Source source) noexcept {
  const std::size_t index = source == Source::thread_stack
                                ? kStacklessSites - 1
                                : 2 * record::index_of(category) + (source == Source::mapping ? 1 : 0);
  const auto id = static_cast<SiteId>(static_cast<std::size_t>(g_first_stackless) + index);
  if (shared::load(at(id).source) == Source::none) {
    shared::store(at(id).category, category);
    shared::store(at(id).source, source);
  }
  return id;
}

Ref<Node> find_or_add_callee(Ref<Node> caller, record::Frame frame) noexcept {
  Ref<Node>* link = caller ? &at(caller).first_callee : &header().first_outermost;
  Ref<Node> fresh{};
  for (std::uint64_t turns = static_cast<std::uint64_t>(frame) * 0x9e3779b97f4a7c15;; turns <<= 1) {
    Ref<Node> node = shared::load(*link);
    if (!node) {
      if (!fresh) fresh = make<Node>();
      if (!fresh) return {};
      at(fresh).frame = frame;
      at(fresh).caller = caller;
      if (shared::replace(*link, node, fresh)) return fresh;
    }
    if (at(node).frame == frame) return node;
    link = &at(node).siblings[turns >> 63];
  }
}

SiteId find_or_add_site(Ref<Node> stack, Category category, Source source) noexcept {
  Ref<Site> fresh{};
  for (SiteId* link = &at(stack).first_site;;) {
    SiteId id = shared::load(*link);
    if (id == SiteId::none) {
      if (!fresh) fresh = make<Site>();
      if (!fresh) return SiteId::none;
      at(fresh).stack = stack;
      at(fresh).category = category;
      shared::store(at(fresh).source, source);
      if (shared::replace(*link, id, record::id_of(fresh))) return record::id_of(fresh);
      shared::store(at(fresh).source, Source::none);
    }
    if (at(id).category == category && at(id).source == source) return id;
    link = &at(id).next_of_stack;
  }
}

}  // namespace

Ref<Node> TreePath::find_or_add(std::span<const record::Frame> frames) noexcept {
  std::size_t depth = 0;
  const auto frame_at = [&](std::size_t index) { return frames[frames.size() - 1 - index]; };
  while (depth < std::min(frames.size(), steps_.size()) && steps_[depth].frame == frame_at(depth)) ++depth;
  Ref<Node> node = depth != 0 ? steps_[depth - 1].node : Ref<Node>{};
  for (steps_.truncate(depth); depth < frames.size(); ++depth) {
    node = find_or_add_callee(node, frame_at(depth));
    if (!node) {
      shared::add(header().losses.stacks, 1);
      break;
    }
    steps_.push({frame_at(depth), node});
  }
  return node;
}

void start_sites() noexcept { g_first_stackless = record::id_of(make<Site>(arena::Need::essential, kStacklessSites)); }

SiteId site_for(Ref<Node> stack, Category category, Source source) noexcept {
  if (!stack) return stackless_site(category, source);
  if (const SiteId id = find_or_add_site(stack, category, source); id != SiteId::none) return id;
  shared::add(header().losses.stacks, 1);
  return stackless_site(category, source);
}

bool is_block_site(SiteId id) noexcept {
  const record::View view = record_view();
  const Site* const site = view.find(id);
  return site != nullptr && site->source == Source::malloc &&
         record::index_of(site->category) < shared::load(header().category_count) &&
         (!site->stack || view.find(site->stack) != nullptr);
}

}  // namespace nmt::track
