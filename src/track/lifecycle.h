// The start and the end of tracking in a process.
#pragma once

#include <string_view>

#include "options/settings.h"
#include "stack/walker.h"

namespace nmt::track {

inline constinit options::Settings g_settings;
inline const options::Settings& settings() noexcept { return g_settings; }

// The first call of either starts; it allocates nothing. A bad option ends the process with status 2.
void start(std::string_view options) noexcept;
void start_from_environment() noexcept;
bool has_started() noexcept;

// What options::kOwnerVariable has to say to this process's descendants. Empty if nothing.
std::string_view record_owner() noexcept;

// Such a child runs in its parent's memory, so it must leave no trace of itself there.
bool is_vfork_child() noexcept;
// False in such a child, and in one of a fork that has not been noticed yet.
bool owns_record() noexcept;

// Lives around an exec. If the record keeps the mark, the new program could not be tracked.
class Replacing {
 public:
  Replacing() noexcept;
  ~Replacing();
  Replacing(const Replacing&) = delete;
  Replacing& operator=(const Replacing&) = delete;

 private:
  bool is_marked_;
};

// The last checks, for a process that exits through exit().
void check_before_exit(stack::Caller caller) noexcept;

// Marks a clean exit, which removes a record that no -o asked for. Safe in a signal handler.
void finish(int exit_status) noexcept;

}  // namespace nmt::track
