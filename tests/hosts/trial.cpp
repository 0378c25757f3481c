#include "hosts/trial.h"

#include <filesystem>

#include "programs/hosts/mark.h"
#include "support/answers.h"

namespace nmt::test {

std::string Record::state() const { return ask({"report", target_}).at("process").at("state"); }
std::string Record::command() const { return ask({"report", target_}).at("process").at("command"); }
std::string Record::blind_spots() const { return ask({"report", target_}).at("blind_spots").dump(); }
std::int64_t Record::total(const char* field) const { return ask({"report", target_}).at("total").at(field); }

std::int64_t Record::bytes_at(std::string_view function) const {
  return sum_at(ask({"sites", target_}).at("sites"), function);
}

Trial::Trial(const Words& command, const std::string& level, const std::string& options, const Words& environment)
    : level_(level),
      outcome_(run(command, preloaded("--level " + level + " -o " + directory_ / "record " + options) + environment)) {}

std::vector<Record> Trial::records() const {
  std::vector<Record> records;
  for (const auto& file : std::filesystem::directory_iterator{directory_.path()}) records.emplace_back(file.path());
  return records;
}

bool Trial::has_mark(const Record& record) const {
  // Nothing else that a host leaves comes near the mark's size.
  return level_ == "detail" ? record.bytes_at("leave_mark") == kMarkBytes
                            : record.total("malloc_bytes") / kMarkBytes == 1;
}

int Trial::marks() const {
  return static_cast<int>(std::ranges::count_if(records(), [&](const Record& record) { return has_mark(record); }));
}

Outcome run_alone(const Words& command, const Words& environment) {
  Outcome alone = run(command, environment);
  INFO("without the preload: " << alone.out << alone.err);
  REQUIRE(alone.status == 0);
  return alone;
}

void check_same(const Outcome& tracked, const Outcome& alone) {
  CHECK(tracked.out == alone.out);
  CHECK(tracked.err == alone.err);
  REQUIRE(tracked.status == alone.status);
}

void check_unharmed(const Words& command, int marks) {
  CAPTURE(command);
  const Outcome alone = run_alone(command);
  for (const std::string& level : kLevels) {
    CAPTURE(level);
    const Trial trial{command, level};
    check_same(trial.outcome(), alone);
    CHECK(trial.own_record().state() == "exited");
    CHECK(trial.marks() == marks);
  }
}

int count_of(std::string_view text, std::string_view part) {
  int count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; at += part.size()) ++count;
  return count;
}

}  // namespace nmt::test
