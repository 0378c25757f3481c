// Inlined functions, files and lines from DWARF.
// libdw's own look-ups need .debug_aranges, which clang leaves out, and walk a whole unit for each address. So units
// are indexed by address at the start, and a unit's functions when it is first asked about.
#pragma once

#include <elfutils/libdw.h>

#include <deque>
#include <unordered_map>

#include "symbols/range_index.h"
#include "symbols/symbolizer.h"

namespace nmt::symbols {

class DebugInfo {
 public:
  explicit DebugInfo(Dwarf* dwarf);

  // As Symbolizer::locate.
  std::vector<Location> locate(Dwarf_Addr address);

 private:
  struct Unit {
    Dwarf_Die die;       // has the ranges and the lines
    Dwarf_Die contents;  // the same, unless the unit is split into a .dwo file
    bool indexed = false;
    RangeIndex<Dwarf_Die> functions;
  };

  void index_functions(Unit& unit, Dwarf_Die parent, const std::string& scope, int depth);
  std::string function_name(Dwarf_Die function) const;

  std::deque<Unit> units_;
  RangeIndex<Unit*> unit_ranges_;
  // "space::Class::" for the functions that have no mangled name to tell it, by the address of their entry.
  std::unordered_map<const void*, std::string> scopes_;
};

}  // namespace nmt::symbols
