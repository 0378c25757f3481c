#include "cli/suggest.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <vector>

namespace nmt::cli {
namespace {

// Letters to add, drop, change or swap with their neighbour. Case counts for nothing.
std::size_t slips_between(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) == std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector slips(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& best = slips[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      best = std::min({slips[i - 1][j] + 1, slips[i][j - 1] + 1, slips[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) best = std::min(best, slips[i - 2][j - 2] + 1);
    }
  }
  return slips[a.size()][b.size()];
}

}  // namespace

std::optional<std::string_view> closest(std::string_view word, std::span<const std::string_view> candidates) {
  const std::size_t letters = word.size() - std::min(word.find_first_not_of('-'), word.size());
  std::size_t fewest = (letters <= 2 ? 0 : letters <= 5 ? 1 : 2) + 1;
  std::optional<std::string_view> best;
  for (const std::string_view candidate : candidates) {
    const std::size_t slips = letters >= 3 && candidate.starts_with(word) ? 1 : slips_between(word, candidate);
    if (slips < fewest) best = candidate;
    fewest = std::min(fewest, slips);
  }
  return best;
}

std::string did_you_mean(std::string_view word, std::span<const std::string_view> candidates) {
  const auto best = closest(word, candidates);
  return best ? fmt::format(" (did you mean {}?)", *best) : "";
}

}  // namespace nmt::cli
