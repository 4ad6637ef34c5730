/* Infers whole bodies: which nodes must run, in what order, and under which facts. */
#ifndef SHAPED_INFER_SCOPE_H
#define SHAPED_INFER_SCOPE_H

#include "infer/inference.h"

/* Sets c->root, and gives each of its nodes a step. The caller resolves the tree afterwards. */
void scope_infer_root(Infer *c);

/* The rule of a node whose op is a function's name. */
void call_by_op_name(Infer *c);

#endif
