#include "stack/modules.h"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "base/fixed_text.h"
#include "base/sizes.h"
#include "base/system.h"
#include "base/tables.h"
#include "stack/side_stack.h"

namespace nmt::stack {
namespace {

constexpr std::uint16_t kMaxModules = 0xfff0;

Module* g_newest = nullptr;
// The module that an address nearby was last found in.
std::array<Module*, 512> g_nearby{};

Module* known_module_at(std::uintptr_t address) noexcept {
  Module* module = newest_module();
  while (module != nullptr && !shared::load(module->extent).contains(address)) module = module->older;
  return module;
}

// The loader has no name for the program, and keeps a relative one as it was given, wherever the host has gone since.
bool append_mapped_path(Path& path, std::uintptr_t address) noexcept {
  const sys::File maps{"/proc/self/maps", O_RDONLY};
  std::array<char, 512> buffer;
  Path line;
  for (std::string_view text; !(text = maps.read(buffer)).empty();) {
    for (const char character : text) {
      if (character != '\n') {
        line << character;
        continue;
      }
      std::string_view rest = line.view();
      std::uintptr_t start = 0;
      std::from_chars(rest.begin(), rest.end(), start, 16);
      if (start >= address) {
        rest.remove_prefix(std::min(rest.find('/'), rest.size()));
        if (start == address) path << rest;
        return !path.empty();
      }
      line.truncate(0);
    }
  }
  return false;
}

std::span<const Elf64_Phdr> segments_of(const dl_find_object& object) noexcept {
  if (object.dlfo_link_map == _r_debug.r_map) {
    return {reinterpret_cast<const Elf64_Phdr*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)};
  }
  // A file with gaps between its segments is found one segment at a time.
  for (const auto start : {reinterpret_cast<std::uintptr_t>(object.dlfo_map_start), object.dlfo_link_map->l_addr}) {
    const auto* header = reinterpret_cast<const Elf64_Ehdr*>(start);
    if (sys::is_readable(start) && std::memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
        sys::is_readable(start + header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) - 1)) {
      return {reinterpret_cast<const Elf64_Phdr*>(start + header->e_phoff), header->e_phnum};
    }
  }
  return {};
}

Role role_of(const Module& module) noexcept {
  if (module.loader_entry == _r_debug.r_map) return Role::program;
  if (module.extent.contains(reinterpret_cast<std::uintptr_t>(&g_newest))) return Role::tracker;
  if (module.extent.contains(_r_debug.r_brk)) return Role::loader;
  const std::string_view name = module.file_name();
  if (name == "libc.so.6") return Role::libc;
  return name.starts_with("libstdc++.so") || name.starts_with("libc++") ? Role::cpp_runtime : Role::library;
}

// The extent is empty if the file makes no sense.
Module describe(const dl_find_object& object, Path& path) noexcept {
  Module module{};
  module.loader_entry = object.dlfo_link_map;
  module.segments = segments_of(object);
  const std::uintptr_t bias = module.loader_entry->l_addr;
  std::uint64_t first = UINT64_MAX;
  std::uint64_t end = 0;
  for (const Elf64_Phdr& segment : module.segments) {
    if (segment.p_type == PT_LOAD) {
      first = std::min(first, round_down(segment.p_vaddr, sys::page_size()));
      end = std::max(end, round_up(segment.p_vaddr + segment.p_memsz, 4096));
    } else if (segment.p_type == PT_NOTE && sys::is_readable(bias + segment.p_vaddr)) {
      const std::span notes{reinterpret_cast<const std::byte*>(bias + segment.p_vaddr), segment.p_filesz};
      read_build_id(notes, segment.p_align, module.identity);
    }
  }
  if (first >= end) return module;
  module.first_address = first;
  module.extent = {(bias + first) >> 12 & ((1UL << 44) - 1), std::min(end - first, 0xfffff000UL) >> 12 & 0xfffff};

  const std::string_view name = module.loader_entry->l_name;
  const bool is_program = module.loader_entry == _r_debug.r_map;
  if (name.starts_with('/') || !append_mapped_path(path, module.extent.start())) {
    path << (is_program ? reinterpret_cast<const char*>(getauxval(AT_EXECFN)) : name);
  }
  module.path = path.view();
  module.role = role_of(module);
  struct stat status{};
  if (module.identity.build_id_size == 0 && sys::call(SYS_newfstatat, AT_FDCWD, path.c_str(), &status, 0) == 0) {
    module.identity.bytes = status.st_size;
    module.identity.mtime = status.st_mtime;
  }
  return module;
}

Module* earlier_load_of(const Module& found) noexcept {
  // A file without a build id can be rebuilt within the second that its time stamp resolves.
  if (found.identity.build_id_size == 0 && found.identity.mtime + 2 > sys::unix_ms() / 1000) return nullptr;
  if (found.identity == FileIdentity{}) return nullptr;
  for (Module* module = g_newest; module != nullptr; module = module->older) {
    if (module->extent.pages == 0 && module->identity == found.identity && module->path == found.path) return module;
  }
  return nullptr;
}

Module* add_module(const dl_find_object& object, std::uintptr_t address) noexcept {
  if (Module* const added_meanwhile = known_module_at(address)) return added_meanwhile;
  Path path;
  const Module found = describe(object, path);
  if (!found.extent.contains(address)) return nullptr;

  if (Module* const module = earlier_load_of(found)) {
    module->loader_entry = found.loader_entry;
    module->segments = found.segments;
    shared::store(module->extent, found.extent);
    if (g_observer.on_loaded != nullptr) g_observer.on_loaded(*module);
    return module;
  }
  const std::uint16_t last_id = g_newest != nullptr ? g_newest->id : 0;
  Module* const module = last_id < kMaxModules ? tables::allocate_array<Module>(1) : nullptr;
  if (module == nullptr) return nullptr;
  *module = found;
  module->id = last_id + 1;
  module->path = tables::keep(found.path);
  module->older = g_newest;
  if (g_observer.on_loaded != nullptr) g_observer.on_loaded(*module);
  shared::store(g_newest, module);
  return module;
}

}  // namespace

Module* module_at(std::uintptr_t address) noexcept {
  Module*& nearby = g_nearby[(address >> 16) % g_nearby.size()];
  Module* module = shared::load(nearby);
  if (module != nullptr && shared::load(module->extent).contains(address)) return module;

  dl_find_object object;
  if (_dl_find_object(reinterpret_cast<void*>(address), &object) != 0) return nullptr;
  module = known_module_at(address);
  if (module == nullptr) on_side_stack([&] { module = add_module(object, address); });
  shared::store(nearby, module);
  return module;
}

Module* newest_module() noexcept { return shared::load(g_newest); }

Module* module_with_id(std::uint16_t id) noexcept {
  Module* module = newest_module();
  while (module != nullptr && module->id != id) module = module->older;
  return module;
}

void forget_module(const void* loader_entry) noexcept {
  on_side_stack([&] {
    for (Module* module = g_newest; module != nullptr; module = module->older) {
      if (module->loader_entry != loader_entry) continue;
      module->loader_entry = nullptr;
      shared::store(module->extent, Extent{});
    }
  });
}

void read_build_id(std::span<const std::byte> notes, std::size_t alignment, FileIdentity& identity) noexcept {
  alignment = alignment == 8 ? 8 : 4;
  for (Elf64_Nhdr note{}; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t content = round_up(sizeof note + note.n_namesz, alignment);
    if (content + note.n_descsz > notes.size()) return;
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && std::memcmp(&notes[sizeof note], "GNU", 4) == 0) {
      identity.build_id_size =
          static_cast<std::uint8_t>(std::min<std::size_t>(note.n_descsz, identity.build_id.size()));
      std::memcpy(identity.build_id.data(), notes.data() + content, identity.build_id_size);
    }
    notes = notes.subspan(std::min(round_up(content + note.n_descsz, alignment), notes.size()));
  }
}

}  // namespace nmt::stack
