// What the attention kernels share. Each goes through the keys a block at a time and keeps, for each query, the largest
// score so far, the sum of e^(score - largest), and the values weighted by those. When the largest grows, the other two
// shrink to match: an online softmax. So the scores are never stored.
//   DEPTH  no less than that of the keys and of the values
//   BIAS   0 for none, or else 1 plus its TYPE_
// The Nest counts the heads. A Layout steps along the depth, or the keys for the bias, and advances from row to row.
#include "include/any_layout.cl"
#include "include/functions.cl"

/// `src` is the queries.
#define ATTENTION_ARGUMENTS                                                                                            \
    Nest heads, Attention sizes, SOURCE(char), Layout src, TENSOR(const char, keys), Layout keys,                      \
        TENSOR(const char, values), Layout values, TENSOR(const char, bias), Layout bias, TENSOR(char, dst),           \
        Layout dst

/// One head of a tensor whose elements are of `type`.
#define HEAD_OF(type, name, head) ((global type*)BUFFER_OF(name) + LINE_START(name, head))

/// The index in the bias of a query's row. Queries past the last read from a safe place.
#define BIAS_ROW(head, query) (LINE_START(bias, head) + min(query, sizes.queries - 1) * bias.advance)
/// The score for the product of a query with a key.
#define SCORE(product, biasRow, key)                                                                                   \
    ((product)*sizes.scale +                                                                                           \
     (BIAS ? loadAny(BUFFER_OF(bias), BIAS - 1, (biasRow) + min(key, sizes.keys - 1) * bias.step) : 0))

/// What is taken off the scores: while all have been masked, the largest would make NaN of them.
#define BASE_OF(largest) ((largest) == -INFINITY ? 0.f : (largest))

/// A weighted sum of values, once `sum` is that of all the weights.
#define AVERAGED(weighted, sum) (sizes.zeroesNaN && !((sum) > 0) ? 0.f : (weighted) * (1.f / (sum)))
