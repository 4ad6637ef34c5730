#include "formula.h"

/* Assumes conditions that are separated by semicolons, and returns what the last one gave. */
static Truth assume(World *world, const char *conditions) {
  Parser parser = {world, conditions};
  Truth truth;
  do truth = facts_assume(world->algebra, parse_condition(&parser));
  while (take(&parser, ";"));
  return truth;
}

static int differs(const char *context, const char *actual, const char *expected) {
  if (strcmp(actual, expected) == 0) return 0;
  print_error("%s: %s, not %s\n", context, actual, expected);
  return 1;
}

static void facts_simplify_until_rolled_back(void **state) {
  static const char *const cases[][3] = {
      {"2 * a == 6", "a", "3"},
      {"a + 3 == b", "b", "a + 3"},
      {"n == a", "n", "a"},
      {"m == n", "n", "m"},
      {"a == m + n", "n", "a - m"},
      {"a == m * n", "a", "a"},
      {"a == 2 * n", "n", "a // 2"},
      {"2 * n == 4 * a + 6 * b", "n", "2 * a + 3 * b"},
      {"m + n == 0", "m", "0"},
      {"a * b == 1", "a + b", "2"},
      {"a * b == 12", "2 * a * b + c", "c + 24"},
      {"a * b == 12; a == 3", "b", "4"},
      {"n >= 3; n <= 3", "n", "3"},
      {"t != 0", "t", "1"},
      {"h % 4 == 0", "h // 4 * 4", "h"},
      {"h % 4 == 0", "(h + 3) // 4", "h // 4"},
      {"h % 4 == 0", "(-h) % 2", "0"},
      {"h % 16 == 0", "2 * (h // 16)", "h // 8"},
      {"(a + b) % 3 == 0", "(a + b) // 3 * 3", "a + b"},
      {"n % a == 0", "n // a * a", "n"},
      {"g % 2 == 0; h % 2 == 0", "g * h // ((g // 2) * (h // 2))", "4"},
      {"2 * (h // 2) == h", "h % 2", "0"},
      {"(h + 1) // 2 == h // 2", "h % 2", "0"},
      {"(h + 3) // 4 == h // 4", "h % 4", "0"},
      {"2 * (h // 8) == h // 4; 2 * (h // 4) == h // 2; 2 * (h // 2) == h", "8 * (h // 8)", "h"},
      {"g // 3 == h // 5", "h // 5 - g // 3", "0"},
      {"2 * (h // 8) == h // 4; 2 * (h // 4) == h // 2; 2 * (h // 2) == h", "h % 8", "0"},
      {"2 * ceil(h, 4) == ceil(h, 2); 2 * ceil(h, 2) == h", "4 * ceil(h, 4)", "h"},
      {"a * b // c * c == a * b", "a * b // c * c", "a * b"},
      {"a >= b", "min(a, b)", "b"},
      {"n != 0", "a * n // n", "a"},
      {"v != 0", "a * v // v", "a"},
      {"equal(m, n) == 1", "n", "m"},
      {"a ~ 5; a >= 2", "a", "5"},
      {"a ~ b; a >= 2; b >= 2", "b", "a"},
      {"a + 1 ~ b + 1", "b", "a"},
      {"a ~ 0", "a", "1"},
      {"a ~ b; b == 7; a != 1", "a", "7"},
  };
  int failures = 0;
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    World w = world_new(*state);
    Dim before = formula(&w, cases[i][1]);
    assume(&w, cases[i][0]);
    failures += differs(cases[i][0], text_of(&w, facts_resolve(w.algebra, before)), cases[i][2]);
    Dim after = facts_resolve(w.algebra, formula(&w, cases[i][1]));
    failures += differs(cases[i][0], text_of(&w, after), cases[i][2]);
    facts_roll_back(w.algebra, 0);
    assert_true(facts_resolve(w.algebra, before) == before);
    assert_true(formula(&w, cases[i][1]) == before);
  }
  assert_int_equal(failures, 0);
}

static void facts_imply_others(void **state) {
  static const char *const cases[][2] = {
      {"(h - 3) // 2 >= 0", "h >= 3"},
      {"a - b >= 0", "2 * a + 1 >= 2 * b"},
      {"a >= b; b == c", "a >= c"},
      {"a * b >= 3", "a * b != 2"},
      {"m * n >= 3", "n >= 1"},
      {"a + b == 10", "a <= 9"},
      {"h % 4 == 0", "h >= 4"},
      {"a * b == c * d", "c * d == b * a"},
      {"a != b", "b != a"},
      {"min(n, 5) == n", "n <= 5"},
      {"less(m, n) == 1", "n >= m + 1"},
      {"less(m, n) == 0", "m >= n"},
      {"n ~ 5", "n <= 5"},
      {"n ~ 5", "5 ~ n"},
      {"a ~ b", "b ~ a"},
      {"a ~ b", "a ~ broadcast(a, b)"},
      {"a ~ b", "broadcast(a, b) >= a"},
  };
  int failures = 0;
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    World w = world_new(*state);
    assert_int_equal(assume(&w, cases[i][0]), TRUTH_UNDECIDED);
    FactMark mark = facts_mark(w.algebra);
    if (assume(&w, cases[i][1]) == TRUTH_TRUE && facts_mark(w.algebra) == mark) continue;
    print_error("%s should imply %s\n", cases[i][0], cases[i][1]);
    failures++;
  }
  assert_int_equal(failures, 0);
}

static void contradictions_are_found_and_change_nothing(void **state) {
  static const char *const cases[][2] = {
      {"z == 0", "2 * a == 7"},     {"z == 0", "6 * b % 4 == 1"},
      {"z == 0", "a + b == 1"},     {"z == 0", "2 * v == 4 * w + 1"},
      {"z == 0", "a + 1 ~ a + 2"},  {"h % 2 == 0", "h == 7"},
      {"h % 4 == 0", "h % 6 == 1"}, {"a >= b + 1", "b >= a"},
      {"a != b", "a == b"},         {"a ~ 5", "a == 3"},
      {"a * b == 7", "a == 2"},     {"a ~ b; a == 3", "b == 4"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    World w = world_new(*state);
    assume(&w, cases[i][0]);
    FactMark mark = facts_mark(w.algebra);
    if (assume(&w, cases[i][1]) != TRUTH_FALSE) fail_msg("%s; %s", cases[i][0], cases[i][1]);
    assert_int_equal(facts_mark(w.algebra), mark);
  }
}

static void conditions_print_tidily(void **state) {
  static const char *const cases[][2] = {
      {"0 == h % 4", "h % 4 == 0"},
      {"2 * (h // 2) == h", "h % 2 == 0"},
      {"2 * (h // 8) == h // 4", "h // 4 % 2 == 0"},
      {"(-h) % 7 == 0", "h % 7 == 0"},
      {"(h - 3) // 2 >= 0", "h >= 3"},
      {"5 >= h // 2", "h <= 11"},
      {"a - b >= 0", "a >= b"},
      {"2 * a + c == 6 + c", "a == 3"},
      {"a != b", "a != b"},
      {"a ~ b", "a == b or a == 1 or b == 1"},
      {"5 ~ a", "a == 5 or a == 1"},
  };
  int failures = 0;
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    World w = world_new(*state);
    Condition condition = condition_of(&w, cases[i][0]);
    facts_assume(w.algebra, condition);
    failures += differs(cases[i][0], text_of_condition(&w, condition), cases[i][1]);
  }
  assert_int_equal(failures, 0);
}

static void divisors_are_safe_once_known_to_be_nonzero(void **state) {
  World w = world_new(*state);
  Dim d = formula(&w, "min(a % n, b // c) + 1");
  assert_true(expr_may_divide_by_zero(w.algebra, d));
  assume(&w, "n != 0");
  assert_false(expr_may_divide_by_zero(w.algebra, d));
}

static void note_letter(void *context, Dim symbol) {
  *(uint32_t *)context |= 1u << expr_index(symbol);
}

static void changed_symbols_are_listed(void **state) {
  World w = world_new(*state);
  assume(&w, "a == 3");
  FactMark mark = facts_mark(w.algebra);
  assume(&w, "b >= 2; d == c; e != f");
  uint32_t letters = 0;
  facts_each_changed(w.algebra, mark, note_letter, &letters);
  assert_int_equal(letters, 1 << 1 | 1 << 3);
}

static void long_chains_of_bindings_resolve(void **state) {
  enum { LENGTH = 20000 };
  for (int step = 0; step <= 1; step++) {
    Algebra *algebra = algebra_new(*state);
    Dim *symbols = NEW((Job *)*state, Dim, LENGTH);
    for (int i = 0; i < LENGTH; i++) symbols[i] = expr_new_symbol(algebra, ANY_SIZE, REASON_DATA);
    for (int i = LENGTH - 1; i > 0; i--) {
      Dim next = expr_add(algebra, symbols[i - 1], step);
      facts_assume(algebra, (Condition){CONDITION_EQUAL, symbols[i], next});
    }
    for (int i = LENGTH - 1; i > 0; i--)
      assert_true(facts_resolve(algebra, symbols[i]) == expr_add(algebra, symbols[0], i * step));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      JOB_TEST(facts_simplify_until_rolled_back),
      JOB_TEST(facts_imply_others),
      JOB_TEST(contradictions_are_found_and_change_nothing),
      JOB_TEST(conditions_print_tidily),
      JOB_TEST(divisors_are_safe_once_known_to_be_nonzero),
      JOB_TEST(changed_symbols_are_listed),
      JOB_TEST(long_chains_of_bindings_resolve),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
