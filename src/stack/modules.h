// The ELF files that stacks have passed through. A module outlives its unloading, and serves again, with its id and
// its rules, when the same file comes back at any address.
#pragma once

#include <link.h>

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "stack/rule.h"

namespace nmt::stack {

class SymbolTable;

enum class Role : std::uint8_t { library, program, loader, libc, cpp_runtime, tracker };

// Where a module is loaded, in one word so that it is read whole. Empty while it is not.
struct alignas(8) Extent {
  std::uint64_t first_page : 44;
  std::uint64_t pages : 20;  // rules are keyed by 32 bits; only data lies further out

  std::uintptr_t start() const noexcept { return std::uintptr_t{first_page} << 12; }
  std::size_t size() const noexcept { return std::size_t{pages} << 12; }
  bool contains(std::uintptr_t address) const noexcept { return address - start() < size(); }
};

// What tells one file from another of the same name.
struct FileIdentity {
  std::array<std::uint8_t, 32> build_id;
  std::uint8_t build_id_size;
  std::uint64_t bytes;  // these two only without a build id
  std::int64_t mtime;
  bool operator==(const FileIdentity&) const = default;
};

struct Module {
  Extent extent;
  std::uint64_t first_address;  // the ELF file's own address of the extent's start
  RuleTable rules;
  std::uint16_t id;  // from 1
  Role role;
  std::string_view path;  // terminated
  FileIdentity identity;
  const link_map* loader_entry;
  std::span<const Elf64_Phdr> segments;
  SymbolTable* symbols;  // read on first use
  void* observer_data;
  Module* older;

  std::uintptr_t bias() const noexcept { return extent.start() - first_address; }
  std::string_view file_name() const noexcept {
    const std::size_t start = path.rfind('/') + 1;
    return {path.data() + start, path.size() - start};
  }
};

// Both are called on the side stack.
struct Observer {
  void (*on_loaded)(Module&) noexcept;
  // Asked once for each return address, given as the ELF file counts it. The answer comes back in its frames.
  std::uint8_t (*mark)(Module&, std::uint64_t address) noexcept;
};
inline constinit Observer g_observer{};

// Takes no lock once the module is known. Null for generated code.
Module* module_at(std::uintptr_t address) noexcept;

// The most recently found first, then by Module::older.
Module* newest_module() noexcept;
Module* module_with_id(std::uint16_t id) noexcept;

void forget_module(const void* loader_entry) noexcept;

// The build id in a PT_NOTE segment, if it has one, goes into `identity`.
void read_build_id(std::span<const std::byte> notes, std::size_t alignment, FileIdentity& identity) noexcept;

}  // namespace nmt::stack
