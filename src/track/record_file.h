// The file behind this process's record: its name, its making and its end.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "base/system.h"

namespace nmt::track::record_file {

// How this process stands to the one that -o was given to. Only that one can be refused FILE.
enum class Kinship { original, same_after_exec, descendant };

// `pattern` is that of -o, or empty.
void name(std::string_view pattern, Kinship kinship) noexcept;

enum class Outcome { made, failed, refused };

// Moves the record into a new file that starts as `content`, in the default place if that of -o cannot be had.
// Otherwise one line on stderr says why not, and the record is as it was. `refused` means that -o names a file which is
// not ours to replace. If the record is in a `nameless` file already, that one serves where it can.
Outcome create(std::span<const std::byte> content, int nameless = -1) noexcept;

// A copy of the record in a nameless file beside it, made before a fork. It saves the child a second copying.
class Bequest {
 public:
  // The record must not grow meanwhile.
  Bequest() noexcept;

  explicit operator bool() const noexcept { return file_.has_value(); }
  int descriptor() const noexcept { return file_ ? file_->descriptor() : -1; }

  bool become_record() const noexcept;

 private:
  std::optional<sys::File> file_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

bool exists() noexcept;
std::string_view path() noexcept;

// In a forked child: the file is the parent's.
void disown() noexcept;

// Whether `nmt run` will read the file once this process has ended.
bool is_awaited() noexcept;

// After a clean exit, removes the file, or trims it if it is to be kept.
void retire() noexcept;

}  // namespace nmt::track::record_file
