// The functions of each element. A row is all that the library needs of one: folding, both back ends, fusion and saved
// nets read it. graph/functions.hpp says what the traits mean.
//
// The name is the one in saved nets. Never change it, or old files stop loading.
// The cost is in multiplications, roughly.
// The C++ is of `x`, `alpha` and `beta` in double precision; or of `a` and `b`, both double or both int64_t. It may use
// the helpers of graph/functions.cpp.
// The OpenCL C is of the same names, as `floatv` vectors, and may use kernels/include/functions.cl. A comparison of
// vectors gives integers, so write a truth value as truth(...).

//    kind         name            cost  traits               C++, and below it OpenCL C
UNARY(Identity,    "identity",        0, Whole,               x,
                                                              "x")
UNARY(Relu,        "relu",            1, Whole,               std::max(x, 0.),
                                                              "positivePart(x)")
UNARY(LeakyRelu,   "leaky_relu",      2, None,                x < 0 ? alpha * x : x,
                                                              "x < 0.f ? alpha * x : x")
UNARY(Ramp,        "ramp",            2, None,                std::max(x, 0.) + alpha * x,
                                                              "positivePart(x) + alpha * x")
UNARY(Clip,        "clip",            2, Whole,               clip(x, alpha, beta),
                                                              "clip(x, alpha, beta)")
UNARY(Affine,      "affine",          1, Whole,               alpha * x + beta,
                                                              "alpha * x + beta")
UNARY(Elu,         "elu",            30, None,                beta * (x < 0 ? alpha * std::expm1(x) : x),
                                                              "beta * (x < 0.f ? alpha * expm1(x) : x)")
UNARY(Sigmoid,     "sigmoid",        12, None,                1 / (1 + std::exp(-x)),
                                                              "sigmoid(x)")
UNARY(HardSigmoid, "hard_sigmoid",    3, None,                clip(alpha * x + beta, 0, 1),
                                                              "clip(alpha * x + beta, 0.f, 1.f)")
UNARY(HardSwish,   "hard_swish",      4, None,                x * clip(x / 6 + 0.5, 0, 1),
                                                              "x * clip(x * (1.f / 6) + 0.5f, 0.f, 1.f)")
UNARY(Swish,       "swish",          12, None,                x / (1 + std::exp(-x)),
                                                              "x * sigmoid(x)")
UNARY(Mish,        "mish",           20, None,                x * std::tanh(softplus(x)),
                                                              "mish(x)")
UNARY(Tanh,        "tanh",           30, None,                std::tanh(x),
                                                              "tanh(x)")
UNARY(Softplus,    "softplus",       40, None,                softplus(x),
                                                              "positivePart(x) + log1p(exp(-fabs(x)))")
UNARY(Gelu,        "gelu",           24, None,                x / 2 * (1 + std::erf(x / std::sqrt(2.))),
                                                              "gelu(x)")
UNARY(GeluTanh,    "gelu_tanh",      20, None,                x / 2 * (1 + std::tanh(0.7978845608028654 * (x + 0.044715 * x * x * x))),
                                                              "x * sigmoid(1.5957691216f * (x + 0.044715f * x * x * x))")
UNARY(Erf,         "erf",            40, None,                std::erf(x),
                                                              "erf(x)")
UNARY(Abs,         "abs",             1, Whole,               std::abs(x),
                                                              "fabs(x)")
UNARY(Exp,         "exp",             8, Large,               std::exp(x),
                                                              "exp(x)")
UNARY(Log,         "log",            20, None,                std::log(x),
                                                              "log(x)")
UNARY(Sqrt,        "sqrt",           16, None,                std::sqrt(x),
                                                              "sqrt(x)")
UNARY(Reciprocal,  "reciprocal",     16, Large,               1 / x,
                                                              "1.f / x")
UNARY(Floor,       "floor",          16, Whole | Large,       std::floor(x),
                                                              "floor(x)")
UNARY(Ceil,        "ceil",           16, Whole | Large,       std::ceil(x),
                                                              "ceil(x)")
UNARY(Truncate,    "truncate",       16, Whole | Large,       std::trunc(x),
                                                              "trunc(x)")
UNARY(Round,       "round",         16, Whole | Large,        std::nearbyint(x),
                                                              "rint(x)")
UNARY(Sign,        "sign",           2, Whole,                x > 0 ? 1 : x < 0 ? -1 : x,
                                                              "x > 0.f ? (floatv)1.f : x < 0.f ? (floatv)-1.f : x")
UNARY(Celu,        "celu",          40, None,                 x < 0 ? alpha * std::expm1(x / alpha) : x,
                                                              "x < 0.f ? alpha * expm1(x / alpha) : x")
UNARY(Softsign,    "softsign",      16, None,                 x / (1 + std::abs(x)),
                                                              "x / (1.f + fabs(x))")
UNARY(Sin,         "sin",           60, None,                 std::sin(x),
                                                              "sin(x)")
UNARY(Cos,         "cos",           60, None,                 std::cos(x),
                                                              "cos(x)")
UNARY(Tan,         "tan",           80, Large,                std::tan(x),
                                                              "tan(x)")
UNARY(Asin,        "asin",          40, None,                 std::asin(x),
                                                              "asin(x)")
UNARY(Acos,        "acos",          40, None,                 std::acos(x),
                                                              "acos(x)")
UNARY(Atan,        "atan",          40, None,                 std::atan(x),
                                                              "atan(x)")

BINARY(Add,        "add",             1, None,                wrapping(a, b, std::plus<>()),
                                                              "a + b")
BINARY(Sub,        "sub",             1, None,                wrapping(a, b, std::minus<>()),
                                                              "a - b")
BINARY(Mul,        "mul",             1, None,                wrapping(a, b, std::multiplies<>()),
                                                              "a * b")
BINARY(Div,        "div",            12, None,                divide(a, b),
                                                              "quotient(a, b)")
BINARY(Pow,        "pow",            60, Large | LikeFirst | LosesNaN, power(a, b),
                                                              "all(b == 2.f) ? a * a : pow(a, b)")
BINARY(Min,        "min",             2, None,                std::isnan(b) ? b : std::min(a, b),
                                                              "MIN_OR_NAN(a, b)")
BINARY(Max,        "max",             2, None,                std::isnan(b) ? b : std::max(a, b),
                                                              "MAX_OR_NAN(a, b)")
BINARY(PRelu,      "prelu",           2, LosesNaN,            a < 0 ? wrapping(a, b, std::multiplies<>()) : a,
                                                              "a < 0.f ? a * b : a")
BINARY(Equal,      "equal",           1, Truth | LosesNaN,    a == b,
                                                              "truth(a == b)")
BINARY(KeepIf,     "keep_if",         1, LikeFirst | LosesNaN, b != 0 ? a : 0,
                                                              "b != 0.f ? a : (floatv)0.f")
BINARY(KeepUnless, "keep_unless",     1, LikeFirst | LosesNaN, b == 0 ? a : 0,
                                                              "b == 0.f ? a : (floatv)0.f")
BINARY(Less,       "less",           1, Truth | LosesNaN,     a < b,
                                                              "truth(a < b)")
BINARY(LessOrEqual,"less_or_equal",  1, Truth | LosesNaN,     a <= b,
                                                              "truth(a <= b)")
BINARY(And,        "and",            2, Truth | LosesNaN,     a != 0 && b != 0,
                                                              "truth(a != 0.f && b != 0.f)")
BINARY(Or,         "or",             2, Truth | LosesNaN,     a != 0 || b != 0,
                                                              "truth(a != 0.f || b != 0.f)")
BINARY(Xor,        "xor",            2, Truth | LosesNaN,     (a != 0) != (b != 0),
                                                              "truth((a != 0.f) != (b != 0.f))")
BINARY(Remainder,  "remainder",     60, Large,                rest(a, b),
                                                              "fmod(a, b)")
BINARY(Modulo,     "modulo",        60, Large,                modulo(a, b),
                                                              "modulo(a, b)")
