// Records made by hand, for the states that no test can stop a real process in.
#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "analysis/profile.h"
#include "process/files.h"

namespace nmt::test {

class MadeRecord {
 public:
  // Of a process that has exited, with the built-in categories and nothing else.
  MadeRecord();

  record::Header& header() { return *reinterpret_cast<record::Header*>(bytes_); }
  template <class T>
  T& at(record::Ref<T> ref) {
    return *reinterpret_cast<T*>(bytes_ + ref.offset);
  }

  // In a chunk of its own.
  template <class T>
  record::Ref<T> add(const T& object) {
    return {add_chunk(T::kKind, {reinterpret_cast<const char*>(&object), sizeof object})};
  }
  record::Text text(std::string_view text);
  record::ModuleId module(std::string_view path, std::string_view build_id = "id");
  record::Frame label(std::string_view function, std::uint32_t line = 1);
  // Innermost first.
  record::Ref<record::Node> stack(const std::vector<record::Frame>& frames);
  record::Ref<record::Site> site(record::Ref<record::Node> stack, record::Totals totals,
                                 record::Category category = record::Category::app,
                                 record::Source source = record::Source::malloc);

  std::string bytes() { return {bytes_, header().used_bytes}; }
  analysis::Profile read();

 private:
  std::uint32_t add_chunk(record::Kind kind, std::string_view contents);

  std::vector<record::Header> storage_;
  char* bytes_;
  std::uint16_t modules_ = 0;
};

// Uses every kind of chunk.
MadeRecord rich_record();

analysis::Profile read_bytes(std::string_view bytes);

}  // namespace nmt::test
