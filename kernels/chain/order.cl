// Order between work-groups, which OpenCL C 1.2 does not have: with its fences and atomics, a group reads stale values.
// What a work-group stored before a barrier and countAsDone() is seen by any that awaitPhase() lets go on.
#include "include/common.cl"

#define ITEMS (32 * CHAIN_WARPS)
#define LANE ((int)get_local_id(0) % 32)
#define WARP ((int)get_local_id(0) / 32)

/// When a tile may start.
typedef struct
{
    global ChainCounts* counts;
    bool mustWait;
    uint done;       ///< the count that it waits for, which may wrap around
    uint nextTicket; ///< in the first work-item, after the wait
} Wait;

#if !EMULATED

/// Keeps the compiler from putting off the work for a pointer until after the wait.
#define keepEarly(pointer) asm volatile("" : "+l"(pointer))

INLINE uint takeTicket(global ChainCounts* counts)
{
    uint ticket;
    asm volatile("atom.global.inc.u32 %0, [%1], 0xffffffff;" : "=r"(ticket) : "l"(counts->tickets));
    return ticket;
}

INLINE void countAsDone(global ChainCounts* counts)
{
    asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(counts->done) : "memory");
}

/// The warps may each come from a different place. A wait of seconds can only be a fault, which the trap makes an
/// error on the host.
INLINE void waitForOthers(const Wait* wait)
{
    ROLLED_FOR (int looks = 0; wait->mustWait && WARP == 0; ++looks)
    {
        uint now;
        asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(now) : "l"(wait->counts->done) : "memory");
        if ((int)(now - wait->done) >= 0)
            break;
        if (looks == 1 << 23)
            asm volatile("trap;");
    }
    asm volatile("barrier.sync 1, %0;" ::"n"(ITEMS) : "memory");
}

#else

// A single work-group has done all that it could wait for.
#define takeTicket(counts) atomic_inc((counts)->tickets)
#define keepEarly(pointer)
#define countAsDone(counts)
#define waitForOthers(wait)

#endif
