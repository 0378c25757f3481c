// The options of a tracked run, defined once for `nmt run`, NMT_OPTIONS, the help and the man page.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "base/fixed_text.h"
#include "options/settings.h"

namespace nmt::options {

inline constexpr const char* kOptionsVariable = "NMT_OPTIONS";
// Set by `nmt run` to its pid. While it lives, processes leave their records for it to read and remove.
inline constexpr const char* kSupervisorVariable = "NMT_SUPERVISOR";
// Set by the first process under -o, so that its descendants know that FILE is not theirs. `nmt run` clears it.
inline constexpr const char* kOwnerVariable = "NMT_RECORD_OWNER";
// With LD_AUDIT, our thread-local data must fit a reserve of the loader's, or the program does not start. The loader
// reads every entry of this name, and getenv finds the user's own.
inline constexpr const char* kTlsReserveEntry = "GLIBC_TUNABLES=glibc.rtld.optional_static_tls=4096";
inline constexpr std::string_view kTlsReserveName = "glibc.rtld.optional_static_tls=";

inline constexpr std::array<std::string_view, 4> kActionNames{"none", "fail", "warn", "abort"};

// What was wrong with a value, or empty.
using Complaint = std::string_view;

struct Option {
  std::string_view name;
  std::string_view value;  // empty for a switch
  std::string_view help;
  Complaint (*apply)(Settings&, std::string_view value) noexcept;
  std::array<std::string_view, 2> choices{};  // empty when the value is free
};

std::span<const Option> all() noexcept;

// A message that names the option and the cause, or empty.
using Error = FixedText<511>;

// Takes `--name value` and `--name=value`. Stops at `--`, which it consumes, or at the first word that is no option,
// and leaves the rest in `words`.
Error parse(std::span<const std::string_view>& words, Settings& settings) noexcept;

// Splits as a shell does, at white space with '...', "..." and backslash, in place; then parses. No word may be left.
Error parse_text(std::span<char> text, Settings& settings) noexcept;

// CATEGORY=SIZE[:ACTION], or CATEGORY=none for no ceiling.
Complaint parse_limit(std::string_view text, Limit& limit) noexcept;

Complaint check_category_name(std::string_view name) noexcept;

}  // namespace nmt::options
