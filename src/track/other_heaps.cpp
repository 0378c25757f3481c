#include "track/other_heaps.h"

#include <malloc.h>

#include "base/fixed_text.h"
#include "base/split.h"
#include "stack/exports.h"
#include "track/allocator.h"
#include "track/environment.h"
#include "track/regions.h"

namespace nmt::track {
namespace {

// Ours call none of their namesakes in libc, so these can all lead to ours.
constexpr std::string_view kRedirected =
    "malloc free calloc realloc reallocarray free_sized free_aligned_sized memalign aligned_alloc posix_memalign "
    "valloc pvalloc malloc_usable_size __libc_malloc __libc_free __libc_calloc __libc_realloc __libc_memalign "
    "__libc_valloc __libc_pvalloc mallinfo mallinfo2 malloc_trim mmap mmap64 munmap mprotect mremap _exit";

struct mallinfo2 (*g_libc_figures)() noexcept = nullptr;
bool g_libc_heap_is_used = false;

int protection_at(const stack::Module& module, std::uintptr_t address) noexcept {
  for (const Elf64_Phdr& segment : module.segments) {
    if (segment.p_type != PT_LOAD || address - module.bias() - segment.p_vaddr >= segment.p_memsz) continue;
    return PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
           ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
  }
  return PROT_READ;
}

// RTLD_DEEPBIND, ctypes and Java's FFM ask libc itself for `free`, which would abort on our blocks. All of them read
// its table of symbols.
void redirect_exports(const link_map& libc) noexcept {
  const stack::Module* const module = stack::module_at(reinterpret_cast<std::uintptr_t>(libc.l_ld));
  if (module == nullptr) return;
  const std::span<Elf64_Sym> symbols = stack::exports_of(*module).symbols;
  const auto table = reinterpret_cast<std::uintptr_t>(symbols.data());
  const std::uintptr_t start = round_down(table, sys::page_size());
  const std::size_t size = table + symbols.size_bytes() - start;
  const int protection = protection_at(*module, table);
  if (sys::call(SYS_mprotect, start, size, protection | PROT_WRITE) != 0) {
    return add_blind_spot("libc's symbols cannot be changed, so code that looks up libc's own malloc is not seen");
  }
  const link_map& own = stack::own_loader_entry();
  for (std::string_view rest = kRedirected; !rest.empty();) {
    const std::string_view name = take_until(rest, ' ');
    const auto ours = reinterpret_cast<std::uintptr_t>(stack::address_of_export(own, name));
    Elf64_Sym* const symbol = stack::find_export(libc, name);
    if (symbol != nullptr && ours != 0) shared::store(symbol->st_value, ours - libc.l_addr);
  }
  sys::call(SYS_mprotect, start, size, protection);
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
  const struct mallinfo2 figures = g_libc_figures();
  if (figures.arena + figures.hblkhd != 0) shared::store(g_libc_heap_is_used, true);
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

void meet_other_heaps() noexcept {
  const link_map& own = stack::own_loader_entry();
  const link_map* const libc = stack::first_to_export(own.l_next, "gnu_get_libc_version");
  if (libc == nullptr) return;
  // Only a whole allocator can be asked for sizes. A library that merely wraps malloc has libc's blocks.
  const link_map& hidden = *stack::first_to_export(own.l_next, "malloc_usable_size");
  look_up(g_libc_figures, *libc, "mallinfo2");
  look_up(g_foreign_heap.release, hidden, "free");
  look_up(g_foreign_heap.usable_size, hidden, "malloc_usable_size");
  if (g_foreign_heap.release != nullptr) g_foreign_heap.may_own = &hidden == libc ? libc_may_own : may_be_in_a_heap;
  redirect_exports(*libc);

  if (const link_map* const first = stack::first_to_export(_r_debug.r_map, "malloc"); first != &own) {
    note_unseen(*first,
                " has its own malloc, so its blocks are seen only if it passes them on to libc's; otherwise only the "
                "mappings that it makes through libc are");
  } else if (&hidden != libc) {
    note_unseen(hidden,
                " is an allocator too: blocks from its operator new and its own functions are not seen, only the "
                "mappings that it makes through libc");
  }
}

}  // namespace nmt::track
