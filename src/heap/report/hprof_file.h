#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace nmt::heap {

// The framing of an hprof file: tagged records of big-endian numbers, with 8-byte ids. Throws std::system_error.
class HprofFile {
 public:
  enum class Record : std::uint8_t { text = 0x01, load_class = 0x02, stack_trace = 0x05, segment = 0x1c, end = 0x2c };

  explicit HprofFile(std::string path);

  HprofFile& begin(Record record, std::size_t length);
  // Returns its id.
  std::uint64_t add_text(std::string_view text);

  // Roots, classes and objects. A segment's length has 32 bits, which limits an entry's.
  static constexpr std::size_t kLongestEntry = std::size_t{1} << 31;
  HprofFile& begin_entry(std::uint8_t tag);

  HprofFile& number(std::uint64_t value, std::size_t width);
  HprofFile& u4(std::uint64_t value) { return number(value, 4); }
  HprofFile& id(std::uint64_t value) { return number(value, 8); }
  HprofFile& id(const void* address) { return id(reinterpret_cast<std::uintptr_t>(address)); }
  void bytes(std::span<const std::byte> data);
  void close();

 private:
  void end_segment();
  void flush();
  void write(std::span<const std::byte> data);
  void check(bool succeeded) const;

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string pending_;
  long segment_start_ = 0;  // where the open segment's entries begin, or 0
  long written_ = 0;
  std::uint64_t texts_ = 0;
};

}  // namespace nmt::heap
