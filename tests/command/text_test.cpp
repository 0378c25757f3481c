#include "render/text.h"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "render/json.h"
#include "render/stack_text.h"
#include "render/table.h"

namespace nmt::render {

TEST_CASE("text from the host cannot steer a terminal or forge a line", "[text]") {
  CHECK(printable("a\x1b[2Jb\nc\x7f") == "a?[2Jb?c?");
  CHECK(printable("caf\xc3\xa9 \xff\xc3") == "caf\xc3\xa9 ??");
  CHECK(printable("\xc2\x9b") == "?");
}

TEST_CASE("text is cut by columns, and never inside a character", "[text]") {
  CHECK(shorten("abcdef", 6) == "abcdef");
  CHECK(shorten("abcdefg", 6) == "abc...");
  CHECK(display_width("日本語") == 6);
  CHECK(shorten("日本語日本語", 8) == "日本...");
}

TEST_CASE("a word for a shell survives any character", "[text]") {
  CHECK(shell_word("a/b-1.nmt") == "a/b-1.nmt");
  CHECK(shell_word("") == "''");
  CHECK(shell_word("it's $x") == R"('it'\''s $x')");
}

TEST_CASE("figures read naturally", "[text]") {
  CHECK(count_text(-1234567) == "-1,234,567");
  CHECK(count_text(-123) == "-123");
  CHECK(duration_text(200'000) == "3 min 20 s");
  CHECK(percent_text(1, 1000) == "<1%");
}

TEST_CASE("a table fits any width", "[text]") {
  Table table{{{"name", Table::Align::left}, {"size"}, {"unused"}, {"count"}}};
  table.add({std::string(200, 'x'), "1.0 KiB", "", "12"});
  const std::size_t width = GENERATE(16, 30, 80);
  for (const std::string& line : table.lines(Terminal{stdout, width, true})) {
    CHECK(display_width(line) <= width);
    CHECK_THAT(line, !Catch::Contains("unused"));
  }
}

TEST_CASE("a stack on one line starts at the program's own code", "[text]") {
  analysis::Stacks stacks;
  const std::vector<symbols::Location> frames{{"operator new(unsigned long)"},
                                              {"std::vector<int>::reserve(unsigned long)"},
                                              {"load(int)", "/src/load.cpp", 12},
                                              {"serve_one_request"},
                                              {"main"},
                                              {"_start"}};
  const analysis::Stack stack = stacks.frames(stacks.add_named(frames));
  CHECK(stack.size() == 5);
  CHECK(stack_line(stack, 80) == "load (load.cpp:12) < serve_one_request < main");
  CHECK(stack_line(stack, 30) == "load (load.cpp:12) < ...");

  const analysis::Frame unnamed{.module = "libz.so.1", .raw = record::Frame{16}};
  const analysis::Frame named{.function = "main"};
  CHECK(stack_line({&unnamed, &unnamed, &unnamed, &named}, 80) == "libz.so.1+0x10 < ... < main");
}

TEST_CASE("Rust's library is known by its files, as its inlined functions have bare names", "[text]") {
  analysis::Stacks stacks;
  const std::vector<symbols::Location> frames{{"alloc", "/rustc/59807616e/library/alloc/src/alloc.rs", 95},
                                              {"keep", "grow.rs", 3}};
  CHECK(stack_line(stacks.frames(stacks.add_named(frames)), 80) == "keep (grow.rs:3)");
}

TEST_CASE("the C++ library's frames give way to the program's", "[text]") {
  analysis::Stacks stacks;
  const std::vector<symbols::Location> frames{{"Session::Session()"},
                                              {"void std::_Construct<Session>(Session*)"},
                                              {"std::shared_ptr<Session>::shared_ptr()"},
                                              {"std::make_shared<Session>()"},
                                              {"handle()"},
                                              {"work()"},
                                              {"std::thread::_State_impl<Work>::_M_run()"}};
  const analysis::Stack stack = stacks.frames(stacks.add_named(frames));
  CHECK(stack_line(stack, 80) == "Session::Session < ... < handle < work");

  const auto printed = [&](std::size_t most) {
    std::array<char, 1000> text{};
    std::FILE* const file = fmemopen(text.data(), text.size(), "w");
    print_stack(Terminal{file, 80, false}, stack, 0, most);
    std::fclose(file);
    return std::string{text.data()};
  };
  CHECK(printed(3) == "Session::Session\n... 2 frames inside the C++ library\nstd::make_shared<>\nhandle\nwork\n");
  CHECK(printed(1) == "Session::Session\n... 5 more frames\n");
  CHECK(std::ranges::count(printed(SIZE_MAX), '\n') == 7);
}

TEST_CASE("a name that is not UTF-8 still gives valid JSON, and what is unknown is null", "[text]") {
  const analysis::Frame frame{.function = "bad\xff\"name"};
  const Json parsed = Json::parse(json_text(stack_json({&frame})));
  CHECK(parsed[0]["function"] == "bad\xef\xbf\xbd\"name");
  CHECK(parsed[0]["file"].is_null());
  CHECK(parsed[0]["line"].is_null());
}

}  // namespace nmt::render
