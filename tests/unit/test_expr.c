#include "formula.h"

static void simplifies_as_a_person_would(void **state) {
  static const char *const cases[][2] = {
      {"a + b - a", "b"},
      {"3 - a + b", "b - a + 3"},
      {"5 - a", "5 - a"},
      {"0 - a - 1", "-a - 1"},
      {"0 - h // 2", "-(h // 2)"},
      {"h // 2 * 2", "2 * (h // 2)"},
      {"-3 // n", "(-3) // n"},
      {"a // (b * c)", "a // (b * c)"},
      {"ceil(ceil(ceil(ceil(ceil(h, 2), 2), 2), 2), 2)", "(h + 31) // 32"},
      {"(h - 3) // 2 + 1", "(h - 1) // 2"},
      {"((h - 3) // 2 + 1 - 3) // 2 + 1", "(h - 3) // 4"},
      {"(h - 1) // 2 - (h + 1) // 2", "-1"},
      {"h // 2 + 1", "h // 2 + 1"},
      {"(4 * a + 2) // 2", "2 * a + 1"},
      {"(4 * a + 2) // 8", "a // 2"},
      {"v // -2", "-((v + 1) // 2)"},
      {"a * b // a", "b"},
      {"a * b * 24 // (a * b)", "24"},
      {"a * b * 6 // (4 * a)", "3 * b // 2"},
      {"a * b // (a * c)", "b // c"},
      {"(a * c + b * c) // (a + b)", "c"},
      {"ceil(a * b, b)", "a"},
      {"ceil(a, b)", "(a + b - 1) // b"},
      {"(a * b + b - 1) // b", "a"},
      {"a * b % b", "0"},
      {"a * n // n", "a * n // n"},
      {"n // n", "n // n"},
      {"7 * (v // 7) + v % 7", "v"},
      {"4 * (3 * v // 4) + 3 * v % 4", "3 * v"},
      {"a * (v // a) + v % a", "v"},
      {"h - h // 7 * 7", "h % 7"},
      {"h - h % 7", "7 * (h // 7)"},
      {"h // 2 + (h + 1) // 2", "h"},
      {"(h + 1) // 2 - h // 2", "h % 2"},
      {"h // 4 - 2 * (h // 8)", "h // 4 % 2"},
      {"(7 - h % 7) % 7", "(-h) % 7"},
      {"(h + (7 - h % 7) % 7) % 7", "0"},
      {"(h + (-h) % 7) // 7", "(h + 6) // 7"},
      {"(ceil(h, 4) + (-ceil(h, 4)) % 7) // 7", "(h + 27) // 28"},
      {"h % 8 % 4", "h % 4"},
      {"(h + h % 2) // 2", "(h + 1) // 2"},
      {"(h % 2 + 1) // 2", "h % 2"},
      {"min(7 * ceil(h, 7), h)", "h"},
      {"a * b // 2 // a", "b // 2"},
      {"n - n // a * a", "n % a"},
      {"(a + 1) * c // ((a + 1) * d)", "c // d"},
      {"6 * b % 4", "2 * (b % 2)"},
      {"min(n, n + 1)", "n"},
      {"min(n // 2, n)", "n // 2"},
      {"min(n // a, n)", "n // a"},
      {"min(min(n, 5), n)", "min(n, 5)"},
      {"min(min(n, 5), min(3, m))", "min(m, n, 3)"},
      {"max(n - min(n, 5), 0)", "n - min(n, 5)"},
      {"max(min(m, n), n)", "n"},
      {"min(a * b, a)", "a"},
      {"min(n, 9223372036854775807)", "n"},
      {"max((a - 1) * (b - 1), 0)", "(a - 1) * (b - 1)"},
      {"broadcast(a, broadcast(a, b))", "broadcast(a, b)"},
      {"broadcast(c, broadcast(b, a))", "broadcast(broadcast(a, b), c)"},
      {"broadcast(1, n)", "n"},
      {"broadcast(n, 0)", "0"},
      {"broadcast(n, a + 1)", "a + 1"},
      {"broadcast(n, 2 * m)", "2 * m"},
      {"broadcast(t, u)", "broadcast(t, u)"},
      {"t * t", "t"},
      {"less(n, n + 1) + equal(2 * n, 7)", "1"},
      {"less(0, n)", "min(n, 1)"},
      {"equal(n, 0)", "1 - min(n, 1)"},
      {"64 * a * ((b - 1) // 2) * ((c - 1) // 2)", "64 * a * ((b - 1) // 2) * ((c - 1) // 2)"},
  };
  int failures = 0;
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    World world = world_new(*state);
    const char *text = text_of(&world, formula(&world, cases[i][0]));
    if (strcmp(text, cases[i][1]) == 0) continue;
    print_error("%s gave %s, not %s\n", cases[i][0], text, cases[i][1]);
    failures++;
  }
  assert_int_equal(failures, 0);
}

static void equal_sizes_share_an_id(void **state) {
  World w = world_new(*state);
  assert_true(formula(&w, "(h - 3) // 2 + 1") == formula(&w, "ceil(h - 2, 2)"));
  assert_true(formula(&w, "(a + b) * c") == formula(&w, "c * b + a * c"));
  assert_true(formula(&w, "broadcast(broadcast(a, b), c)") ==
              formula(&w, "broadcast(b, broadcast(c, a))"));
}

static void unknown_operands_and_zero_divisors_give_unknown(void **state) {
  World w = world_new(*state);
  assert_true(expr_mul(w.algebra, DIM_UNKNOWN, 0) == DIM_UNKNOWN);
  assert_true(expr_less(w.algebra, 1, DIM_UNKNOWN) == DIM_UNKNOWN);
  assert_true(formula(&w, "a // 0") == DIM_UNKNOWN);
  assert_true(formula(&w, "3 % (a - a)") == DIM_UNKNOWN);
}

static void assert_over_budget(World *w, Dim d, int64_t min) {
  const Symbol *symbol = expr_symbol(w->algebra, d);
  assert_non_null(symbol);
  assert_int_equal(symbol->reason, REASON_BUDGET);
  assert_int_equal(symbol->declared.min, min);
}

static void overflow_gives_a_bounded_symbol(void **state) {
  World w = world_new(*state);
  assert_over_budget(&w, formula(&w, "9223372036854775807 + 1"), INT64_MIN);
  assert_over_budget(&w, formula(&w, "n * 4611686018427387904 * 4"), 0);
}

static void shared_operands_cannot_make_long_text(void **state) {
  World w = world_new(*state);
  Dim d = formula(&w, "a"), n = formula(&w, "n");
  for (int i = 0; i < 300; i++) {
    d = expr_max(w.algebra, expr_mod(w.algebra, n, d), expr_floor_div(w.algebra, d, 3 + i));
    assert_in_range(strlen(text_of(&w, d)), 1, 1000);
    assert_true(facts_range(w.algebra, d).min >= 0);
  }
}

static void real_models_stay_within_budget(void **state) {
  World w = world_new(*state);
  Dim volume = formula(&w, "64 * a"), area = volume;
  for (char letter = 'b'; letter <= 'f'; letter++) {
    Dim side = formula(&w, job_format(w.job, "((%c - 3) // 2 - 4) // 2 - 7", letter));
    facts_assume(w.algebra, (Condition){CONDITION_AT_LEAST, side, 1});
    area = volume;
    volume = expr_mul(w.algebra, volume, side);
  }
  assert_string_equal(text_of(&w, volume),
                      "64 * a * ((b - 39) // 4) * ((c - 39) // 4) * ((d - 39) // 4) * "
                      "((e - 39) // 4) * ((f - 39) // 4)");
  assert_int_equal(facts_range(w.algebra, volume).min, 64);
  assert_string_equal(text_of(&w, expr_floor_div(w.algebra, volume, area)), "(f - 39) // 4");

  Dim all = 1;
  for (int i = 0; i < 40; i++)
    all = expr_broadcast(w.algebra, all, expr_new_symbol(w.algebra, ANY_SIZE, REASON_DATA));
  assert_null(expr_symbol(w.algebra, all));
}

static Dim swap_a_and_b(void *context, Dim symbol) {
  const Dim *symbols = ((World *)context)->symbols;
  return symbol == symbols[0] ? symbols[1] : (symbol == symbols[1] ? symbols[0] : symbol);
}

static void substitutes_all_symbols_at_once(void **state) {
  World w = world_new(*state);
  Dim d = expr_substitute(w.algebra, formula(&w, "min(a // 2, c) - 3 * b + 1"), swap_a_and_b, &w);
  assert_true(d == formula(&w, "min(b // 2, c) - 3 * a + 1"));
  assert_true(expr_has_symbol_since(w.algebra, d, 2));
  assert_false(expr_has_symbol_since(w.algebra, d, 3));
}

static void selects_by_a_truth_value(void **state) {
  World w = world_new(*state);
  Dim t = formula(&w, "t"), chosen = expr_select(w.algebra, t, formula(&w, "a"), formula(&w, "b"));
  assert_int_equal(facts_range(w.algebra, chosen).min, 1);
  facts_assume(w.algebra, (Condition){CONDITION_NOT_EQUAL, t, 0});
  assert_string_equal(text_of(&w, facts_resolve(w.algebra, chosen)), "a");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      JOB_TEST(simplifies_as_a_person_would),
      JOB_TEST(equal_sizes_share_an_id),
      JOB_TEST(unknown_operands_and_zero_divisors_give_unknown),
      JOB_TEST(overflow_gives_a_bounded_symbol),
      JOB_TEST(shared_operands_cannot_make_long_text),
      JOB_TEST(real_models_stay_within_budget),
      JOB_TEST(substitutes_all_symbols_at_once),
      JOB_TEST(selects_by_a_truth_value),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
