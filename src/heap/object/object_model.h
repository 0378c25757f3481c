#pragma once

#include <string>
#include <vector>

#include "base/sizes.h"
#include "heap/object/klass.h"
#include "heap/object/object.h"

namespace nmt::heap {

// How objects lie in memory. A compressed pointer is the distance from its area's base, in steps of 8 bytes.
//
//                             0      8       12       16       20    24
// compressed class pointers   | mark | class | length | elements ...         an instance's fields start at 12
// plain ones                  | mark | class          | length | gap | ...   an instance's fields start at 16
class ObjectModel {
 public:
  // A null base means plain pointers. No object may start at `heap_base`, which stands for null.
  ObjectModel(std::byte* heap_base, const std::byte* class_base) : heap_base_(heap_base), class_base_(class_base) {}

  std::uint32_t header_size() const { return class_base_ != nullptr ? 12 : 16; }
  std::uint32_t reference_size() const { return heap_base_ != nullptr ? 4 : 8; }
  std::uint32_t size_of(FieldType type) const;

  // Orders fields as HotSpot 8 does: by falling width, then the references, with small ones in the header's gap.
  Shape instance_shape(std::string name, std::vector<Field> fields) const;
  Shape array_shape(std::string name, FieldType element) const;

  static std::size_t size_of(const Layout& layout, std::size_t length) {
    return round_up(layout.base_size + length * layout.element_size, kObjectAlignment);
  }
  std::size_t size_of(const Object* object, const Layout& layout) const {
    return layout.element_size == 0 ? layout.base_size : size_of(layout, length_of(object));
  }
  std::size_t size_of(const Object* object) const { return size_of(object, klass_of(object).layout); }

  // `memory` may hold anything.
  Object* initialise(std::byte* memory, const Klass& klass, std::uint32_t length) const {
    const bool blank = klass.layout.is_primitive_array();
    if (!blank) std::memset(memory, 0, size_of(klass.layout, length));
    write_at(memory, MarkWord{}.with_blank(blank));
    if (class_base_ != nullptr) {
      write_at(memory + sizeof(MarkWord), compress(reinterpret_cast<const std::byte*>(&klass), class_base_));
    } else {
      write_at(memory + sizeof(MarkWord), reinterpret_cast<std::uintptr_t>(&klass));
    }
    if (klass.layout.element_size != 0) write_at(memory + header_size(), length);
    return object_at(memory);
  }

  const Klass& klass_of(const Object* object) const {
    const std::byte* const field = address_of(object) + sizeof(MarkWord);
    if (class_base_ == nullptr) return *reinterpret_cast<const Klass*>(read_at<std::uintptr_t>(field));
    return *reinterpret_cast<const Klass*>(class_base_ + read_at<std::uint32_t>(field) * kObjectAlignment);
  }
  std::uint32_t length_of(const Object* array) const {
    return read_at<std::uint32_t>(address_of(array) + header_size());
  }
  // A blank array is zeroed here, and not when it is made. Most never are, so only their headers are written and moved.
  std::byte* elements_of(Object* array) const;

  // The mark word is passed in, since a forwarding address may have replaced the object's own. The two
  // places may overlap if `to` is the lower.
  static void move(const Object* object, MarkWord mark, const Layout& layout, std::size_t size, std::byte* to) {
    const std::byte* const from = address_of(object);
    write_at(to, mark);
    if (mark.is_blank()) {
      // The class and the length take one word, or two.
      write_at(to + 8, read_at<std::uint64_t>(from + 8));
      if (layout.base_size > 16) write_at(to + 16, read_at<std::uint64_t>(from + 16));
    } else {
      std::memmove(to + sizeof mark, from + sizeof mark, size - sizeof mark);
    }
  }

  Object* load(Slot slot) const {
    if (heap_base_ == nullptr) return reinterpret_cast<Object*>(read_at<std::uintptr_t>(slot.address));
    const auto compressed = read_at<std::uint32_t>(slot.address);
    return compressed == 0 ? nullptr : object_at(heap_base_ + compressed * kObjectAlignment);
  }
  // Without the write barrier: see Heap::store.
  void store(Slot slot, Object* value) const {
    if (heap_base_ == nullptr) return write_at(slot.address, reinterpret_cast<std::uintptr_t>(value));
    write_at(slot.address, value == nullptr ? 0 : compress(address_of(value), heap_base_));
  }

  // An object's references, in address order.
  std::size_t slot_count(const Object* object) const {
    const Layout& layout = klass_of(object).layout;
    if (!layout.has_references) return 0;
    return layout.element_size != 0 ? length_of(object) : layout.references + (layout.reference_in_gap ? 1 : 0);
  }
  Slot slot(Object* object, std::size_t index) const {
    const Layout& layout = klass_of(object).layout;
    if (layout.reference_in_gap && index-- == 0) return {address_of(object) + header_size()};
    return {address_of(object) + layout.first_reference + index * reference_size()};
  }
  template <class Visit>
  void for_each_slot(Object* object, const Layout& layout, Visit&& visit) const {
    if (!layout.has_references) return;
    if (layout.reference_in_gap) visit(Slot{address_of(object) + header_size()});
    std::byte* address = address_of(object) + layout.first_reference;
    const std::size_t step = reference_size();
    for (std::size_t left = layout.element_size != 0 ? length_of(object) : layout.references; left != 0; --left) {
      visit(Slot{address});
      address += step;
    }
  }

 private:
  static std::uint32_t compress(const std::byte* address, const std::byte* base) {
    return static_cast<std::uint32_t>(static_cast<std::size_t>(address - base) / kObjectAlignment);
  }

  std::byte* heap_base_;
  const std::byte* class_base_;
};

}  // namespace nmt::heap
