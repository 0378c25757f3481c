#include "heap/log/lines.h"

#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <memory>
#include <utility>

#include "heap/input_error.h"
#include "heap/units.h"

namespace nmt::heap::log {
namespace {

// No JVM writes a line this long. A longer one is passed on in pieces.
constexpr std::size_t kLongestLine = kMiB;

// More than the hole that rotation leaves at the start of a log. Nothing else would end the reading of /dev/zero.
constexpr std::size_t kMostWithoutNewline = 4 * kGiB;

[[noreturn]] void refuse_file(const std::string& path, std::string_view why) {
  throw InputError(fmt::format("cannot read {}: {}", path, why));
}

// Returns what is left after the last complete line.
std::string_view visit_lines(std::string_view text, const std::function<void(std::string_view)>& visit) {
  const char ending = text.contains('\n') ? '\n' : '\r';
  for (std::size_t end = 0; (end = text.find(ending)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    visit(text.substr(0, end > 0 && text[end - 1] == '\r' ? end - 1 : end));
  }
  return text;
}

}  // namespace

void for_each_line(const std::string& path, const std::function<void(std::string_view)>& visit) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file{
      path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"), gzclose};
  if (!file) refuse_file(path, std::strerror(errno));

  std::string pending;
  std::string block(256 * kKiB, '\0');
  std::size_t without_newline = 0;
  while (const int length = gzread(file.get(), block.data(), static_cast<unsigned>(block.size()))) {
    if (length < 0) {
      int code = 0;
      gzerror(file.get(), &code);
      refuse_file(path, code == Z_ERRNO ? std::strerror(errno) : "its compressed data is damaged");
    }
    const std::string_view text{block.data(), static_cast<std::size_t>(length)};
    without_newline = text.contains('\n') ? 0 : without_newline + text.size();
    if (without_newline > kMostWithoutNewline) refuse_file(path, "it has no lines");
    pending += text;
    // Rotation by copytruncate leaves NULs. All that we read is ASCII, so dropping them also reads UTF-16.
    if (text.contains('\0')) std::erase(pending, '\0');
    pending.erase(0, pending.size() - visit_lines(pending, visit).size());
    if (pending.size() > kLongestLine) visit(std::exchange(pending, {}));
  }
  if (!pending.empty()) visit(pending);
}

}  // namespace nmt::heap::log
