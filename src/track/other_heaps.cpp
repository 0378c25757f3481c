#include "track/other_heaps.h"

#include <malloc.h>

#include "base/fixed_text.h"
#include "base/split.h"
#include "stack/exports.h"
#include "stack/linkage.h"
#include "track/allocator.h"
#include "track/children.h"
#include "track/environment.h"
#include "track/regions.h"

namespace nmt::track {
namespace {

// Ours call none of their namesakes in libc, so these can all lead to ours.
constexpr std::string_view kRedirected =
    "malloc free calloc realloc reallocarray free_sized free_aligned_sized memalign aligned_alloc posix_memalign "
    "valloc pvalloc malloc_usable_size __libc_malloc __libc_free __libc_calloc __libc_realloc __libc_memalign "
    "__libc_valloc __libc_pvalloc mallinfo mallinfo2 malloc_trim mmap mmap64 munmap mprotect mremap _exit "
    "pkey_mprotect";

struct mallinfo (*g_libc_figures)() noexcept = nullptr;
bool g_libc_heap_is_used = false;

// The other allocators' functions that may be given a block from malloc, and what of ours does the same. Arguments
// past those of ours are hints. An xallocx may always leave the size as it is.
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kSynonyms{{
    {"free", "dallocx sdallocx tc_free tc_cfree tc_free_sized mi_free mi_free_size"},
    {"realloc", "tc_realloc mi_realloc"},
    {"malloc_usable_size", "sallocx xallocx tc_malloc_size mi_usable_size"},
}};

void* (*g_hidden_rallocx)(void*, std::size_t, int) noexcept = nullptr;

void* rallocx(void* block, std::size_t size, int flags) noexcept {
  if (!Block{block}.has_readable_header()) return g_hidden_rallocx(block, size, flags);
  constexpr int kAlignmentLogarithm = 0x3f;
  constexpr int kZeroed = 0x40;
  void* const moved =
      allocate(NMT_CALLER, Request{size, std::size_t{1} << (flags & kAlignmentLogarithm), (flags & kZeroed) != 0});
  if (moved == nullptr) return nullptr;
  std::memcpy(moved, block, std::min(size, usable_size(block)));
  release(block);
  return moved;
}

void plan(stack::Redirections& redirections, const link_map& module, std::string_view name, void* target) noexcept {
  Elf64_Sym* const symbol = stack::find_export(module, name);
  if (symbol != nullptr && target != nullptr) redirections.push({symbol, target});
}

// RTLD_DEEPBIND, ctypes and Java's FFM ask libc itself for `free`, which would abort on our blocks.
void redirect_namesakes(const link_map& module, const link_map& own) noexcept {
  stack::Redirections redirections;
  for (std::string_view rest = kRedirected; !rest.empty();) {
    const std::string_view name = take_until(rest, ' ');
    plan(redirections, module, name, stack::address_of_export(own, name));
  }
  if (!stack::redirect_exports(module, redirections)) {
    add_blind_spot("libc's symbols cannot be changed, so code that looks up libc's own malloc is not seen");
  }
}

// An allocator such as jemalloc brings its own new and delete, which would mix its blocks with ours. Those of the C++
// library, further on in the loader's order, call malloc.
void plan_new_and_delete(stack::Redirections& redirections, const link_map& allocator) noexcept {
  const link_map* cpp = allocator.l_next;
  while (cpp != nullptr && stack::find_export(*cpp, "_Znwm") == nullptr) cpp = cpp->l_next;
  const stack::Module* const module = stack::module_of(allocator);
  // The C++ library may come first, and then there is nothing to do.
  if (cpp == nullptr || module == nullptr) return;
  const stack::Exports exports = stack::exports_of(*module);
  for (const Elf64_Sym& symbol : exports.symbols) {
    const std::string_view name = exports.names + symbol.st_name;
    if (name.starts_with("_Znw") || name.starts_with("_Zna") || name.starts_with("_Zdl") || name.starts_with("_Zda")) {
      plan(redirections, allocator, name, stack::address_of_export(*cpp, name));
    }
  }
}

void redirect_other_entrances(const link_map& allocator, const link_map& own) noexcept {
  stack::Redirections redirections;
  plan_new_and_delete(redirections, allocator);
  for (auto [ours, rest] : kSynonyms) {
    while (!rest.empty()) plan(redirections, allocator, take_until(rest, ' '), stack::address_of_export(own, ours));
  }
  plan(redirections, allocator, "rallocx", reinterpret_cast<void*>(rallocx));
  stack::redirect_imports(allocator, redirections);
  stack::redirect_exports(allocator, redirections);
}

// Readable, and neither a global nor on a stack that is known without a lock.
bool may_be_in_a_heap(const void* pointer) noexcept {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  dl_find_object global;
  return address % 8 == 0 && !t_own_stack.contains(address) && !environment::main_stack().contains(address) &&
         _dl_find_object(const_cast<void*>(pointer), &global) != 0 && sys::is_readable(address);
}

// libc maps its heaps without telling us, so what we know of is the host's own mapping, or a thread's stack.
bool is_in_known_region(std::uintptr_t address) noexcept {
  const Visit visit;
  const Exclusive exclusive{regions::g_lock};
  return regions::first_in({address, address + 1}) != nullptr;
}

// | size of the chunk before, or of the padding in a mapping | size and 3 flags | payload ...
bool looks_like_libc_chunk(std::uintptr_t payload) noexcept {
  constexpr std::size_t kPreviousInUse = 1;
  constexpr std::size_t kMapped = 2;
  const std::uintptr_t chunk = payload - 16;
  if (chunk % 16 != 0 || !sys::is_readable(chunk)) return false;
  const auto* const words = reinterpret_cast<const std::size_t*>(chunk);
  const std::size_t size = words[1] & ~std::size_t{7};
  if (size < 32 || size % 16 != 0 || size > record::kMaxBlockSize) return false;
  if ((words[1] & kMapped) != 0) return ((chunk - words[0]) | (words[0] + size)) % sys::page_size() == 0;
  return sys::is_readable(chunk + size) && (words[size / 8 + 1] & kPreviousInUse) != 0;
}

bool libc_heap_is_used() noexcept {
  // From version 2 on there is another namespace, which has a libc of its own.
  if (shared::load(g_libc_heap_is_used) || _r_debug.r_version >= 2) return true;
  const struct mallinfo figures = g_libc_figures();
  if (figures.arena != 0 || figures.hblks != 0) shared::store(g_libc_heap_is_used, true);
  return shared::load(g_libc_heap_is_used);
}

bool libc_may_own(const void* pointer) noexcept {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  return libc_heap_is_used() && may_be_in_a_heap(pointer) && looks_like_libc_chunk(address) &&
         !is_in_known_region(address);
}

void note_unseen(const link_map& module, std::string_view words) noexcept {
  const std::string_view name = module.l_name;
  FixedText<511> text;
  add_blind_spot((text << (name.empty() ? "the program" : name) << words).view());
}

template <class Function>
void look_up(Function*& function, const link_map& module, std::string_view name) noexcept {
  function = reinterpret_cast<Function*>(stack::address_of_export(module, name));
}

}  // namespace

void make_way_for_sanitizer() noexcept {
  const link_map& own = stack::own_loader_entry();
  const link_map* const runtime = stack::first_to_export(own.l_next, "__sanitizer_get_allocated_size");
  if (runtime == nullptr || stack::find_export(*runtime, "malloc") == nullptr) return;
  stack::bind_own_imports_to_libc();
  ChildEnvironment::restart_behind(runtime->l_name);
}

void leave_out_second_copy() noexcept {
  constexpr std::string_view kOnlyOurs = "nmt_library_category";
  const link_map* const first = stack::first_to_export(_r_debug.r_map, kOnlyOurs);
  const link_map* const second = first != nullptr ? stack::first_to_export(first->l_next, kOnlyOurs) : nullptr;
  if (second != nullptr) ChildEnvironment::restart_without(second->l_name);
}

void meet_other_heaps() noexcept {
  const link_map& own = stack::own_loader_entry();
  const link_map* const libc = stack::libc_loader_entry();
  // Only a whole allocator can be asked for sizes. A library that merely wraps malloc has libc's blocks.
  const link_map* const hidden = stack::first_to_export(own.l_next, "malloc_usable_size");
  if (libc == nullptr || hidden == nullptr) return;
  look_up(g_libc_figures, *libc, "mallinfo");
  look_up(g_hidden_rallocx, *hidden, "rallocx");
  look_up(g_foreign_heap.release, *hidden, "free");
  look_up(g_foreign_heap.usable_size, *hidden, "malloc_usable_size");
  if (g_foreign_heap.release != nullptr) g_foreign_heap.may_own = hidden == libc ? libc_may_own : may_be_in_a_heap;
  redirect_namesakes(*libc, own);

  if (const link_map* const first = stack::first_to_export(_r_debug.r_map, "malloc"); first != &own) {
    note_unseen(*first,
                " has its own malloc, so its blocks are seen only if it passes them on to libc's; otherwise only the "
                "mappings that it makes through libc are");
  } else if (hidden != libc) {
    redirect_other_entrances(*hidden, own);
    redirect_namesakes(*hidden, own);
    note_unseen(
        *hidden,
        " is an allocator too: malloc and new are tracked in its place, but blocks from its own functions, such "
        "as mallocx, are seen only as the mappings that it makes");
  }
}

}  // namespace nmt::track
