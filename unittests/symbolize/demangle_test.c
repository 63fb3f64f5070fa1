#include "symbolize/demangle.h"

#include "unittests/test.h"

TEST(demangle_spells_names_as_llvm_does) {
  struct arena arena = {0};
  ck_assert_str_eq(demangle(&arena, "_Z1fI1AIiEEvv"), "void f<A<int>>()");
  ck_assert_str_eq(demangle(&arena, "_Z1fv.cold"), "f() (.cold)");
  ck_assert_str_eq(demangle(&arena, "_RNvC3app4main"), "app::main");
  arena_deinit(&arena);
}

TEST(demangle_leaves_other_names_alone) {
  static const char *const names[] = {"", "i", "main", "_start", "_Z", "_Zq!", "_DYNAMIC", NULL};
  struct arena arena = {0};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    ck_assert_ptr_eq(demangle(&arena, names[i]), names[i]);
}

TEST(demangle_nests_as_deeply_as_its_limit_allows_and_no_deeper) {
  struct arena arena = {0};
  for (size_t length = DEMANGLE_MAX_LENGTH; length <= DEMANGLE_MAX_LENGTH + 1; length++) {
    char *name = arena_array(&arena, length + 1, 1);
    memset(name, 'P', length);
    *stpcpy(name, "_Z1f") = 'P';
    name[length - 1] = 'i';
    ck_assert_int_eq(demangle(&arena, name) == name, length > DEMANGLE_MAX_LENGTH);
  }
  arena_deinit(&arena);
}

/* f(A, B<A, A>, B<B<A, A>, B<A, A>>, ...): each parameter is twice as long as the one before. */
static const char *doubling_name(struct arena *arena, int doublings) {
  const char *name = "_Z1f1A1BIS_S_E";
  for (int i = 1; i < doublings; i++) {
    char last = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];
    name = arena_printf(arena, "%sS0_IS%c_S%c_E", name, last, last);
  }
  return name;
}

TEST(demangle_gives_up_on_a_name_that_expands_to_gigabytes) {
  struct arena arena = {0};
  ck_assert_str_eq(demangle(&arena, doubling_name(&arena, 2)),
                   "f(A, B<A, A>, B<B<A, A>, B<A, A>>)");
  ck_assert_uint_gt(strlen(demangle(&arena, doubling_name(&arena, 15))), 100000);
  const char *huge = doubling_name(&arena, 29);
  ck_assert_ptr_eq(demangle(&arena, huge), huge);
  arena_deinit(&arena);
}
