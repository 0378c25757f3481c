#include "jvm/hotspot.h"

#include <algorithm>

#include "jvm/collection.h"
#include "jvm/facts.h"
#include "jvm/java_stack.h"
#include "jvm/labels.h"
#include "jvm/layout.h"
#include "jvm/reservations.h"
#include "jvm/stripped.h"
#include "jvm/unloading.h"
#include "jvm/unsafe.h"
#include "jvm/vm_structs.h"
#include "stack/side_stack.h"
#include "stack/symbols.h"
#include "track/arena.h"
#include "track/categories.h"
#include "track/lifecycle.h"
#include "track/runtime.h"

namespace nmt::jvm {
namespace {

using record::Category;
using Frames = std::span<const stack::Frame>;

// libjvm allocates in its static constructors, before its tables describe it. It maps memory only after them.
enum class Stage : std::uint8_t { loaded, understood, described, unknown };

constexpr std::uint64_t kAddressMask = (std::uint64_t{1} << 48) - 1;

stack::Module* g_libjvm = nullptr;
Stage g_stage = Stage::loaded;

bool is_understood() noexcept {
  const Stage stage = shared::load(g_stage);
  return stage == Stage::understood || stage == Stage::described;
}

void give_up(std::string_view cause, std::string_view detail = "") noexcept {
  FixedText<1023> words;
  words << "this JVM is not one that nmt knows (" << cause << detail
        << "), so it is tracked as any process: its heap, metaspace and direct memory count as app, and there are no "
           "Java frames";
  track::add_blind_spot(words.view());
  shared::store(g_stage, Stage::unknown);
}

void understand() noexcept {
  if (const std::string_view missing = learn_layout(*g_libjvm); !missing.empty()) return give_up("it has no ", missing);
  if (!start_labels()) return give_up("there was no memory to learn it");
  if (!wrap_unsafe(*g_libjvm)) {
    track::add_blind_spot(
        "this JVM's Unsafe was not found, so its direct memory counts as internal, and a direct "
        "ceiling does not hold it");
  }
  if (!kCanWalkJava) track::add_blind_spot("nmt reads Java frames on x86-64 only, so stacks end where Java begins");
  shared::store(g_stage, Stage::understood);
}

void follow_start() noexcept {
  if (shared::load(g_stage) > Stage::understood) return;
  stack::on_side_stack([] {
    if (g_stage == Stage::loaded) understand();
    if (g_stage != Stage::understood || read(g_layout.statics.first_loader_data) == 0) return;
    publish_facts(*g_libjvm);
    start_collections(*g_libjvm);
    shared::store(g_stage, Stage::described);
  });
}

bool is_in_vm(const stack::Frame& frame) noexcept { return frame.module == g_libjvm; }

bool is_asked_by_vm(Frames frames) noexcept {
  const auto caller = std::ranges::find_if_not(frames, track::is_runtime);
  return caller != frames.end() && is_in_vm(*caller);
}

// The VM makes blocks for itself from thousands of places, under whichever Java code happens to load a class or to
// get hot. But a JNI library's global references and copied arrays are that library's doing, and so its caller's.
bool serves_a_library(Frames frames) noexcept {
  return std::ranges::any_of(frames, [](const stack::Frame& frame) {
    return !is_in_vm(frame) && !track::is_runtime(frame) && frame.module->file_name() != "libjava.so";
  });
}

bool is_native(const stack::Frame& frame) noexcept { return frame.module != nullptr; }
bool is_vm_or_runtime(const stack::Frame& frame) noexcept { return is_in_vm(frame) || track::is_runtime(frame); }

// Takes off the addresses in generated code: the code cache is reused without end, and would fill the record. Returns
// whether the walker stands at the first of them.
bool drop_generated_frames(const stack::Walker& walker, stack::Trace& trace) noexcept {
  const auto* const generated = std::ranges::find_if_not(trace.frames, is_native);
  if (generated == trace.frames.end()) return false;
  const bool is_there = generated->address == walker.registers().pc;
  trace.frames.truncate(generated - trace.frames.begin());
  trace.cut = !is_there;
  return is_there;
}

// A Deflater is five blocks, from five places in deflateInit2_. To the Java code that made it, that is one site.
void merge_zlib_calls(std::span<stack::Frame> frames) noexcept {
  for (stack::Frame& frame : frames) {
    const std::string_view library = frame.module->file_name();
    if (!library.starts_with("libz.so") && library != "libzip.so") return;
    stack::on_side_stack(
        [&] { frame.address = stack::first_return_address(*frame.module, frame.address) & kAddressMask; });
  }
}

// A rule about a Java method does not claim the heap or metaspace that the VM grows under it.
void shield_from_rules(std::span<stack::Frame> frames) noexcept {
  for (stack::Frame& frame : frames) frame.mark = 0;
}

// A class that an agent redefines leaves its old methods' memory to new ones, and no block is freed to tell of that.
// But java.lang.instrument begins each redefinition by asking JVMTI for a block.
bool announces_redefinition(Frames frames) noexcept {
  constexpr std::ptrdiff_t kDepthOfAllocate = 4;
  return std::ranges::count_if(frames, is_in_vm) <= kDepthOfAllocate &&
         frames.back().module->file_name() == "libinstrument.so";
}

std::optional<Category> walk(stack::Walker& walker, stack::Trace& trace, record::Source source) noexcept {
  const bool needs_all = track::settings().level == record::Level::detail || !track::settings().rules.empty() ||
                         source == record::Source::none;
  walker.walk(needs_all ? is_native : is_vm_or_runtime);
  const bool is_under_java = drop_generated_frames(walker, trace);
  const bool by_vm = is_asked_by_vm(trace.frames);
  const bool is_block = source == record::Source::malloc;
  if (by_vm && (source == record::Source::mapping || source == record::Source::thread_stack)) follow_start();

  const std::size_t native_frames = trace.frames.size();
  const bool is_direct = by_vm && is_block && is_under_java && is_unsafe_allocation(walker.registers(), native_frames);
  const bool is_vms_own = by_vm && !is_direct;
  if (needs_all && is_under_java) {
    if (kCanWalkJava && is_understood() && (!is_vms_own || !is_block || serves_a_library(trace.frames))) {
      if (is_vms_own && announces_redefinition(trace.frames)) {
        trace.reads.spoil();
        track::forget_stacks();
      }
      merge_zlib_calls({trace.frames.begin(), native_frames});
      add_java_frames(walker.registers(), trace);
      if (is_vms_own) shield_from_rules({trace.frames.begin() + native_frames, trace.frames.end()});
    } else {
      trace.cut = true;
    }
  }
  if (!by_vm || shared::load(g_stage) == Stage::unknown) return std::nullopt;
  return is_direct ? Category::direct : Category::internal;
}

void place_mapping(track::ThreadState& thread, const track::MapRequest& request, track::Origin& origin) noexcept {
  if (is_understood() && !stack::is_on_side_stack() && is_asked_by_vm(thread.trace.frames)) {
    place_vm_mapping(*g_libjvm, thread, request, origin);
  }
}

void on_mapped(const track::MapRequest& request, Address start) noexcept {
  if ((request.flags & MAP_FIXED) == 0 && request.protection == PROT_NONE)
    note_reservation({start, start + request.size});
}

std::int64_t room_to_leave(Category category) noexcept {
  return category == Category::heap ? room_that_heap_leaves() : room_that_unsafe_leaves(category);
}

int error_for_refusal(Category category) noexcept { return category == Category::heap ? refuse_heap() : ENOMEM; }

constexpr track::Runtime kHotSpot{.walk = walk,
                                  .place_mapping = place_mapping,
                                  .on_mapped = on_mapped,
                                  .will_ask_again = unsafe_will_ask_again,
                                  .room_to_leave = room_to_leave,
                                  .error_for_refusal = error_for_refusal,
                                  .on_forgetting = []() noexcept { shared::add(g_unloadings, 1); }};

}  // namespace

void recognise(stack::Module& module) noexcept {
  if (g_libjvm != nullptr || module.file_name() != "libjvm.so") return;
  if (!VmStructs::is_exported_by(module)) return give_up("it is not HotSpot");
  g_libjvm = &module;
  shared::store(track::g_runtime, &kHotSpot);
}

}  // namespace nmt::jvm
