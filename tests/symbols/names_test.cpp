#include "symbols/names.h"

#include <catch2/catch.hpp>

namespace nmt::symbols {

TEST_CASE("a symbol reads as its author wrote it", "[names]") {
  CHECK(readable_name("_ZN4shop11take_ordersEi") == "shop::take_orders(int)");
  CHECK(readable_name("_ZN4shop11take_ordersEi.constprop.0.cold") == "shop::take_orders(int)");
  CHECK(readable_name("parse.part.0") == "parse");
  CHECK(readable_name("fopen@@GLIBC_2.2.5") == "fopen");
  CHECK(readable_name("f") == "f");
  CHECK(readable_name("_Znonsense") == "_Znonsense");
}

TEST_CASE("a short name keeps the scopes and drops the rest", "[names]") {
  const auto row = GENERATE(table<std::string, std::string>({
      {"main", "main"},
      {"void std::vector<int, std::allocator<int> >::_M_realloc_insert<int const&>(int const&)",
       "std::vector<>::_M_realloc_insert<>"},
      {"Cache::find(char const*) const", "Cache::find"},
      {"(anonymous namespace)::load(int)", "load"},
      {"main::{lambda(int)#1}::operator()(int) const", "main::{lambda#1}::operator()"},
      {"Pool::run() const::{lambda()#2}::operator()() const", "Pool::run::{lambda#2}::operator()"},
      {"Log& operator<< <int>(Log&, int)", "operator<<<>"},
      {"Key::operator<(Key const&) const", "Key::operator<"},
      {"Task& Task::operator=<main::{lambda()#1}>(main::{lambda()#1}&&)", "Task::operator=<>"},
      {"auto operator<=><int>(Key<int>, Key<int>)", "operator<=><>"},
      {"Handle::operator->()", "Handle::operator->"},
      {"Arena::operator new[](unsigned long)", "Arena::operator new[]"},
      {"cooperator_of(int)", "cooperator_of"},
      {"java.nio.DirectByteBuffer.<init>", "java.nio.DirectByteBuffer.<init>"},
      {"<core::iter::Map<I,F> as core::iter::Iterator>::fold", "<>::fold"},
  }));
  CHECK(short_name(std::get<0>(row)) == std::get<1>(row));
}

}  // namespace nmt::symbols
