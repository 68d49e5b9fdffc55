/* How the lanes of a warp, which is a work-group, exchange values. The driver gets this file as it is, and
 * program.c chooses among the ways. `slots` has a word for each lane. */
#pragma OPENCL FP_CONTRACT OFF

#ifdef KEEP_CALLS
#define INLINE static
#else
#define INLINE static inline __attribute__((always_inline))
#endif

#ifdef RACE_CHECK /* as in a real warp, an exchange must not order the kernel's own shared memory */
#define meet() barrier(0)
#define put_slot(slot, value) atomic_xchg(slot, value)
#define get_slot(slot) atomic_or(slot, 0)
#else
#define meet() barrier(CLK_LOCAL_MEM_FENCE)
#define put_slot(slot, value) (*(slot) = (value))
#define get_slot(slot) (*(slot))
#endif

INLINE void publish(__local uint *slots, uint lane, uint value)
{
    meet();
    put_slot(slots + lane, value);
    meet();
}

INLINE uint shuffle_by_slots(__local uint *slots, uint lane, uint value, uint from)
{
    publish(slots, lane, value);
    return get_slot(slots + from);
}

#if defined(SUB_GROUPS)

#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif
#ifdef cl_intel_required_subgroup_size
#define WARP_WIDTH __attribute__((intel_reqd_sub_group_size(32)))
#endif
#define THIS_LANE get_sub_group_local_id()

#if defined(cl_intel_subgroups)
#define lanes_shuffle(slots, lane, value, from) intel_sub_group_shuffle(value, from)
#elif defined(cl_khr_subgroup_shuffle)
#define lanes_shuffle(slots, lane, value, from) sub_group_shuffle(value, from)
#else
#define lanes_shuffle shuffle_by_slots
#endif
#ifdef cl_khr_subgroup_ballot
#define lanes_ballot(slots, lane, vote) sub_group_ballot(vote).x
#else
#define lanes_ballot(slots, lane, vote) sub_group_reduce_add((uint)(vote) << (lane))
#endif
#define lanes_scan(slots, lane, value) sub_group_scan_inclusive_add(value)
#define lanes_max(slots, lane, value) sub_group_reduce_max(value)

#elif defined(NVIDIA_PTX)

INLINE uint lanes_shuffle(__local uint *slots, uint lane, uint value, uint from)
{
    uint got;
    __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(got) : "r"(value), "r"(from));
    return got;
}

INLINE uint lanes_ballot(__local uint *slots, uint lane, bool vote)
{
    uint votes;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }"
                     : "=r"(votes)
                     : "r"((uint)vote));
    return votes;
}

INLINE uint lanes_scan(__local uint *slots, uint lane, uint value)
{
    for (uint distance = 1; distance < 32; distance *= 2) {
        uint below = lanes_shuffle(slots, lane, value, (lane - distance) % 32);
        value += lane >= distance ? below : 0;
    }
    return value;
}

INLINE uint lanes_max(__local uint *slots, uint lane, uint value)
{
    for (uint distance = 1; distance < 32; distance *= 2)
        value = max(value, lanes_shuffle(slots, lane, value, lane ^ distance));
    return value;
}

#else

#define lanes_shuffle shuffle_by_slots

/* One lane does it for all: that takes a GPU no longer, and a CPU a thirty-second of the time. */
INLINE void accumulate(__local uint *slots, uint lane, uint value, bool takes_maximum)
{
    publish(slots, lane, value);
    if (lane == 0)
        for (uint i = 1; i < 32; i++) {
            uint next = get_slot(slots + i);
            value = takes_maximum ? max(value, next) : value + next;
            put_slot(slots + i, value);
        }
    meet();
}

INLINE uint lanes_scan(__local uint *slots, uint lane, uint value)
{
    accumulate(slots, lane, value, false);
    return get_slot(slots + lane);
}

INLINE uint lanes_max(__local uint *slots, uint lane, uint value)
{
    accumulate(slots, lane, value, true);
    return get_slot(slots + 31);
}

INLINE uint lanes_ballot(__local uint *slots, uint lane, bool vote)
{
    accumulate(slots, lane, (uint)vote << lane, false);
    return get_slot(slots + 31);
}

#endif

#ifndef SUB_GROUPS
#define THIS_LANE get_local_id(0)
#endif
#ifndef WARP_WIDTH
#define WARP_WIDTH
#endif
