// One open ELF file, with its separate debug file if it has one.
#pragma once

#include <elfutils/libdwfl.h>

#include <optional>

#include "symbols/debug_info.h"
#include "symbols/range_index.h"
#include "symbols/symbolizer.h"

namespace nmt::symbols {

class Image {
 public:
  // `debug_directories` are as libdwfl takes them: separated by colons.
  Image(const std::string& path, const Binary& wanted, std::string debug_directories, Effort effort);
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  Availability availability() const { return availability_; }
  // As Symbolizer::locate, for a file that was found.
  std::vector<Location> locate(std::uint64_t address);

 private:
  struct Symbol {
    const char* name;
    bool is_local;
  };

  void load();
  bool has_system_debug_file() const;

  Effort effort_;
  std::string debug_directories_;
  char* debug_directories_text_;
  Dwfl_Callbacks callbacks_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_{nullptr, dwfl_end};
  Dwfl_Module* module_ = nullptr;
  Availability availability_ = Availability::missing;

  bool loaded_ = false;
  RangeIndex<Symbol> symbols_;  // libdwfl would search all of them for each address
  std::optional<DebugInfo> debug_info_;
  Dwarf_Addr debug_bias_ = 0;
};

}  // namespace nmt::symbols
