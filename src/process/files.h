// Descriptors, whole files and directories.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nmt::process {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) noexcept : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const noexcept { return number_; }
  explicit operator bool() const noexcept { return number_ >= 0; }

 private:
  int number_;
};

// open(2) with O_CLOEXEC. On failure the descriptor is empty and errno says why.
Descriptor open_file(const std::string& path, int flags, mode_t mode = 0);

inline constexpr std::size_t kMaxFileBytes = std::size_t{1} << 30;

// Nothing, with errno set, if the file cannot be read or holds more than `most` bytes. Also for /proc and pipes.
std::optional<std::string> try_read_file(const std::string& path, std::size_t most = kMaxFileBytes);
std::string read_file(const std::string& path, std::size_t most = kMaxFileBytes);

// False, with errno set, unless all was written.
bool write_all(int descriptor, std::string_view bytes);

// A regular file is replaced in one step, so a failure leaves the old one whole. "-" is standard output; a device or
// a pipe is written in place.
void write_file(const std::string& path, std::string_view bytes, mode_t mode = 0666);

// Likewise, for contents that are too large to hold: they hand each piece to the sink.
using Sink = std::function<void(std::string_view)>;
void write_file_in_pieces(const std::string& path, const std::function<void(const Sink&)>& contents,
                          mode_t mode = 0666);

// The names in a directory, without . and .., in no order. Empty if it cannot be read.
std::vector<std::string> list_directory(const std::string& path);

// With every link resolved. Nothing, with errno set, if the path leads nowhere.
std::optional<std::string> real_path(const std::string& path);

// What a symbolic link says. Nothing for any other file.
std::optional<std::string> link_text(const std::string& path);

// Equal for two paths that lead to one file. Nothing if the path leads nowhere.
using FileId = std::pair<dev_t, ino_t>;
std::optional<FileId> file_id(const std::string& path);

inline std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }
std::string directory_of(std::string_view path);

}  // namespace nmt::process
