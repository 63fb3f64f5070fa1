#include "converter/views/figures.h"

#include "unittests/test.h"

static void check_figure(struct figure figure, const char *text) {
  ck_assert_str_eq(figure.text, text);
}

TEST(figures_change_their_unit_before_they_grow_wide) {
  check_figure(bytes_figure(1023), "1023 B");
  check_figure(bytes_figure(10235), "10.0 KiB");
  check_figure(bytes_figure((1 << 20) - 1), "1.00 MiB");
  check_figure(bytes_figure(UINT64_MAX), "16.0 EiB");
  check_figure(count_figure(9999), "9999");
  check_figure(count_figure(999500), "1.00M");
  check_figure(duration_figure(999.6), "1.00 s");
  check_figure(duration_figure(36e6), "10.0 h");
  check_figure(density_figure(0.049), "0.049");
  check_figure(exact_figure(UINT64_MAX), "18,446,744,073,709,551,615");
  check_figure(exact_figure(1002003), "1,002,003");
}

TEST(a_share_is_all_or_nothing_only_if_it_really_is) {
  check_figure(share_figure(0, 0), "0%");
  check_figure(share_figure(1, 1000000), "<0.1%");
  check_figure(share_figure(999999, 1000000), "99.9%");
  check_figure(share_figure(7, 7), "100%");
}
