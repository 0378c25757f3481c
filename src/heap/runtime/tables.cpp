#include "heap/runtime/tables.h"

#include <string>

#include "heap/runtime/vm.h"

namespace nmt::heap {

Object* StringTable::make_string(std::uint64_t number, bool permanent) {
  const auto make = [&](const Klass& klass, std::size_t length) {
    return permanent ? vm_.make_permanent(klass, length) : vm_.make(klass, length);
  };
  const std::string text = std::to_string(number);
  const Local characters{vm_.roots().frames, make(*vm_.classes().known().chars, text.size())};
  std::byte* const elements = vm_.model().elements_of(characters.get());
  for (std::size_t index = 0; index < text.size(); ++index) write_at<char16_t>(elements + 2 * index, text[index]);
  Object* const string = make(*vm_.classes().known().string, 0);
  vm_.store(string, 0, characters.get());
  return string;
}

Object* StringTable::intern(std::uint64_t number) {
  Object* string = make_string(number, false);
  if (const auto known = entries_.find(number); known != entries_.end()) {
    return vm_.roots().interned.get(known->second.string);
  }
  // JDK 6 copies the string into PermGen. Later ones enter the caller's own.
  if (vm_.has_perm_gen()) string = make_string(number, true);
  const Handle handle = vm_.roots().interned.add(string);
  entries_[number] = {handle};
  numbers_[handle] = number;
  return string;
}

Object* StringTable::literal(std::uint64_t number) {
  Object* const string = intern(number);
  if (!std::exchange(entries_[number].is_literal, true)) vm_.roots().constants.add(string);
  return string;
}

void StringTable::forget_dead() {
  vm_.roots().interned.drain([this](Handle handle) { entries_.erase(numbers_[handle]); });
}

void Reflection::invoke(std::uint64_t method) {
  // A collection in here leaves this entry alone, as it has no accessor yet.
  Method& state = methods_[method];
  if (!state.accessor && ++state.calls > vm_.flags().inflation_threshold) {
    state.accessor = vm_.roots().soft.add(vm_.classes().make_accessor_loader());
  }
  state.last_call = vm_.clock();
}

void Reflection::clear_unused_for(std::optional<std::chrono::microseconds> time) {
  for (auto& [number, method] : methods_) {
    if (!method.accessor || (time && vm_.clock() - method.last_call <= *time)) continue;
    vm_.roots().soft.remove(*method.accessor);
    method = {};
  }
}

}  // namespace nmt::heap
