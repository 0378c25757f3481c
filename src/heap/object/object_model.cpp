#include "heap/object/object_model.h"

#include <algorithm>

namespace nmt::heap {

std::uint32_t ObjectModel::size_of(FieldType type) const {
  // The low two bits of a primitive type's number are the logarithm of its size.
  return type == FieldType::reference ? reference_size() : 1U << (static_cast<unsigned>(type) & 3);
}

Shape ObjectModel::instance_shape(std::string name, std::vector<Field> fields) const {
  const auto rank = [&](const Field& field) { return field.type == FieldType::reference ? 0 : size_of(field.type); };
  std::ranges::stable_sort(fields, std::greater{}, rank);

  Layout layout;
  std::uint32_t end = header_size();
  const auto place = [&](Field& field) {
    field.offset = static_cast<std::uint32_t>(round_up(end, size_of(field.type)));
    end = field.offset + size_of(field.type);
  };
  if (!fields.empty() && rank(fields.front()) == 8 && end % 8 != 0) {
    for (Field& field : fields) {
      if (round_up(end, size_of(field.type)) + size_of(field.type) > round_up(header_size(), 8)) continue;
      place(field);
      layout.reference_in_gap = field.type == FieldType::reference;
    }
  }
  for (Field& field : fields) {
    if (field.offset != 0) continue;
    place(field);
    if (field.type == FieldType::reference && layout.references++ == 0) layout.first_reference = field.offset;
  }
  layout.base_size = static_cast<std::uint32_t>(round_up(end, kObjectAlignment));
  layout.has_references = layout.references != 0 || layout.reference_in_gap;
  return {.name = std::move(name), .fields = std::move(fields), .layout = layout};
}

Shape ObjectModel::array_shape(std::string name, FieldType element) const {
  const auto base = static_cast<std::uint32_t>(round_up(header_size() + sizeof(std::uint32_t), kObjectAlignment));
  return {.name = std::move(name),
          .element_type = element,
          .layout = {.base_size = base,
                     .element_size = size_of(element),
                     .first_reference = base,
                     .has_references = element == FieldType::reference}};
}

std::byte* ObjectModel::elements_of(Object* array) const {
  const std::size_t base = klass_of(array).layout.base_size;
  if (array->mark.is_blank()) {
    std::memset(address_of(array) + base, 0, size_of(array) - base);
    array->mark = array->mark.with_blank(false);
  }
  return address_of(array) + base;
}

}  // namespace nmt::heap
