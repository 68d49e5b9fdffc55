/* Metal's compiler gets this file as it is. */
#include <metal_stdlib>
#pragma METAL fp contract(off)
