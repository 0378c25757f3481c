#include "heap/report/hprof_file.h"

#include <cerrno>
#include <ctime>
#include <system_error>

#include "heap/units.h"

namespace nmt::heap {

HprofFile::HprofFile(std::string path) : path_(std::move(path)), file_(std::fopen(path_.c_str(), "wbxe"), std::fclose) {
  check(file_ != nullptr);
  pending_ = "JAVA PROFILE 1.0.2";
  number(0, 1).u4(8).number(std::time(nullptr) * 1000, 8);
}

void HprofFile::check(bool succeeded) const {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), path_);
}

HprofFile& HprofFile::number(std::uint64_t value, std::size_t width) {
  while (width-- != 0) pending_ += static_cast<char>(value >> 8 * width);
  if (pending_.size() >= 256 * kKiB) flush();
  return *this;
}

HprofFile& HprofFile::begin(Record record, std::size_t length) {
  end_segment();
  return number(static_cast<std::uint8_t>(record), 1).u4(0).u4(length);
}

std::uint64_t HprofFile::add_text(std::string_view text) {
  begin(Record::text, 8 + text.size()).id(++texts_);
  pending_ += text;
  return texts_;
}

HprofFile& HprofFile::begin_entry(std::uint8_t tag) {
  if (segment_start_ == 0 || written_ - segment_start_ > static_cast<long>(kGiB)) {
    begin(Record::segment, 0).flush();
    segment_start_ = written_;
  }
  return number(tag, 1);
}

void HprofFile::end_segment() {
  if (segment_start_ == 0) return;
  flush();
  const long end = written_;
  check(std::fseek(file_.get(), segment_start_ - 4, SEEK_SET) == 0);
  u4(end - segment_start_).flush();
  check(std::fseek(file_.get(), end, SEEK_SET) == 0);
  written_ = end;
  segment_start_ = 0;
}

void HprofFile::bytes(std::span<const std::byte> data) {
  flush();
  write(data);
}

void HprofFile::write(std::span<const std::byte> data) {
  check(std::fwrite(data.data(), 1, data.size(), file_.get()) == data.size());
  written_ += static_cast<long>(data.size());
}

void HprofFile::flush() {
  write(std::as_bytes(std::span{pending_}));
  pending_.clear();
}

void HprofFile::close() {
  begin(Record::end, 0).flush();
  check(std::fflush(file_.get()) == 0);
}

}  // namespace nmt::heap
