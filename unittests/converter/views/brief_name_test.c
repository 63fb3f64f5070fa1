#include "converter/views/brief_name.h"

#include "unittests/test.h"

static void check_briefs(const char *const cases[][2], size_t count) {
  struct arena arena = {0};
  for (size_t i = 0; i < count; i++)
    ck_assert_str_eq(brief_name(&arena, cases[i][0]), cases[i][1]);
  arena_deinit(&arena);
}

TEST(brief_names_drop_types) {
  static const char *const cases[][2] = {
      {"shop::Till::total(int, char const*) const &&", "shop::Till::total"},
      {"unsigned long shop::count<int>(int)", "shop::count<int>"},
      {"std::vector<long, std::allocator<long>>::~vector()", "std::vector<...>::~vector"},
      {"std::pair<int, int> const* find<(1 > 2)>(void (*)(int))", "find<(1 > 2)>"},
      {"(anonymous namespace)::name[abi:cxx11](int) (.cold)", "name"},
      {"decltype(a < b) less<int>(int, int)", "less<int>"},
      {"non-virtual thunk to Base::run()", "Base::run"},
      {"main::$_0::operator()() const", "main::$_0::operator()"},
      {"Run::go() const::'lambda'(int)::operator()(int) const", "Run::go::'lambda'::operator()"},
      {"void (*handler<int>(int))(int)", "void (*handler<int>(int))(int)"},
  };
  check_briefs(cases, COUNT_OF(cases));
}

TEST(brief_names_keep_operators) {
  static const char *const cases[][2] = {
      {"operator new[](unsigned long)", "operator new[]"},
      {"Map::operator[](int)", "Map::operator[]"},
      {"Ptr::operator->() const", "Ptr::operator->"},
      {"Ptr::operator bool() const", "Ptr::operator bool"},
      {"operator>>(In&, int&)", "operator>>"},
      {"bool operator<<int>(int, int)", "operator<<int>"},
      {"Out& std::operator<<<std::char_traits<char>>(Out&, int)", "std::operator<<<...>"},
      {"operators::add(int)", "operators::add"},
  };
  check_briefs(cases, COUNT_OF(cases));
}

TEST(names_that_cannot_be_taken_apart_stay) {
  static const char *const cases[][2] = {
      {"vtable for Shop", "vtable for Shop"}, {"f<(int", "f<(int"}, {"()", "()"}};
  check_briefs(cases, COUNT_OF(cases));
}
