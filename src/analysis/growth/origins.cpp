#include "analysis/growth/origins.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <tuple>

#include "analysis/java_frames.h"
#include "analysis/python.h"
#include "symbols/names.h"

namespace nmt::analysis {
namespace {

// Runtimes allocate on behalf of their callers.
constexpr std::array kRuntimeModules{"libc.so", "libc++"};
constexpr std::array kRuntimeNamespaces{"alloc::", "<alloc::", "core::", "__rust_", "__rdl_"};
constexpr std::array kAllocatorWords{"malloc", "calloc", "realloc", "strdup", "strndup", "memalign", "operator new"};

std::string lower_case_name(const Frame& frame) {
  std::string name = symbols::short_name(frame.function);
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return name;
}

// Such code moves whenever it is compiled again.
bool is_generated(const Frame& frame) { return frame.module.empty() && frame.function.empty(); }

bool is_helper(const Frame& frame) {
  if (is_generated(frame)) return true;
  const std::string name = lower_case_name(frame);
  const std::string_view unqualified = std::string_view{name}.substr(name.rfind(':') + 1);
  return frame.is_cut() || frame.is_standard_library() || is_java_platform(frame) || name == "_start" ||
         std::ranges::any_of(kRuntimeModules, [&](const char* start) { return frame.module.starts_with(start); }) ||
         std::ranges::any_of(kRuntimeNamespaces, [&](const char* start) { return name.starts_with(start); }) ||
         std::ranges::any_of(kAllocatorWords, [&](const char* word) { return unqualified.ends_with(word); });
}

}  // namespace

bool sounds_like_an_allocator(const Frame& frame) {
  const std::string name = lower_case_name(frame);
  return std::ranges::any_of(std::array{"alloc", "operator new", "arena::"},
                             [&](const char* word) { return name.find(word) != std::string::npos; });
}

const Frame* Origins::first_own_frame(record::Frame address) {
  const auto [entry, is_new] = own_frames_.try_emplace(address);
  if (is_new && record::value_of(address) != 0) {
    const std::span<const Frame> frames = stacks_.resolve(address);
    const auto own = std::ranges::find_if_not(frames, is_helper);
    entry->second = own == frames.end() ? nullptr : &*own;
  }
  return entry->second;
}

Origin Origins::first_own(StackId stack) {
  for (StackId node = stack; node != StackId::none; node = stacks_.node(node).caller) {
    if (const Frame* frame = first_own_frame(stacks_.node(node).frame)) return {frame, node};
  }
  return {};
}

std::optional<Origin> Origins::extension_behind(Origin origin) {
  for (; origin.frame != nullptr; origin = first_own(stacks_.node(origin.node).caller)) {
    if (!is_python_interpreter(origin.frame->module)) return origin;
    if (runs_python_code(stacks_.resolve(origin.frame->raw).back())) break;
  }
  return std::nullopt;
}

Origin Origins::of(const Site& site) {
  if (const Origin own = first_own(site.stack); own.frame != nullptr) {
    // What Python maps is a pool for everyone's objects.
    return site.source == record::Source::malloc ? extension_behind(own).value_or(own) : own;
  }
  // The runtime works for itself here.
  Origin origin;
  const Stack frames = stacks_.frames(site.stack);
  for (const Frame* frame : std::span{first_telling_frame(frames), frames.end()}) {
    if (is_generated(*frame)) break;
    origin.frame = frame;
    if (!sounds_like_an_allocator(*frame)) break;
  }
  return origin;
}

const Frame* Origins::caller_of(const Origin& origin) const {
  if (origin.node == StackId::none) return nullptr;
  if (origin.frame->inlined) return origin.frame + 1;
  const StackId caller = stacks_.node(origin.node).caller;
  return caller == StackId::none ? nullptr : stacks_.resolve(stacks_.node(caller).frame).data();
}

std::vector<std::vector<const Site*>> Origins::group(const std::vector<const Site*>& sites) {
  // Inlining and unrolling give one line many addresses.
  std::map<std::tuple<std::string, std::string_view, std::string_view, std::uint32_t>, std::size_t> line_numbers;
  std::unordered_map<const Frame*, std::size_t> line_of;
  std::map<std::tuple<std::size_t, record::Category, record::Source>, std::size_t> group_numbers;
  std::vector<std::vector<const Site*>> groups;
  for (const Site* site : sites) {
    std::size_t number = groups.size();
    if (const Frame* frame = of(*site).frame) {
      const auto [line, is_new] = line_of.try_emplace(frame);
      if (is_new) {
        line->second =
            line_numbers.try_emplace({frame->name(), frame->module, frame->file, frame->line}, line_of.size())
                .first->second;
      }
      number = group_numbers.try_emplace({line->second, site->category, site->source}, number).first->second;
    }
    if (number == groups.size()) groups.emplace_back();
    groups[number].push_back(site);
  }
  return groups;
}

}  // namespace nmt::analysis
