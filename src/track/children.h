// Follows the programs that the host starts, also where it gives them an environment that lacks us. Our variables go
// at its end, after a marker, and the library takes them out again in the new program.
#pragma once

#include <fcntl.h>

#include <array>
#include <span>

#include "base/fixed_text.h"

namespace nmt::track {

// Notes what children will need, and removes what a parent added. Call once libc has set `environ`.
void settle_environment() noexcept;

struct Executable {
  const char* path;  // empty for the descriptor itself
  bool searches_path = false;
  int descriptor = AT_FDCWD;
};

// The environment that a new program gets in place of the one that it was given. Safe after vfork.
class ChildEnvironment {
 public:
  ChildEnvironment(const Executable& program, char* const* given) noexcept;

  // Calls start(entries).
  template <class Start>
  int with_entries(Start start) noexcept {
    if (change_ == Change::none && !needs_tls_reserve_) return start(given_);
    return start(fill(static_cast<char**>(__builtin_alloca((count_ + kMostAdded + 1) * sizeof(char*)))));
  }

  // These start this program anew, and return only if that fails.
  static void restart_without_us() noexcept;
  static void restart_without(std::string_view library) noexcept;
  static void restart_behind(std::string_view library) noexcept;

 private:
  enum class Change { none, add_us, override_preload, replace_preload };
  static constexpr std::size_t kMostAdded = 7;

  explicit ChildEnvironment(char* const* given) noexcept;
  void set_preload(Change change, std::string_view first, std::string_view left_out) noexcept;
  char* const* fill(char** entries) noexcept;
  void restart() noexcept;

  char* const* given_;
  std::size_t count_ = 0;
  std::string_view given_preload_;
  Change change_ = Change::none;
  bool needs_tls_reserve_ = false;
  FixedText<1023> preload_;
};

}  // namespace nmt::track
