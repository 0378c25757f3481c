// Lists of sites, and of their changes.
#pragma once

#include <limits>
#include <span>

#include "analysis/diff.h"
#include "analysis/ranking.h"
#include "render/terminal.h"

namespace nmt::render {

inline constexpr std::size_t kAll = std::numeric_limits<std::size_t>::max();

// How much of a list to print.
struct Extent {
  std::size_t sites = kAll;
  std::size_t frames = kAll;
};

using Sites = std::span<const analysis::Site* const>;

// A blank line, a heading with the site's category, and at most `frames` of its stack.
void print_site_entry(const Terminal& terminal, std::string_view headline, std::string_view details,
                      const analysis::Profile& profile, const analysis::Site& site, std::size_t frames);

// `sites` are ranked by `order`. Text leaves out those that weigh nothing.
void print_sites(const Terminal& terminal, const analysis::Profile& profile, Sites sites, analysis::Order order,
                 Extent extent);
void print_sites_json(const analysis::Profile& profile, Sites sites);

void print_diff(const Terminal& terminal, const analysis::Profile& before, const analysis::Profile& after,
                const analysis::Diff& diff, Extent extent);
void print_diff_json(const analysis::Profile& before, const analysis::Profile& after, const analysis::Diff& diff);

}  // namespace nmt::render
