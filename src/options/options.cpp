#include "options/options.h"

#include <algorithm>
#include <charconv>

#include "base/sizes.h"
#include "base/split.h"

namespace nmt::options {
namespace {

constexpr Complaint kBadSize = "a size is bytes, or a number with k, m, g or t, as in 512m";

template <class Number>
std::optional<Number> parse_number(std::string_view text) noexcept {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

Complaint parse_ceiling(std::string_view text, record::Ceiling& ceiling) noexcept {
  if (text == "none") {
    ceiling = {};
    return {};
  }
  const bool names_action = text.find(':') != std::string_view::npos;
  const auto size = parse_size(take_until(text, ':'));
  if (!size || *size > record::Ceiling::kMaxBytes) return kBadSize;
  const auto* action = std::find(kActionNames.begin() + 1, kActionNames.end(), names_action ? text : "fail");
  if (action == kActionNames.end()) return "the action is fail, warn or abort";
  ceiling = record::Ceiling::of(*size, static_cast<record::Action>(action - kActionNames.begin()));
  return {};
}

Complaint add_limit(Settings& settings, const Limit& limit) noexcept {
  return settings.limits.push(limit) ? "" : "there can be 128 ceilings at most";
}

Complaint set_level(Settings& settings, std::string_view value) noexcept {
  if (value != "detail" && value != "summary") return "the level is detail or summary";
  settings.level = value == "detail" ? record::Level::detail : record::Level::summary;
  return {};
}

Complaint set_limit(Settings& settings, std::string_view value) noexcept {
  Limit limit{};
  const Complaint complaint = parse_limit(value, limit);
  return complaint.empty() ? add_limit(settings, limit) : complaint;
}

Complaint set_direct_limit(Settings& settings, std::string_view value) noexcept {
  Limit limit{"direct"};
  const Complaint complaint = parse_ceiling(value, limit.ceiling);
  return complaint.empty() ? add_limit(settings, limit) : complaint;
}

Complaint set_rule(Settings& settings, std::string_view value) noexcept {
  const std::string_view category = take_until(value, '=');
  const std::string_view subject = take_until(value, ':');
  if ((subject != "function" && subject != "library") || value.empty()) {
    return "a rule is NAME=function:GLOB or NAME=library:GLOB";
  }
  if (const Complaint complaint = check_category_name(category); !complaint.empty()) return complaint;
  if (value.size() > 1023) return "a glob can have 1023 characters at most";
  const auto kind = subject == "function" ? CategoryRule::Subject::function : CategoryRule::Subject::library;
  return settings.rules.push({category, kind, value}) ? "" : "there can be 128 rules at most";
}

Complaint set_error_exitcode(Settings& settings, std::string_view value) noexcept {
  settings.error_exitcode = parse_number<std::uint8_t>(value);
  settings.leaks = true;
  return settings.error_exitcode ? "" : "an exit code is a number from 0 to 255";
}

Complaint set_on_corruption(Settings& settings, std::string_view value) noexcept {
  if (value != "abort" && value != "warn") return "the choice is abort or warn";
  settings.on_corruption = value == "abort" ? OnCorruption::abort : OnCorruption::warn;
  return {};
}

Complaint set_verify_interval(Settings& settings, std::string_view value) noexcept {
  settings.verify_interval = parse_number<std::uint64_t>(value).value_or(0);
  return settings.verify_interval != 0 ? "" : "the interval is a number of allocations, from 1 up";
}

template <auto Field>
Complaint set_size(Settings& settings, std::string_view value) noexcept {
  const auto size = parse_size(value);
  if (!size) return kBadSize;
  settings.*Field = size.value_or(0);
  return {};
}

Complaint set_record_size(Settings& settings, std::string_view value) noexcept {
  if (const Complaint complaint = set_size<&Settings::record_size>(settings, value); !complaint.empty()) {
    return complaint;
  }
  const bool in_range = settings.record_size >= 64 << 10 && settings.record_size <= record::kMaxRecordBytes;
  return in_range ? "" : "a record can have 64k to 512m";
}

template <auto Field>
Complaint set_path(Settings& settings, std::string_view value) noexcept {
  settings.*Field = value;
  return value.empty() ? "the file name is empty" : "";
}

template <auto Field>
Complaint turn_on(Settings& settings, std::string_view /*value*/) noexcept {
  settings.*Field = true;
  return {};
}

constexpr std::array kOptions{
    Option{"--level",
           "LEVEL",
           "detail (default): the full stack of every allocation; summary: no stacks",
           set_level,
           {"detail", "summary"}},
    Option{"--limit", "CATEGORY=SIZE[:ACTION]",
           "a ceiling on a category or on `total`; ACTION is fail (default), warn or abort; repeatable", set_limit},
    Option{"--max-direct-memory", "SIZE", "the same as --limit direct=SIZE", set_direct_limit},
    Option{"--category", "NAME=function:GLOB",
           "count allocations with such a frame as NAME; also NAME=library:GLOB; the innermost match wins; repeatable",
           set_rule},
    Option{"--leaks", "", "scan for unreachable blocks at exit", turn_on<&Settings::leaks>},
    Option{"--error-exitcode", "N", "make `nmt run` exit N after a leak or damage; implies --leaks",
           set_error_exitcode},
    Option{"--suppressions", "FILE", "leaks to leave out, as LeakSanitizer's leak:PATTERN lines",
           set_path<&Settings::suppressions>},
    Option{"--on-corruption",
           "ACTION",
           "abort (default) or warn, after the report of a damaged block",
           set_on_corruption,
           {"abort", "warn"}},
    Option{"--quarantine", "SIZE", "hold back and poison that much freed memory, to catch writes after free",
           set_size<&Settings::quarantine>},
    Option{"--verify-interval", "N", "check every live block after each N allocations", set_verify_interval},
    Option{"--fail-after", "SIZE", "fail every allocation once SIZE has been handed out in all",
           set_size<&Settings::fail_after>},
    Option{"-o", "FILE", "keep the record in FILE, and children's in FILE.PID; %p is the pid",
           set_path<&Settings::output>},
    Option{"--record-size", "SIZE", "the most that a record may grow to (default and maximum: 512m)", set_record_size},
    Option{"--quiet", "", "no report at the end", turn_on<&Settings::quiet>},
};

}  // namespace

std::span<const Option> all() noexcept { return kOptions; }

Complaint check_category_name(std::string_view name) noexcept {
  const auto allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '-' ||
           c == '.';
  };
  if (name.empty() || name.size() > record::kMaxCategoryName || !std::ranges::all_of(name, allowed)) {
    return "a category's name has 1 to 31 letters, digits, dots, hyphens or underscores";
  }
  return name == kTotal || name == "tracker" ? "the names `total` and `tracker` are taken" : "";
}

Complaint parse_limit(std::string_view text, Limit& limit) noexcept {
  if (text.find('=') == std::string_view::npos) return "a ceiling is CATEGORY=SIZE[:ACTION], as in total=512m";
  limit.category = take_until(text, '=');
  if (limit.category == "tracker") return "the tracker's own memory takes no ceiling; --record-size bounds its tables";
  const Complaint complaint = limit.category == kTotal ? "" : check_category_name(limit.category);
  return complaint.empty() ? parse_ceiling(text, limit.ceiling) : complaint;
}

Error parse(std::span<const std::string_view>& words, Settings& settings) noexcept {
  const auto take_word = [&] {
    const std::string_view word = words.front();
    words = words.subspan(1);
    return word;
  };
  Error error;
  while (!words.empty() && words.front().starts_with('-')) {
    std::string_view value = take_word();
    if (value == "--") break;
    const bool joined = value.find('=') != std::string_view::npos;
    const std::string_view name = take_until(value, '=');
    const auto* option = std::ranges::find(kOptions, name, &Option::name);
    if (option == kOptions.end()) return (error << "unknown option ").append_printable(name);
    if (option->value.empty() && joined) return error << name << " takes no value";
    if (!option->value.empty() && !joined) {
      if (words.empty() || words.front() == "--") return error << name << " needs a value: " << option->value;
      value = take_word();
    }
    if (const Complaint complaint = option->apply(settings, value); !complaint.empty()) {
      return (error << name << ' ').append_printable({value.data(), std::min<std::size_t>(value.size(), 200)})
             << ": " << complaint;
    }
  }
  return error;
}

}  // namespace nmt::options
