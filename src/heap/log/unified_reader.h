// Unified logging (-Xlog:gc), from JDK 9 on.
#pragma once

#include <optional>
#include <string_view>

#include "heap/log/builder.h"
#include "heap/log/cursor.h"

namespace nmt::heap::log {

// A pause ends with its summary, which is all that plain -Xlog:gc writes. Details come ahead of it, under the same id:
//
//   [0.164s][info][gc,heap] GC(1) Tenured: 573K(10240K)->4924K(10240K)
//   [0.164s][info][gc     ] GC(1) Pause Young (Allocation Failure) 8M->5M(19M) 2.511ms
class UnifiedReader {
 public:
  explicit UnifiedReader(LogBuilder& builder) : builder_(builder) {}

  // False if the line is not of this format.
  bool read(std::string_view line, std::size_t number);
  void finish();

 private:
  bool read_banner(std::string_view message);
  void read_message(Cursor message, std::size_t id, std::string_view decorations, std::size_t number);
  void read_detail(Cursor message);
  void read_pause(Cursor message, std::size_t id, std::string_view decorations, std::size_t number);
  void add_young(Entry young, std::size_t id);
  void settle_full();
  std::optional<double> time_of(std::string_view decorations);

  LogBuilder& builder_;
  Entry details_;  // for the next summary
  bool promotion_failed_ = false;
  std::size_t started_at_line_ = 0;  // of a pause that has no summary yet
  // Up to JDK 11, Serial and CMS log a full collection inside the young one that led to it, so it ends first.
  std::optional<Entry> full_;
  std::size_t full_id_ = 0;
  Stopwatch clock_;
};

}  // namespace nmt::heap::log
