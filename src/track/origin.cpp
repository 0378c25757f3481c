#include "track/origin.h"

#include "stack/side_stack.h"
#include "track/arena.h"
#include "track/block.h"
#include "track/categories.h"
#include "track/history.h"
#include "track/lifecycle.h"
#include "track/runtime.h"

namespace nmt::track {
namespace {

using record::Category;
using record::ModuleId;
using record::SiteId;

constexpr std::uintptr_t kEveryPlace = ~std::uintptr_t{0};

bool keeps_stacks() noexcept { return settings().level == record::Level::detail; }

void publish_module(stack::Module& module) noexcept {
  // Every way of unloading a library ends in the loader's free of this entry, libc's own dlclose calls too.
  if (const auto block = Block::find(module.loader_entry)) block->add_state(record::kWatched);
  if (g_recognise_runtime != nullptr) g_recognise_runtime(module);

  auto* entry = static_cast<record::Module*>(module.observer_data);
  if (entry == nullptr) {
    const auto fresh = make<record::Module>(arena::Need::essential);
    if (!fresh) return;
    const stack::FileIdentity& file = module.identity;
    module.observer_data = entry = &at(fresh);
    *entry = {.path = keep_text(module.path),
              .build_id = file.build_id,
              .file_bytes = file.bytes,
              .file_mtime = file.mtime,
              .build_id_size = file.build_id_size,
              .is_program = module.role == stack::Role::program};
  }
  entry->bias = module.bias();
  shared::store(entry->id, ModuleId{module.id});
}

record::Frame record_frame(const stack::Frame& frame) noexcept {
  return record::make_frame(ModuleId{frame.module != nullptr ? frame.module->id : std::uint16_t{0}}, frame.address);
}

// Fills thread.trace. Returns the category that a Runtime gives to the stack.
std::optional<Category> walk(ThreadState& thread, const stack::Caller& caller, stack::Walker::Continue go_on,
                             record::Source source) noexcept {
  if (runtime() == nullptr) stack::Walker{caller, t_own_stack, thread.trace}.walk(go_on);
  // That walk may be the one that came upon the runtime.
  if (runtime() == nullptr) return std::nullopt;
  stack::Walker walker{caller, t_own_stack, thread.trace};
  return runtime()->walk(walker, thread.trace, source);
}

void keep_all_frames(ThreadState& thread) noexcept {
  thread.frames.truncate(0);
  for (const stack::Frame& frame : thread.trace.frames) thread.frames.push(record_frame(frame));
  if (thread.trace.cut) thread.frames.push(record::make_frame(ModuleId::cut, 0));
}

void keep_calling_library(ThreadState& thread) noexcept {
  thread.frames.truncate(0);
  const auto* const caller = std::ranges::find_if_not(thread.trace.frames, is_runtime);
  if (caller != thread.trace.frames.end() && caller->module != nullptr &&
      ModuleId{caller->module->id} != ModuleId::label) {
    thread.frames.push(record::make_frame(ModuleId{caller->module->id}, 0));
  }
}

std::optional<Category> chosen_category(std::span<const stack::Frame> frames) noexcept {
  if (!settings().rules.empty()) {
    for (const stack::Frame& frame : frames) {
      if (const auto category = category_by_rule(frame)) return category;
    }
  }
  return current_scope() != 0 ? std::optional{static_cast<Category>(current_scope() - 1)} : std::nullopt;
}

// Summary level walks only as far as the category and the calling library need.
stack::Walker::Continue how_far() noexcept {
  if (keeps_stacks()) return nullptr;
  if (settings().rules.empty()) return is_runtime;
  return [](const stack::Frame& frame) noexcept { return !category_by_rule(frame) || is_runtime(frame); };
}

}  // namespace

void start_origins() noexcept {
  stack::g_observer = {publish_module, mark_frame};
  g_place_mask = keeps_stacks() || !settings().rules.empty() ? kEveryPlace : 0;
  // The program's path comes from /proc, which a chroot or a sandbox may take away.
  stack::module_at(reinterpret_cast<std::uintptr_t>(_r_debug.r_map->l_ld));
}

Origin find_origin(ThreadState& thread, const stack::Caller& caller, record::Source source) noexcept {
  // What libc allocates for our own rare work cannot be walked: that work holds the walker's lock.
  if (stack::is_on_side_stack()) {
    thread.trace.reads.spoil();
    return {{}, Category::internal, false};
  }
  const std::optional<Category> known = walk(thread, caller, how_far(), source);
  const std::span<const stack::Frame> frames = thread.trace.frames;
  if (keeps_stacks()) {
    keep_all_frames(thread);
  } else {
    keep_calling_library(thread);
  }
  const std::optional<Category> chosen = chosen_category(frames);
  return {thread.path.find_or_add(thread.frames),
          chosen  ? *chosen
          : known ? *known
                  : built_in_category(frames),
          !chosen};
}

SiteId find_block_site(ThreadState& thread, const stack::Caller& caller) noexcept {
  stack::Memo& memo = thread.memo;
  memo.refresh();
  if (thread.place_mask != kEveryPlace) {
    if (const stack::Memo::Answer known = memo.find(caller.frame, kEveryPlace, t_scope)) return SiteId{known};
  }
  const Origin origin = find_origin(thread, caller, record::Source::malloc);
  const SiteId site = site_for(origin.stack, origin.category, record::Source::malloc);
  if (const stack::Reads& reads = thread.trace.reads; reads.repeatable()) {
    memo.remember(caller.frame, reads.relative() ? thread.place_mask : kEveryPlace, t_scope, reads.checks(),
                  static_cast<stack::Memo::Answer>(site));
  }
  // A new stack may open a new phase of the program, with far fewer allocations a second.
  look_at_clock_soon(thread);
  return site;
}

void capture_stack(ThreadState& thread, const stack::Caller& caller) noexcept {
  walk(thread, caller, nullptr, record::Source::none);
  keep_all_frames(thread);
}

void forget_library(const void* loader_entry) noexcept {
  stack::forget_module(loader_entry);
  forget_stacks();
}

void forget_stacks() noexcept {
  if (runtime() != nullptr) runtime()->on_forgetting();
  for (ThreadState* thread = newest_thread_state(); thread != nullptr; thread = thread->older)
    thread->memo.invalidate();
}

}  // namespace nmt::track
