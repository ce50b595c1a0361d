#include "opencl/functions.hpp"

#include "base/error.hpp"
#include "graph/functions.hpp"

namespace cv::oclnet::opencl {
namespace {

template <class Functions>
std::string sourceOf(const Functions& functions, const char* prefix, const char* head, bool onlyCommon)
{
    std::string kinds, cases;
    for (const graph::Function& function : functions)
    {
        const std::string kind = text(prefix, function.title);
        kinds += kind + ", ";
        if (!onlyCommon || function.cost <= commonCost)
            cases += text("case ", kind, ": return ", function.opencl, ";\n");
    }
    return text("enum {", kinds, "};\nINLINE floatv ", head, "\n{\nswitch (kind)\n{\n", cases, "}\nreturn NAN;\n}\n");
}

} // namespace

std::string functionSource(bool onlyCommon)
{
    return sourceOf(graph::unaryFunctions(), "UNARY_", "unary(int kind, floatv x, float alpha, float beta)",
                    onlyCommon) +
           sourceOf(graph::binaryFunctions(), "BINARY_", "binary(int kind, floatv a, floatv b)", onlyCommon);
}

} // namespace cv::oclnet::opencl
