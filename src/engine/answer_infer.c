#include "engine/call.h"

void answer_static(Call *call) {
  job_fail(call->job, STATUS_UNIMPLEMENTED, "this method is not implemented");
}

void answer_dynamic(Call *call) { answer_static(call); }
