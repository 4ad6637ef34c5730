/* Calls and control flow. The work is in infer/: Switch, Merge and Exit are run by its frames. */
#include "infer/call.h"
#include "infer/rule.h"
#include "infer/state.h"

static void partitioned_call(Infer *c) { call_function(c, ATTR_f, 0, in_count(c)); }
static void remote_call(Infer *c) { call_function(c, ATTR_f, 1, in_count(c) - 1); }
static void tpu_call(Infer *c) { call_function(c, ATTR_f, 0, in_count(c) - 1); }
static void xla_launch(Infer *c) { call_function(c, ATTR_function, 0, in_count(c)); }

/* The runtime derives the gradient's body. Each output is the gradient of the matching input. */
static void symbolic_gradient(Infer *c) {
  require(c, out_count(c) <= in_count(c), "it has %d outputs, but only %d inputs", out_count(c),
          in_count(c));
  for (int i = 0; i < in_count(c); i++) state_escape(c, in_tensor(c, i)->handle);
  for (int i = 0; i < out_count(c); i++)
    if (in_dtype(c, i) != DT_RESOURCE) out_like(c, i, i);
}

/* An argument of the graph itself, which whoever runs it supplies. */
static void outer_argument(Infer *c) {
  if (out_tensor(c, 0)->dtype == DT_RESOURCE) out_tensor(c, 0)->handle = state_handle_of_input(c);
}

static void outer_result(Infer *c) { state_escape(c, in_tensor(c, 0)->handle); }

static const Rule rules[] = {
    {OP_PartitionedCall, .shape = partitioned_call},
    {OP_StatefulPartitionedCall, .shape = partitioned_call},
    {OP_RemoteCall, .shape = remote_call},
    {OP_TPUPartitionedCall, .shape = tpu_call},
    {OP_XlaLaunch, .shape = xla_launch},
    {OP_XlaLaunchV2, .shape = xla_launch},
    {OP_BatchFunction, .shape = call_batched},
    {OP_SymbolicGradient, .shape = symbolic_gradient},
    {OP__Arg, .shape = outer_argument, .reason = REASON_EXTERNAL, .unknowable = "it is not fed"},
    {OP__DeviceArg, .shape = outer_argument, .reason = REASON_EXTERNAL,
     .unknowable = "it is not fed"},
    {OP__Retval, .shape = outer_result},
    {OP__DeviceRetval, .shape = outer_result},
};

const RuleFamily control_rules = {rules, COUNT_OF(rules)};
