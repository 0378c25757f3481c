// The file behind this process's record: its name, its making and its end.
#pragma once

#include <span>
#include <string_view>

namespace nmt::track::record_file {

// `pattern` is that of -o, or empty. A descendant of the process that -o was given to leaves FILE to it.
void name(std::string_view pattern, bool is_descendant) noexcept;

enum class Outcome { made, failed, refused };

// Moves the record into a new file that starts as `content`. Otherwise one line on stderr says why not, and the record
// is as it was. `refused` means that -o names a file which is not ours to replace.
Outcome create(std::span<const std::byte> content) noexcept;

bool exists() noexcept;
std::string_view path() noexcept;

// In a forked child: the file is the parent's.
void disown() noexcept;

// After a clean exit, removes the file, or trims it if it is to be kept.
void retire() noexcept;

}  // namespace nmt::track::record_file
