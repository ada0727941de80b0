// One tick of a controller. It links with the generated policy and libm, and not with hlorun.
#include <stdio.h>

#include "policy.h"

enum { STATE_SIZE = 36 };

int main(void) {
  static _Alignas(64) unsigned char workspace[POLICY_WORKSPACE_SIZE];
  const float command[2] = {0.5F, -1.0F};
  float state[STATE_SIZE], torque[1];
  for (int i = 0; i < STATE_SIZE; i++) state[i] = (float)i / STATE_SIZE;

  if (policy_call(state, command, torque, workspace) != 0) return 1;

  // Small C libraries print no floats.
  printf("torque: %ld millionths\n", (long)(torque[0] * 1e6F));
  return 0;
}
