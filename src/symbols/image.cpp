#include "symbols/image.h"

#include <sys/stat.h>

#include <cstring>
#include <tuple>

#include "symbols/names.h"

namespace nmt::symbols {
namespace {

bool is_same_build(Dwfl_Module* module, const struct stat& file, const Binary& wanted) {
  if (wanted.build_id.empty()) {
    return static_cast<std::uint64_t>(file.st_size) == wanted.file_bytes && file.st_mtime == wanted.file_mtime;
  }
  const unsigned char* id = nullptr;
  GElf_Addr address = 0;
  const int size = dwfl_module_build_id(module, &id, &address);
  // A record keeps only the start of a very long id.
  return size > 0 && std::string_view(reinterpret_cast<const char*>(id), size).starts_with(wanted.build_id);
}

}  // namespace

Image::Image(const std::string& path, const Binary& wanted, std::string debug_directories, Effort effort)
    : effort_(effort),
      debug_directories_(std::move(debug_directories)),
      debug_directories_text_(debug_directories_.data()),
      callbacks_{nullptr, dwfl_standard_find_debuginfo, dwfl_offline_section_address, &debug_directories_text_} {
  // A record from elsewhere can name anything, also a pipe that would never open.
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return;
  session_.reset(dwfl_begin(&callbacks_));
  if (!session_) return;
  module_ = dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
  dwfl_report_end(session_.get(), nullptr, nullptr);
  if (module_ == nullptr) return;
  availability_ = is_same_build(module_, file, wanted) ? Availability::found : Availability::changed;
}

void Image::load() {
  const int count = dwfl_module_getsymtab(module_);
  for (int i = 0; i < count; ++i) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    const char* name = dwfl_module_getsym_info(module_, i, &symbol, &address, nullptr, nullptr, nullptr);
    if (name == nullptr || symbol.st_shndx == SHN_UNDEF) continue;
    const int type = GELF_ST_TYPE(symbol.st_info);
    if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) continue;
    symbols_.add(address, address + symbol.st_size, {name, GELF_ST_BIND(symbol.st_info) == STB_LOCAL});
  }
  // Of a function's several names, the one that programs call: strdup, not __strdup or __GI___strdup.
  const auto obscurity = [](const Symbol& symbol) {
    return std::tuple{symbol.is_local, std::strspn(symbol.name, "_"), std::strcspn(symbol.name, "@"),
                      std::string_view{symbol.name}};
  };
  symbols_.sort([&](const Symbol& a, const Symbol& b) { return obscurity(a) > obscurity(b); });
  loaded_ = true;
  if (effort_ == Effort::without_system_lines && has_system_debug_file()) return;
  if (Dwarf* dwarf = dwfl_module_getdwarf(module_, &debug_bias_)) debug_info_.emplace(dwarf);
}

bool Image::has_system_debug_file() const {
  const char* path = nullptr;
  dwfl_module_info(module_, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, &path);
  return path != nullptr && std::strstr(path, "/usr/lib/debug/") != nullptr;
}

std::vector<Location> Image::locate(std::uint64_t address) {
  if (!loaded_) load();
  std::vector<Location> locations = debug_info_ ? debug_info_->locate(address - debug_bias_) : std::vector<Location>{};
  if (const Symbol* symbol = symbols_.find(address)) {
    if (locations.empty()) locations.emplace_back();
    locations.back().function = readable_name(symbol->name);
  }
  return locations;
}

}  // namespace nmt::symbols
