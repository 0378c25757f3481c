// Addresses to functions and lines, through elfutils. Files are opened when first asked about, and stay open.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace nmt::symbols {

// An ELF file as a process once loaded it.
struct Binary {
  std::string path;
  std::string build_id;          // raw bytes; may be empty
  std::uint64_t file_bytes = 0;  // with file_mtime, the identity of a file that has no build id
  std::int64_t file_mtime = 0;
  auto operator<=>(const Binary&) const = default;
};

struct Location {
  std::string function;  // demangled; empty when unknown
  std::string file;
  std::uint32_t line = 0;
};

enum class Availability { found, missing, changed };

// The distribution's debug packages are compressed, and libc's alone takes a tenth of a second to unpack.
enum class Effort { without_system_lines, full };

class Image;

class Symbolizer {
 public:
  // `root` is put before every path: /proc/PID/root for a process in a container.
  explicit Symbolizer(std::string root = {}, Effort effort = Effort::full);
  ~Symbolizer();

  // One more file to try for a binary that is gone or was rebuilt, such as /proc/PID/exe.
  void add_spare(std::string path) { spares_.insert(std::move(path)); }

  // The functions at an address as the file counts them: inlined ones first, the one that holds them last. Empty if
  // nothing is known, and whenever the file at hand is not the one that was loaded.
  std::vector<Location> locate(const Binary& binary, std::uint64_t address);
  Availability availability(const Binary& binary);

 private:
  Image& image_of(const Binary& binary);

  std::string root_;
  Effort effort_;
  std::set<std::string> spares_;
  std::map<Binary, std::unique_ptr<Image>> images_;
};

}  // namespace nmt::symbols
