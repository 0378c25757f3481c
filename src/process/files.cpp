#include "process/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <memory>

#include "process/draft.h"
#include "process/error.h"

namespace nmt::process {

Descriptor::~Descriptor() {
  const int saved = errno;
  if (number_ >= 0) close(number_);
  errno = saved;
}

Descriptor open_file(const std::string& path, int flags, mode_t mode) {
  return Descriptor{open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode)};
}

std::optional<std::string> try_read_file(const std::string& path, std::size_t most) {
  const Descriptor file = open_file(path, O_RDONLY);
  if (!file) return std::nullopt;
  std::string contents;
  std::array<char, 64 << 10> buffer;
  while (contents.size() <= most) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), buffer.data(), buffer.size()));
    if (count < 0) return std::nullopt;
    if (count == 0) return contents;
    contents.append(buffer.data(), count);
  }
  errno = EFBIG;
  return std::nullopt;
}

std::string read_file(const std::string& path, std::size_t most) {
  std::optional<std::string> contents = try_read_file(path, most);
  if (!contents && errno == EFBIG) fail("cannot read {}: it has more than the limit of {} bytes", path, most);
  if (!contents) fail_with_errno("cannot read {}", path);
  return std::move(*contents);
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (count < 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

void write_file(const std::string& path, std::string_view bytes, mode_t mode) {
  write_file_in_pieces(path, [&](const Sink& sink) { sink(bytes); }, mode);
}

void write_file_in_pieces(const std::string& path, const std::function<void(const Sink&)>& contents, mode_t mode) {
  if (path == "-" || path == "/dev/stdout")
    return contents([](std::string_view bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stdout); });
  const auto require = [&](bool worked) {
    if (!worked) fail_with_errno("cannot write {}", path);
  };
  const auto fill = [&](const Descriptor& file) {
    require(bool{file});
    contents([&](std::string_view bytes) { require(write_all(file.get(), bytes)); });
  };
  if (struct stat status{}; stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode))
    return fill(open_file(path, O_WRONLY));
  const std::string final_path = real_path(path).value_or(path);
  const Draft draft{final_path, mode};
  fill(draft.file());
  require(rename(draft.path().c_str(), final_path.c_str()) == 0);
}

std::vector<std::string> list_directory(const std::string& path) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> directory{opendir(path.c_str()), closedir};
  if (!directory) return names;
  while (const dirent* entry = readdir(directory.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

std::optional<std::string> real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved;
  if (realpath(path.c_str(), resolved.data()) == nullptr) return std::nullopt;
  return resolved.data();
}

std::optional<std::string> link_text(const std::string& path) {
  std::string text(PATH_MAX, '\0');
  const ssize_t size = readlink(path.c_str(), text.data(), text.size());
  return size < 0 ? std::nullopt : std::optional{text.substr(0, size)};
}

std::optional<FileId> file_id(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

std::string directory_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string{path.substr(0, slash == 0 ? 1 : slash)};
}

}  // namespace nmt::process
