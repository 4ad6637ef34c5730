#include "infer/pattern.h"

const char *pattern_fault(Job *job, Span pattern) {
  (void)job, (void)pattern;
  return NULL;
}

void pattern_apply(Infer *c, Span pattern) { (void)c, (void)pattern; }
