#include "stack/symbols.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/system.h"
#include "base/tables.h"

// libstdc++'s demangler, in the form that never allocates. It comes from the static library.
extern "C" int __gcclibcxx_demangle_callback(const char* mangled, void (*append)(const char*, std::size_t, void*),
                                             void* argument);

namespace nmt::stack {
namespace {

// A file is read, never mapped: if it were truncated later, a mapping would kill the host.
class ElfFile {
 public:
  explicit ElfFile(const char* path) noexcept : file_(path, O_RDONLY | O_NONBLOCK) {
    if (file_) sys::call(SYS_fstat, file_.descriptor(), &status_);
    if (read(0, &header_, sizeof header_) && std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0) header_ = {};
  }

  bool read(std::uint64_t offset, void* into, std::size_t size) const noexcept {
    return holds(offset, size) &&
           sys::call(SYS_pread64, file_.descriptor(), into, size, offset) == static_cast<long>(size);
  }

  Elf64_Shdr section(std::size_t index) const noexcept {
    Elf64_Shdr section{};
    if (index < header_.e_shnum) read(header_.e_shoff + index * sizeof section, &section, sizeof section);
    return holds(section.sh_offset, section.sh_size) ? section : Elf64_Shdr{};
  }
  Elf64_Shdr section_of_type(std::uint32_t type) const noexcept {
    for (std::size_t index = header_.e_shnum; index-- > 0;) {
      if (const Elf64_Shdr found = section(index); found.sh_type == type) return found;
    }
    return {};
  }

  bool is(const FileIdentity& identity) const noexcept {
    if (identity.build_id_size == 0) {
      return identity.bytes == static_cast<std::uint64_t>(status_.st_size) && identity.mtime == status_.st_mtime;
    }
    FileIdentity found{};
    std::array<std::byte, 256> notes;
    for (std::size_t index = 0; index < header_.e_shnum && found.build_id_size == 0; ++index) {
      const Elf64_Shdr candidate = section(index);
      const std::size_t size = std::min(notes.size(), candidate.sh_size);
      if (candidate.sh_type == SHT_NOTE && read(candidate.sh_offset, notes.data(), size)) {
        read_build_id({notes.data(), size}, candidate.sh_addralign, found);
      }
    }
    return found == identity;
  }

 private:
  bool holds(std::uint64_t offset, std::uint64_t size) const noexcept {
    const auto length = static_cast<std::uint64_t>(status_.st_size);
    return offset <= length && size <= length - offset;
  }

  sys::File file_;
  struct stat status_{};
  Elf64_Ehdr header_{};
};

}  // namespace

// Few names are ever asked for, and a JVM's start would wait for tens of thousands to be sorted. So functions are only
// chained by the stretch of code in which they start.
class SymbolTable {
 public:
  bool load(const char* path, const FileIdentity& identity, std::uint32_t section_type) noexcept {
    const ElfFile file{path};
    const Elf64_Shdr symbols = file.section_of_type(section_type);
    if (symbols.sh_size == 0 || !file.is(identity)) return false;
    const Elf64_Shdr names = file.section(symbols.sh_link);
    names_ = tables::allocate_array<char>(names.sh_size + 1);
    functions_ = tables::allocate_array<Function>(symbols.sh_size / sizeof(Elf64_Sym) + 1);
    if (names_ == nullptr || functions_ == nullptr || !file.read(names.sh_offset, names_, names.sh_size)) return false;

    std::uint32_t count = 0;
    std::array<Elf64_Sym, 1024> batch;
    for (std::size_t done = 0; done < symbols.sh_size; done += sizeof batch) {
      const std::size_t size = std::min(sizeof batch, symbols.sh_size - done);
      if (!file.read(symbols.sh_offset + done, batch.data(), size)) break;
      for (const Elf64_Sym& symbol : std::span{batch.data(), size / sizeof(Elf64_Sym)}) {
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0 || symbol.st_name >= names.sh_size)
          continue;
        const auto start = static_cast<std::uint32_t>(symbol.st_value);
        const auto size_of_code = static_cast<std::uint32_t>(symbol.st_size);
        ++count;
        functions_[count] = {start, size_of_code, symbol.st_name, std::exchange(chains_[chain_of(start)], count)};
        longest_ = std::max(longest_, size_of_code);
      }
    }
    is_full_ = section_type == SHT_SYMTAB;
    return true;
  }

  std::string_view name_at(std::uint64_t address) const noexcept {
    const Function* const function = function_at(address);
    return function != nullptr ? names_ + function->name : "";
  }
  std::uint64_t start_of_function_at(std::uint64_t address) const noexcept {
    const Function* const function = function_at(address);
    return function != nullptr ? address - function->distance_to(address) : address;
  }

  bool is_full() const noexcept { return is_full_; }

 private:
  static constexpr std::size_t kStretch = 4096;
  static constexpr std::size_t kChains = 1024;

  struct Function {
    std::uint32_t start;  // the low bits are enough: a module's code spans less than 4 GiB
    std::uint32_t size;
    std::uint32_t name;
    std::uint32_t next;  // in its chain, which zero ends

    std::uint32_t distance_to(std::uint64_t address) const noexcept {
      return static_cast<std::uint32_t>(address) - start;
    }
  };

  static std::size_t chain_of(std::uint64_t address) noexcept { return address / kStretch % kChains; }

  const Function* function_at(std::uint64_t address) const noexcept {
    // Of several names for one function, the shortest is the public one: strdup, not __strdup.
    const auto rank = [&](const Function& function) {
      return std::pair{function.distance_to(address), std::strlen(names_ + function.name)};
    };
    const Function* best = nullptr;
    for (std::size_t back = 0; best == nullptr && back < std::min(longest_ / kStretch + 2, kChains); ++back) {
      for (auto index = chains_[chain_of(address - back * kStretch)]; index != 0; index = functions_[index].next) {
        const Function& function = functions_[index];
        if (function.distance_to(address) >= function.size) continue;
        if (best == nullptr || rank(function) < rank(*best)) best = &function;
      }
    }
    return best;
  }

  char* names_;
  Function* functions_;
  std::array<std::uint32_t, kChains> chains_;
  std::uint32_t longest_;
  bool is_full_;
};

namespace {

const SymbolTable* symbols_of(Module& module) noexcept {
  if (module.symbols != nullptr) return module.symbols;
  module.symbols = tables::allocate_array<SymbolTable>(1);
  if (module.symbols == nullptr) return nullptr;

  const FileIdentity& identity = module.identity;
  FixedText<127> debug_file;
  debug_file << "/usr/lib/debug/.build-id/";
  for (std::size_t i = 0; i < identity.build_id_size; ++i) debug_file << Hex{identity.build_id[i], 2} << (i ? "" : "/");
  debug_file << ".debug";
  if (!module.symbols->load(module.path.data(), identity, SHT_SYMTAB) &&
      !module.symbols->load(debug_file.c_str(), identity, SHT_SYMTAB)) {
    module.symbols->load(module.path.data(), identity, SHT_DYNSYM);
  }
  return module.symbols;
}

}  // namespace

std::string_view symbol_at(Module& module, std::uint64_t return_address) noexcept {
  const SymbolTable* const symbols = symbols_of(module);
  return symbols != nullptr ? symbols->name_at(return_address - 1) : "";
}

std::uint64_t first_return_address(Module& module, std::uint64_t return_address) noexcept {
  const SymbolTable* const symbols = symbols_of(module);
  return symbols != nullptr ? symbols->start_of_function_at(return_address - 1) + 1 : return_address;
}

bool has_full_symbols(Module& module) noexcept {
  const SymbolTable* const symbols = symbols_of(module);
  return symbols != nullptr && symbols->is_full();
}

void append_demangled(FunctionName& name, std::string_view terminated_symbol) noexcept {
  const std::size_t before = name.view().size();
  const auto append = [](const char* text, std::size_t size, void* into) {
    *static_cast<FunctionName*>(into) << std::string_view{text, size};
  };
  if (terminated_symbol.starts_with("_Z") && terminated_symbol.size() < 4096 &&
      __gcclibcxx_demangle_callback(terminated_symbol.data(), append, &name) == 0) {
    return;
  }
  name.truncate(before);
  // The compiler's copies of a C function, such as parse.constprop.0 and parse.cold, are still that function.
  name << std::string_view{terminated_symbol.data(),
                           std::min(terminated_symbol.find('.', 1), terminated_symbol.size())};
}

std::string_view without_parameters(std::string_view demangled) noexcept {
  int depth = 0;
  for (std::size_t i = demangled.rfind(')') + 1; i-- > 0;) {
    depth += demangled[i] == ')' ? 1 : demangled[i] == '(' ? -1 : 0;
    if (depth == 0) return i == 0 ? demangled : std::string_view{demangled.data(), i};
  }
  return demangled;
}

}  // namespace nmt::stack
