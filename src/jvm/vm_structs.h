// HotSpot's description of itself: the tables of fields and types that libjvm exports for debuggers, also when it is
// stripped. They are filled in by libjvm's static constructors.
#pragma once

#include <optional>
#include <string_view>

#include "jvm/memory.h"
#include "stack/modules.h"

namespace nmt::jvm {

class VmStructs {
 public:
  static bool is_exported_by(const stack::Module& libjvm) noexcept;
  explicit VmStructs(const stack::Module& libjvm) noexcept;

  // A name is "Type::field", or several of those joined by '|' where releases differ. A static field gives its
  // address and any other its offset.
  std::optional<Address> find(std::string_view names) const noexcept;

  // As find, but a name that is not there gives zero and becomes missing().
  Address require(std::string_view names) noexcept;
  std::size_t require_size(std::string_view type) noexcept;
  std::string_view missing() const noexcept { return missing_; }

  // Where the value of a -XX flag is, or zero.
  Address flag(std::string_view name) noexcept;

 private:
  struct Table {
    Address first;
    std::size_t stride;
    std::size_t type_name;
  };

  const stack::Module& libjvm_;
  Table fields_;
  Table types_;
  std::size_t field_name_;
  std::string_view missing_;
};

}  // namespace nmt::jvm
