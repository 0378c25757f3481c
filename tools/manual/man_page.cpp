#include <fmt/core.h>

#include "cli/help.h"
#include "manual.h"
#include "options/options.h"

namespace nmt::manual {
namespace {

// Text stays text: no line is taken for a request, and what is copied from the page can be typed. `Code` is bold.
std::string roff(std::string_view text) {
  std::string result = "\\&";
  bool in_code = false;
  for (const char character : text) {
    switch (character) {
      case '\\': result += "\\e"; break;
      case '-': result += "\\-"; break;
      case '\'': result += "\\(aq"; break;
      case '"': result += "\\(dq"; break;
      case '\n': result += "\n.PP\n\\&"; break;
      case '`':
        in_code = !in_code;
        result += in_code ? "\\fB" : "\\fR";
        break;
      default: result += character;
    }
  }
  return result;
}

void print_item(std::string_view term, std::string_view meaning) {
  fmt::print(".TP\n.B {}\n{}\n", roff(term), roff(meaning));
}

void print_examples(const cli::Command& command) {
  for (const cli::Example& example : command.examples) print_item(fmt::format("$ {}", example.line), example.purpose);
}

void print_command(const Entry& entry) {
  const cli::Command& command = entry.command;
  fmt::print(".SS {}\n{}\n", roff(cli::synopsis(command, entry.path)), roff(command.summary));
  if (!command.description.empty()) fmt::print(".PP\n{}\n", roff(command.description));
  for (const cli::Parameter& parameter : command.all_parameters()) print_item(cli::synopsis(parameter), parameter.help);
  print_examples(command);
}

}  // namespace

void print_man_page(const Entries& entries) {
  const cli::Command& root = entries.front().command;
  fmt::print(".TH NMT 1 \"\" \"nmt " NMT_VERSION "\"\n.nh\n.ad l\n.SH NAME\nnmt \\- {}\n", root.summary);
  fmt::print(".SH SYNOPSIS\n.B {}\n.br\n", roff(cli::synopsis(root, "nmt")));
  fmt::print(".B {}\n.br\n", roff("nmt --help | --version"));
  fmt::print(".B {}\n", roff(fmt::format("LD_PRELOAD=libnmt.so {}='OPTIONS' PROGRAM...", options::kOptionsVariable)));
  fmt::print(".SH DESCRIPTION\n{}\n", roff(root.description));
  print_examples(root);

  fmt::print(".SH COMMANDS\n");
  for (const Entry& entry : std::span{entries}.subspan(1)) print_command(entry);

  fmt::print(".SH ENVIRONMENT\n");
  print_item(options::kOptionsVariable, "the options of `nmt run`, for a program that preloads libnmt.so itself");
  print_item("NO_COLOR", "no colour, also on a terminal");
  fmt::print(".SH FILES\n");
  print_item("/dev/shm/nmt-UID/PID.nmt", "a process's record, unless -o names another; it goes at a clean exit");
  print_item("PREFIX/lib/libnmt.so", "the library that PREFIX/bin/nmt preloads");
  print_item("PREFIX/share/doc/nmt", "the manual");
}

}  // namespace nmt::manual
