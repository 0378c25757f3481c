// A record file, mapped, with its header checked. What lies behind the header is checked as it is read.
#pragma once

#include <memory>
#include <string>

#include "process/files.h"
#include "record/view.h"

namespace nmt::analysis {

class RecordFile {
 public:
  enum class Access { read, write };

  // Fails for anything but a whole record of our version.
  explicit RecordFile(std::string path, Access access = Access::read);

  record::View view() const { return record::View{{bytes_.get(), bytes_.get_deleter().size}}; }
  // With Access::write. A live host sees each store at once.
  record::Header& writable_header() const { return *reinterpret_cast<record::Header*>(bytes_.get()); }
  // Whether a process has it mapped as its own record.
  bool is_held() const;

  void require(bool condition, const char* damage) const {
    if (!condition) refuse(damage);
  }

  // A copy. Many entries can name one long text, so all copies together are bounded by the record's size.
  std::string text(record::Text text) const;

 private:
  struct Unmap {
    std::size_t size;
    void operator()(std::byte* bytes) const;
  };

  [[noreturn]] void refuse(const char* damage) const;
  void check_start(std::size_t file_bytes) const;
  void check_chunks() const;

  std::string path_;
  process::Descriptor descriptor_;
  std::unique_ptr<std::byte, Unmap> bytes_;
  mutable std::size_t copied_text_ = 0;
};

// What would be lost by writing to a path. Records of any version count as records.
enum class Occupant { nothing, record, live_record, other };
Occupant occupant_of(const std::string& path);

}  // namespace nmt::analysis
