#include "jvm/reservations.h"

#include <bit>

#include "jvm/code_cache.h"
#include "jvm/stripped.h"
#include "stack/side_stack.h"
#include "stack/symbols.h"

namespace nmt::jvm {
namespace {

using record::Category;
using record::Region;

struct Reserver {
  std::string_view function;  // a part of its name
  Purpose purpose;
};

// The innermost frame that matches decides.
constexpr std::array kReservers{
    Reserver{"Universe::reserve_heap", {Category::heap}},
    Reserver{"CodeHeap::reserve", {Category::code}},
    Reserver{"CodeCache::", {Category::code}},
    Reserver{"VirtualSpaceNode::", {Category::metaspace}},
    Reserver{"compressed_klass_ptrs", {Category::metaspace, Region::kClassSpace}},
    Reserver{"reserve_address_space_for_", {Category::metaspace, Region::kClassSpace}},
    Reserver{"Metaspace::global_initialize", {Category::metaspace, Region::kClassSpace}},
    Reserver{"G1CMMarkStack::", {Category::gc}},
    Reserver{"Heap::initialize", {Category::gc}},
    Reserver{"Universe::initialize_heap", {Category::gc}},
    Reserver{"Arguments::create_heap", {Category::gc}},
    Reserver{"ZHeap::ZHeap", {Category::gc}},
    Reserver{"XHeap::XHeap", {Category::gc}},
};
constexpr std::size_t kFramesToName = 20;

Purpose purpose_by_names(stack::Module& libjvm, std::span<const stack::Frame> frames) noexcept {
  for (const stack::Frame& frame : frames.first(std::min(frames.size(), kFramesToName))) {
    if (frame.module != &libjvm) break;
    stack::FunctionName name;
    stack::append_demangled(name, stack::symbol_at(libjvm, frame.address));
    for (const Reserver& reserver : kReservers) {
      if (name.view().find(reserver.function) != std::string_view::npos) return reserver.purpose;
    }
  }
  return {};
}

// ZGC reserves its heap at addresses of its own choosing, before the VM knows it as its heap. Until it became
// generational it did so three times, for views of the same memory that differ in their highest bit.
std::optional<Purpose> purpose_under_zgc(const track::MapRequest& request) noexcept {
  static int first_view = 0;
  const auto address = reinterpret_cast<Address>(request.address);
  if (!is_on(g_layout.flags.use_zgc) || address == 0 || request.protection != PROT_NONE ||
      read(g_layout.statics.collected_heap) != 0 || code_heaps().empty()) {
    return std::nullopt;
  }
  const auto view = static_cast<int>(std::bit_width(address));
  if (first_view == 0) first_view = view;
  return Purpose{Category::heap, view != first_view ? Region::kAlias : 0U};
}

// The class-data archive is mapped over the start of the class space, and is not metaspace. Its objects are heap.
bool is_class_data_archive(const track::MapRequest& request) noexcept {
  return (request.flags & (MAP_ANONYMOUS | MAP_SHARED)) == 0 &&
         !java_heap().contains(reinterpret_cast<Address>(request.address));
}

}  // namespace

void place_vm_mapping(stack::Module& libjvm, track::ThreadState& thread, const track::MapRequest& request,
                      track::Origin& origin) noexcept {
  reclassify_reservations(thread);
  if (!origin.is_default) return;
  if ((request.flags & MAP_FIXED) != 0) {
    origin.is_default = !is_class_data_archive(request);
    return;
  }
  if ((request.flags & MAP_ANONYMOUS) == 0) return;
  Purpose purpose;
  stack::on_side_stack([&] {
    if (const auto of_zgc = purpose_under_zgc(request)) {
      purpose = *of_zgc;
    } else {
      purpose = stack::has_full_symbols(libjvm) ? purpose_by_names(libjvm, thread.trace.frames) : guess_purpose();
    }
  });
  origin.category = purpose.category;
  origin.region_flags = purpose.region_flags;
}

}  // namespace nmt::jvm
