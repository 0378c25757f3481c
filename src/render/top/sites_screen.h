// One process: its verdict, its categories, and its sites with the suspects first.
#pragma once

#include <optional>

#include "analysis/growth/diagnosis.h"
#include "analysis/watch.h"
#include "render/top/screen.h"

namespace nmt::render::top {

class SitesScreen : public Screen {
 public:
  // Fails if the record cannot be read now. If it cannot later, the last state stays on show.
  SitesScreen(analysis::Watch& watch, analysis::Target target);

  void refresh() override;
  Page page(std::size_t width) const override;
  std::uint64_t identity(std::size_t row) const override { return static_cast<std::uint64_t>(rows_[row].site->id); }
  std::unique_ptr<Screen> open(std::size_t row) override;
  bool press(int key) override;

  void print_as_json() const;
  // The figures and the whole stack of a site, or of the suspect that it leads.
  Page stack_page(record::SiteId site, std::size_t width) const;

 private:
  // The diagnosis points into the profile, so the two stay put.
  struct Reading {
    explicit Reading(analysis::Profile read) : profile(std::move(read)), diagnosis(analysis::diagnose(profile)) {}
    analysis::Profile profile;
    analysis::Diagnosis diagnosis;
  };

  // A suspect stands for all of its sites.
  struct Row {
    const analysis::Site* site;
    const analysis::Suspect* suspect;
    std::int64_t bytes;
    std::int64_t count;
    double allocations_per_second;

    double growth() const { return suspect != nullptr ? suspect->growth.bytes_per_second : 0; }
  };

  enum class Order { growth, bytes, allocations };

  void rank_rows();
  double allocation_rate(const analysis::Site& site) const;
  Row row_of(const analysis::Site& site) const;
  Row row_of(const analysis::Suspect& suspect) const;
  std::string plot_of(const Row& row, std::size_t width) const;
  std::vector<Line> summary(std::size_t width) const;

  analysis::Watch& watch_;
  analysis::Target target_;
  std::unique_ptr<const Reading> now_;
  std::unique_ptr<const Reading> before_;
  std::string trouble_;
  Order order_ = Order::growth;
  std::optional<record::Category> category_;
  std::vector<Row> rows_;
};

}  // namespace nmt::render::top
