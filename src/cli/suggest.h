// What a mistyped word was meant to be.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace nmt::cli {

// The candidate that is a slip or two away, or that starts with the word.
std::optional<std::string_view> closest(std::string_view word, std::span<const std::string_view> candidates);

// " (did you mean report?)", or nothing.
std::string did_you_mean(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace nmt::cli
