/* Shape rules as text, such as "[n, d], [d, k] -> [n, k]": for custom ops and for simple rules. */
#ifndef SHAPED_INFER_PATTERN_H
#define SHAPED_INFER_PATTERN_H

#include "infer/inference.h"

/* What is wrong with the text, with its column, or NULL. */
const char *pattern_fault(Job *job, Span pattern);

/* Demands the inputs' shapes of the step in hand, and sets its outputs'. */
void pattern_apply(Infer *c, Span pattern);

#endif
