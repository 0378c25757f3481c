#include "jvm/vm_structs.h"

#include "base/split.h"
#include "stack/exports.h"

namespace nmt::jvm {
namespace {

Address exported_value(const stack::Module& libjvm, std::string_view name) noexcept {
  const void* const place = stack::address_of_export(*libjvm.loader_entry, name);
  return place != nullptr ? *static_cast<const Address*>(place) : 0;
}

bool is_text(Address pointer_place, std::string_view wanted) noexcept {
  const char* const text = read<const char*>(pointer_place);
  return text != nullptr && text[0] == wanted[0] && std::strncmp(text, wanted.data(), wanted.size()) == 0 &&
         text[wanted.size()] == '\0';
}

}  // namespace

bool VmStructs::is_exported_by(const stack::Module& libjvm) noexcept {
  return exported_value(libjvm, "gHotSpotVMStructs") != 0 && exported_value(libjvm, "gHotSpotVMTypes") != 0;
}

VmStructs::VmStructs(const stack::Module& libjvm) noexcept
    : libjvm_(libjvm),
      fields_{exported_value(libjvm, "gHotSpotVMStructs"), exported_value(libjvm, "gHotSpotVMStructEntryArrayStride"),
              exported_value(libjvm, "gHotSpotVMStructEntryTypeNameOffset")},
      types_{exported_value(libjvm, "gHotSpotVMTypes"), exported_value(libjvm, "gHotSpotVMTypeEntryArrayStride"),
             exported_value(libjvm, "gHotSpotVMTypeEntryTypeNameOffset")},
      field_name_(exported_value(libjvm, "gHotSpotVMStructEntryFieldNameOffset")) {}

std::optional<Address> VmStructs::find(std::string_view names) const noexcept {
  while (!names.empty()) {
    std::string_view field = take_until(names, '|');
    const std::string_view type = take_until(field, ':');
    field.remove_prefix(1);
    for (Address entry = fields_.first; fields_.stride != 0 && read(entry + fields_.type_name) != 0;
         entry += fields_.stride) {
      if (!is_text(entry + fields_.type_name, type) || !is_text(entry + field_name_, field)) continue;
      const bool is_static =
          read<std::int32_t>(entry + exported_value(libjvm_, "gHotSpotVMStructEntryIsStaticOffset")) != 0;
      return read(entry + exported_value(libjvm_, is_static ? "gHotSpotVMStructEntryAddressOffset"
                                                            : "gHotSpotVMStructEntryOffsetOffset"));
    }
  }
  return std::nullopt;
}

Address VmStructs::require(std::string_view names) noexcept {
  const std::optional<Address> found = find(names);
  if (!found) missing_ = names;
  return found.value_or(0);
}

std::size_t VmStructs::require_size(std::string_view type) noexcept {
  for (Address entry = types_.first; types_.stride != 0 && read(entry + types_.type_name) != 0;
       entry += types_.stride) {
    if (is_text(entry + types_.type_name, type))
      return read(entry + exported_value(libjvm_, "gHotSpotVMTypeEntrySizeOffset"));
  }
  missing_ = type;
  return 0;
}

Address VmStructs::flag(std::string_view name) noexcept {
  const Address table = require("JVMFlag::flags|Flag::flags");
  const Address count = require("JVMFlag::numFlags|Flag::numFlags");
  const Address name_offset = require("JVMFlag::_name|Flag::_name");
  const Address value_offset = require("JVMFlag::_addr|Flag::_addr");
  const std::size_t size = require_size(find("Flag::flags") ? "Flag" : "JVMFlag");
  if (!missing_.empty()) return 0;
  for (Address entry = read(table), end = entry + read(count) * size; entry != end; entry += size) {
    if (is_text(entry + name_offset, name)) return read(entry + value_offset);
  }
  return 0;
}

}  // namespace nmt::jvm
