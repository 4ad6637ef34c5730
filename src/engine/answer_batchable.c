#include "engine/call.h"

void answer_batchable(Call *call) {
  job_fail(call->job, STATUS_UNIMPLEMENTED, "this method is not implemented");
}
