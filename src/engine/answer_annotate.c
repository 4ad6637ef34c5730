#include "engine/call.h"

void answer_annotate(Call *call) {
  job_fail(call->job, STATUS_UNIMPLEMENTED, "this method is not implemented");
}
