/* What a kernel sees: the step in hand, as a rule does, and its inputs' elements. */
#ifndef SHAPED_EXEC_KERNEL_H
#define SHAPED_EXEC_KERNEL_H

#include "infer/rule.h"

/* exec/NAME.c defines `const KernelFamily NAME_kernels`, and the build finds it by that line. */
typedef struct {
  const Kernel *kernels;
  size_t count;
} KernelFamily;

#endif
