// For kernels that go through a line of a tensor one element at a time. include/lines.cl is for those that take
// vectors.
//   LANES  work-items that share a line: 1, or a whole work-group, whose size is then a power of two
#include "include/any_layout.cl"

#if LANES == 1
#define FOR_EACH_LINE(line, count) FOR_EACH_ITEM (line, count)
#define LANE 0
#else
#define FOR_EACH_LINE(line, count) const int line = get_group_id(0);
#define LANE ((int)get_local_id(0))
#endif

#define FOR_MY_ELEMENTS(i, length) for (int i = LANE; i < (length); i += LANES)
