// What `nmt run` was asked to do, checked before anything starts.
#pragma once

#include <string>
#include <vector>

#include "options/settings.h"

namespace nmt::cli {

class RunRequest {
 public:
  // `words` are all that follow `nmt run`, and must outlive the request. Fails for a bad option or a bad -o file.
  explicit RunRequest(const std::vector<std::string>& words);
  RunRequest(const RunRequest&) = delete;
  RunRequest& operator=(const RunRequest&) = delete;

  const options::Settings& settings() const { return settings_; }
  const std::vector<std::string>& command() const { return command_; }
  bool json() const { return json_; }
  bool wants_help() const { return wants_help_; }

  // Ours, with the library preloaded and the options passed on.
  std::vector<std::string> environment() const;

  // The categories that have a ceiling, and that only the program itself can bring into being, through the C API.
  std::vector<std::string_view> undeclared_categories() const;

 private:
  void parse(const std::vector<std::string>& words);
  std::vector<std::string_view> declared_categories() const;
  void check_categories() const;
  void check_output() const;
  void check_suppressions() const;

  options::Settings settings_;
  std::string inherited_options_;  // the settings point into it
  std::string option_text_;
  std::vector<std::string> command_;
  bool json_ = false;
  bool wants_help_ = false;
};

}  // namespace nmt::cli
