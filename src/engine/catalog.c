#include "engine/families.h"
#include "engine/program.h"
#include "exec/kernel.h"

#define X(family) extern const RuleFamily family;
RULE_FAMILIES(X)
#undef X
#define X(family) extern const KernelFamily family;
KERNEL_FAMILIES(X)
#undef X

#define X(family) &(family),
static const RuleFamily *const rule_families[] = {RULE_FAMILIES(X) NULL};
static const KernelFamily *const kernel_families[] = {KERNEL_FAMILIES(X) NULL};
#undef X

const Catalog *catalog_new(Job *job) {
  Catalog *catalog = NEW(job, Catalog, 1);
  for (const RuleFamily *const *family = rule_families; *family; family++)
    for (size_t i = 0; i < (*family)->count; i++)
      catalog->rules[(*family)->rules[i].op] = &(*family)->rules[i];
  for (const KernelFamily *const *family = kernel_families; *family; family++)
    for (size_t i = 0; i < (*family)->count; i++)
      catalog->kernels[(*family)->kernels[i].op] = &(*family)->kernels[i];
  return catalog;
}
