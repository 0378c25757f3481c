#include "jvm/labels.h"

#include "base/tables.h"
#include "jvm/unloading.h"
#include "stack/side_stack.h"
#include "track/arena.h"
#include "track/categories.h"

namespace nmt::jvm {
namespace {

constexpr std::uint64_t kMixer = 0x9e3779b97f4a7c15;
constexpr int kBucketBits = 13;
constexpr int kRecentBits = 12;

// Threads overwrite these without a lock. One that was read half-written fails its seal.
struct Recent {
  std::uint64_t position;
  std::uint64_t unloadings;
  const Label* label;
  std::uint64_t seal;
};

struct LabelTables {
  std::array<Recent, std::size_t{1} << kRecentBits> recent;
  std::array<const Label*, std::size_t{1} << kBucketBits> by_text;  // only on the side stack
};
LabelTables* g_labels = nullptr;

Label::Role role_of(std::string_view function) noexcept {
  const auto has = [&](std::string_view part) { return function.find(part) != std::string_view::npos; };
  if (function == "jdk.internal.vm.Continuation.enterSpecial") return Label::Role::root;
  const bool is_reflection = function.starts_with("sun.reflect.") || function.starts_with("jdk.internal.reflect.");
  const bool is_glue = has("$$Lambda") || (is_reflection && has("Accessor")) ||
                       function.starts_with("jdk.internal.vm.Continuation.enter") ||
                       (function.starts_with("java.lang.invoke.") && (has("LambdaForm") || has("$Holder.")));
  return is_glue ? Label::Role::hidden : Label::Role::shown;
}

bool has_text(const Label& label, const Source& source) noexcept {
  const record::Label& text = track::at(label.text);
  const record::View view = track::record_view();
  return text.line == source.line && view.text(text.function) == source.function.view() &&
         view.text(text.file) == source.file.view();
}

const Label* find_or_add(const Source& source) noexcept {
  static constexpr Label kHidden{.role = Label::Role::hidden};
  static constexpr Label kRoot{.role = Label::Role::root};
  const Label::Role role = role_of(source.function.view());
  if (role != Label::Role::shown) return role == Label::Role::root ? &kRoot : &kHidden;

  const std::uint64_t hash = (std::hash<std::string_view>{}(source.function.view()) + source.line) * kMixer;
  const Label*& bucket = g_labels->by_text[hash >> (64 - kBucketBits)];
  for (const Label* label = bucket; label != nullptr; label = label->next) {
    if (has_text(*label, source)) return label;
  }
  constexpr auto kNeed = track::arena::Need::optional;
  const record::Text function = track::keep_text(source.function.view(), kNeed);
  const auto text = function.size != 0 ? track::make<record::Label>() : record::Ref<record::Label>{};
  Label* const label = text ? tables::allocate_array<Label>(1) : nullptr;
  if (label == nullptr) {
    shared::add(track::header().losses.stacks, 1);
    return nullptr;
  }
  track::at(text) = {function, track::keep_text(source.file.view(), kNeed), source.line};
  *label = {text, track::mark_function(source.function.view()), role, bucket};
  return bucket = label;
}

[[gnu::noinline]] FoundLabel look_up(Position position) noexcept {
  FoundLabel found{};
  stack::on_side_stack([&] {
    if (const auto source = source_of(position)) found = {find_or_add(*source), watch_for_free(source->loader_data)};
  });
  return found;
}

// Within one method, the low 16 bits tell all bytecodes apart.
std::uint64_t key_of(Position position) noexcept {
  return (position.method << 1 | (position.is_index() ? 1 : 0)) << 16 | (position.bytecode & UINT16_MAX);
}

std::uint64_t seal_of(const Recent& entry, Address method) noexcept {
  const auto label = reinterpret_cast<Address>(entry.label);
  return ((entry.position * kMixer ^ entry.unloadings) * kMixer ^ label) * kMixer ^ incarnation_of(method);
}

}  // namespace

bool start_labels() noexcept { return (g_labels = tables::allocate_array<LabelTables>(1)) != nullptr; }

FoundLabel label_of(Position position) noexcept {
  Recent wanted{key_of(position), shared::load(g_unloadings)};
  Recent& place = g_labels->recent[wanted.position * kMixer >> (64 - kRecentBits)];
  if (shared::load(place.position) == wanted.position && shared::load(place.unloadings) == wanted.unloadings) {
    wanted.label = shared::load(place.label);
    if (shared::load(place.seal) == seal_of(wanted, position.method)) return {wanted.label, true};
  }
  const FoundLabel found = look_up(position);
  if (found.label != nullptr && found.is_watched) {
    wanted.label = found.label;
    shared::store(place.position, wanted.position);
    shared::store(place.unloadings, wanted.unloadings);
    shared::store(place.label, wanted.label);
    shared::store(place.seal, seal_of(wanted, position.method));
  }
  return found;
}

}  // namespace nmt::jvm
