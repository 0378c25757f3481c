// Where records live, and how to tell whether their process does.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/fixed_text.h"
#include "record/layout.h"

namespace nmt::record {

inline constexpr std::string_view kDirectoryPrefix = "/dev/shm/nmt-";

// Of the records in a user's directory whose processes are gone, those that died last stay, up to both of these.
inline constexpr std::size_t kKeptRecords = 32;
inline constexpr std::uint64_t kKeptRecordBytes = std::uint64_t{256} << 20;

// /dev/shm/nmt-UID
void append_directory(Path& path, uid_t user) noexcept;

// /dev/shm/nmt-UID/PID.nmt. For a record that -o put elsewhere, this is a symbolic link to it.
void append_default_path(Path& path, uid_t user, pid_t pid) noexcept;

// The file that `-o pattern` names for a process: %p is its pid, and without %p a descendant gets `.PID` appended.
void append_output_path(Path& path, std::string_view pattern, pid_t pid, bool is_descendant) noexcept;

// The host holds a lock on its record for as long as it has it mapped.
bool hold(int descriptor) noexcept;
bool is_held(int descriptor) noexcept;

// The process that a file is a record of, in any version. Nothing for any other file.
std::optional<Process> read_process(int descriptor) noexcept;

// Removes records of clean exits that no `nmt run` waits for, links to nothing, and old records past the bounds above.
void sweep_directory(uid_t user) noexcept;

}  // namespace nmt::record
