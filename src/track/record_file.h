// The file behind this process's record: its name, its making and its end.
#pragma once

#include <span>
#include <string_view>

namespace nmt::track::record_file {

// How this process stands to the one that -o was given to. Only that one can be refused FILE.
enum class Kinship { original, same_after_exec, descendant };

// `pattern` is that of -o, or empty.
void name(std::string_view pattern, Kinship kinship) noexcept;

enum class Outcome { made, failed, refused };

// Moves the record into a new file that starts as `content`, in the default place if that of -o cannot be had.
// Otherwise one line on stderr says why not, and the record is as it was. `refused` means that -o names a file which is
// not ours to replace.
Outcome create(std::span<const std::byte> content) noexcept;

bool exists() noexcept;
std::string_view path() noexcept;

// In a forked child: the file is the parent's.
void disown() noexcept;

// After a clean exit, removes the file, or trims it if it is to be kept.
void retire() noexcept;

}  // namespace nmt::track::record_file
