#include "symbols/debug_info.h"

#include <dwarf.h>

#include "symbols/names.h"

namespace nmt::symbols {
namespace {

// Far past real code; only a damaged file gets here.
constexpr int kMaxNesting = 1000;

template <class Visit>
void for_each_range(Dwarf_Die& die, Visit visit) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) visit(start, end);
}

const char* mangled_name(Dwarf_Die& die) {
  Dwarf_Attribute attribute;
  const char* name = dwarf_formstring(dwarf_attr_integrate(&die, DW_AT_linkage_name, &attribute));
  return name != nullptr ? name : dwarf_formstring(dwarf_attr_integrate(&die, DW_AT_MIPS_linkage_name, &attribute));
}

bool is_named_scope(int tag) {
  return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
         tag == DW_TAG_union_type;
}

// Moves `scope` to its block or inlined call that holds the address.
bool enter_inner_scope(Dwarf_Die& scope, Dwarf_Addr address) {
  Dwarf_Die child;
  for (int end = dwarf_child(&scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) && dwarf_haspc(&child, address) == 1) {
      scope = child;
      return true;
    }
  }
  return false;
}

void set_place(Location& location, const char* file, std::uint64_t line) {
  location.file = file != nullptr ? file : "";
  location.line = static_cast<std::uint32_t>(line);
}

void set_place_of_call(Location& location, Dwarf_Die& unit, Dwarf_Die& call) {
  Dwarf_Attribute attribute;
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr(&call, DW_AT_call_file, &attribute), &file) != 0) return;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return;
  dwarf_formudata(dwarf_attr(&call, DW_AT_call_line, &attribute), &line);
  set_place(location, dwarf_filesrc(files, file, nullptr, nullptr), line);
}

}  // namespace

DebugInfo::DebugInfo(Dwarf* dwarf) {
  Dwarf_Die die;
  Dwarf_CU* next = nullptr;
  while (dwarf_get_units(dwarf, next, &next, nullptr, nullptr, &die, nullptr) == 0) {
    Unit& unit = units_.emplace_back(Unit{die, die});
    for_each_range(die, [&](Dwarf_Addr start, Dwarf_Addr end) { unit_ranges_.add(start, end, &unit); });
  }
  unit_ranges_.sort();
}

void DebugInfo::index_functions(Unit& unit, Dwarf_Die parent, const std::string& scope, int depth) {
  if (depth > kMaxNesting) return;
  Dwarf_Die die;
  for (int end = dwarf_child(&parent, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_subprogram) {
      for_each_range(die, [&](Dwarf_Addr low, Dwarf_Addr high) { unit.functions.add(low, high, die); });
      if (!scope.empty() && dwarf_hasattr(&die, DW_AT_linkage_name) == 0) scopes_.emplace(die.addr, scope);
    }
    if (is_named_scope(tag)) {
      const char* name = dwarf_diename(&die);
      const char* unnamed = tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";
      index_functions(unit, die, scope + (name != nullptr ? name : unnamed) + "::", depth + 1);
    } else if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || tag == DW_TAG_module) {
      index_functions(unit, die, scope, depth + 1);
    }
  }
}

std::string DebugInfo::function_name(Dwarf_Die function) const {
  if (const char* mangled = mangled_name(function); mangled != nullptr && mangled[0] == '_' && mangled[1] == 'Z') {
    return readable_name(mangled);
  }
  const char* name = dwarf_diename(&function);
  if (name == nullptr) return {};
  // An inlined call refers to its function, and that to its declaration, which is what stands in the scope.
  for (const int link : {DW_AT_abstract_origin, DW_AT_abstract_origin, DW_AT_specification}) {
    Dwarf_Attribute attribute;
    Dwarf_Die linked;
    if (dwarf_formref_die(dwarf_attr(&function, link, &attribute), &linked) != nullptr) function = linked;
  }
  const auto scope = scopes_.find(function.addr);
  return scope != scopes_.end() ? scope->second + name : name;
}

std::vector<Location> DebugInfo::locate(Dwarf_Addr address) {
  Unit** const found = unit_ranges_.find(address);
  if (found == nullptr) return {};
  Unit& unit = **found;
  if (!unit.indexed) {
    Dwarf_Die split{};
    dwarf_cu_info(unit.die.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
    if (split.addr != nullptr) unit.contents = split;
    index_functions(unit, unit.contents, "", 0);
    unit.functions.sort();
    unit.indexed = true;
  }

  std::vector<Location> outermost_first(1);
  if (const Dwarf_Die* function = unit.functions.find(address)) {
    Dwarf_Die scope = *function;
    outermost_first.back().function = function_name(scope);
    for (int depth = 0; depth < kMaxNesting && enter_inner_scope(scope, address); ++depth) {
      if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
      set_place_of_call(outermost_first.back(), unit.die, scope);
      outermost_first.push_back({function_name(scope)});
    }
  }
  if (Dwarf_Line* line = dwarf_getsrc_die(&unit.die, address)) {
    int number = 0;
    dwarf_lineno(line, &number);
    set_place(outermost_first.back(), dwarf_linesrc(line, nullptr, nullptr), number);
  }
  return {outermost_first.rbegin(), outermost_first.rend()};
}

}  // namespace nmt::symbols
