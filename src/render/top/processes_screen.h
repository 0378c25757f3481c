// Every tracked process that is running.
#pragma once

#include "render/fleet.h"
#include "render/top/screen.h"

namespace nmt::render::top {

class ProcessesScreen : public Screen {
 public:
  explicit ProcessesScreen(analysis::Watch& watch) : watch_(watch), lines_(survey_processes(watch)) {}

  void refresh() override { lines_ = survey_processes(watch_); }
  Page page(std::size_t width) const override;
  std::uint64_t identity(std::size_t row) const override { return lines_[row].pid; }
  std::unique_ptr<Screen> open(std::size_t row) override;

  void print_as_json() const;

 private:
  analysis::Watch& watch_;
  std::vector<ProcessLine> lines_;
};

}  // namespace nmt::render::top
