// Neighbouring work-items that run together can read one another's registers, without local memory or a barrier.
//   SUBGROUP  if defined, the fewest that run together; ops/subgroup_probe.cl has shown that they can
#include "include/common.cl"

#if PTX && !defined(SUBGROUP)
#define SUBGROUP 32
#endif

#if SUBGROUP
/// What the work-item has whose number differs by the bit `distance`. All of a subgroup must call it.
INLINE float fromLane(float value, int distance)
{
#if PTX
    float other;
    asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, 0xffffffff;" : "=f"(other) : "f"(value), "r"(distance));
    return other;
#elif __AMDGCN__
    const int lane = __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
    return as_float(__builtin_amdgcn_ds_bpermute((lane ^ distance) * 4, as_int(value)));
#else
    return intel_sub_group_shuffle_xor(value, distance);
#endif
}
#endif
