// Lists and decodes the boxes and classes of one picture's detector head that score over a threshold.
// A work-item takes one box. The list's order is left to chance, and its count goes on past its capacity, which tells
// the host how long a list it needs. The types are those of image/results/candidates.hpp and head.hpp.

enum
{
    CentrePixels,
    CentreFractions,
    CornerPixels,
    CornerFractions,
    CellAndFractions,
    CellAndRoots,
    CellAndLogarithms,
    CellAndDistances
};

enum
{
    Probability,
    GeometricMean,
    Logit,
    Softmax
};

enum
{
    NoExtras,
    Points,
    ScoredPoints,
    PointsInCells
};

typedef struct
{
    int tensor, areIntegers, start, pictureStep, rowStep, columnStep;
} Columns;

typedef struct
{
    int rows, classes, boxForm, scoreForm, extraForm, extraCount;
    Columns boxes, scores, objectness, extras, classIds, pictureIds, rowCount;
    int cellsAcross, rowsInCell, cellsShareScores;
    float cellWidth, cellHeight;
} Head;

typedef struct
{
    int picture;
    float threshold;
    int bestClassOnly;
} Search;

typedef struct
{
    int count, notFinite, scoreOutOfRange;
} Tally;

typedef struct
{
    int head, row, classId;
    float score, centreX, centreY, width, height;
} Candidate;

/// A work-item's place, and what it has found wrong there.
typedef struct
{
    int picture, row;
    float slack;
    bool notFinite, scoreOutOfRange;
} Reader;

float valueAt(Reader* reader, global const float* tensor, Columns columns, int row, int column)
{
    const float stored = tensor[columns.start + reader->picture * columns.pictureStep + row * columns.rowStep +
                                column * columns.columnStep];
    const float value = columns.areIntegers ? (float)as_int(stored) : stored;
    reader->notFinite |= !(fabs(value) <= FLT_MAX);
    return value;
}

float at(Reader* reader, global const float* tensor, Columns columns, int column)
{
    return valueAt(reader, tensor, columns, reader->row, column);
}

float probability(Reader* reader, float value)
{
    reader->scoreOutOfRange |= value < -reader->slack || value > 1 + reader->slack;
    return value < 0 ? 0 : value > 1 ? 1 : value;
}

float2 cellOf(const Head* head, int row)
{
    const int index = row / head->rowsInCell;
    return (float2)(index % head->cellsAcross, index / head->cellsAcross);
}

/// The centre and the size.
float4 decodedBox(const Head* head, int row, float4 box, float2 input)
{
    const float2 first = box.xy, second = box.zw, cell = cellOf(head, row);
    const float2 side = (float2)(head->cellWidth, head->cellHeight);
    switch (head->boxForm)
    {
    case CentreFractions: return box * input.xyxy;
    case CornerPixels: return (float4)((first + second) / 2, second - first);
    case CornerFractions: return (float4)((first + second) / 2, second - first) * input.xyxy;
    case CellAndFractions: return (float4)((cell + first) * side, second * input);
    case CellAndRoots: return (float4)((cell + first) * side, second * second * input);
    case CellAndLogarithms: return (float4)(cell + first, exp(second)) * side.xyxy;
    case CellAndDistances: return (float4)(cell + (second - first) / 2, first + second) * side.xyxy;
    }
    return box;
}

void decodeExtras(Reader* reader, const Head* head, global const float* extras, global float* decoded)
{
    const bool scored = head->extraForm == ScoredPoints;
    for (int extra = 0; extra < head->extraCount; ++extra)
    {
        if (head->extraForm > PointsInCells)
        {
            decoded[extra] = at(reader, extras, head->extras, extra);
            continue;
        }
        const int column = extra * (scored ? 3 : 2);
        float2 point = (float2)(at(reader, extras, head->extras, column), at(reader, extras, head->extras, column + 1));
        if (head->extraForm == PointsInCells)
            point = (cellOf(head, reader->row) + point) * (float2)(head->cellWidth, head->cellHeight);
        decoded[3 * extra] = point.x;
        decoded[3 * extra + 1] = point.y;
        decoded[3 * extra + 2] = scored ? probability(reader, at(reader, extras, head->extras, column + 2)) : 1;
    }
}

/// What turns a row's values into scores.
typedef struct
{
    int row;
    float objectness, largest, total;
} Scoring;

Scoring scoringOf(Reader* reader, const Head* head, global const float* scores, global const float* objectness)
{
    Scoring scoring = {head->cellsShareScores ? reader->row / head->rowsInCell : reader->row, 1, -FLT_MAX, 0};
    if (head->objectness.tensor >= 0)
    {
        // YOLO v1 ends in a linear layer, whose values may be anything.
        const float value = at(reader, objectness, head->objectness, 0);
        scoring.objectness = head->cellsShareScores ? value : probability(reader, value);
    }
    if (head->scoreForm == Softmax)
    {
        for (int column = 0; column <= head->classes; ++column)
            scoring.largest = max(scoring.largest, at(reader, scores, head->scores, column));
        for (int column = 0; column <= head->classes; ++column)
            scoring.total += exp(at(reader, scores, head->scores, column) - scoring.largest);
    }
    return scoring;
}

float scoreOf(Reader* reader, const Head* head, Scoring scoring, global const float* scores, int column)
{
    const float value = valueAt(reader, scores, head->scores, scoring.row, column);
    if (head->scoreForm == Softmax)
        return exp(value - scoring.largest) / scoring.total;
    if (head->scoreForm == Logit)
        return 1 / (1 + exp(-value));
    const float product = scoring.objectness * (head->cellsShareScores ? value : probability(reader, value));
    return head->scoreForm == GeometricMean ? sqrt(product) : product;
}

kernel void clearList(global Tally* tally)
{
    tally->count = tally->notFinite = tally->scoreOutOfRange = 0;
}

kernel void listCandidates(global Tally* tally, int capacity, int recordLength, global const float* boxes,
                           global const float* scores, global const float* objectness, global const float* extras,
                           global const float* classIds, global const float* pictureIds, global const float* rowCount,
                           Head head, int headIndex, Search search, float inputWidth, float inputHeight, float slack)
{
    const int row = get_global_id(0);
    Reader reader = {search.picture, row, slack, false, false};
    if (row >= head.rows || (head.rowCount.tensor >= 0 && row >= at(&reader, rowCount, head.rowCount, 0)) ||
        (head.pictureIds.tensor >= 0 && at(&reader, pictureIds, head.pictureIds, 0) != search.picture))
        return;
    const float firstClass = head.classIds.tensor >= 0 ? at(&reader, classIds, head.classIds, 0) : 0;
    if (firstClass < 0)
        return;

    const float4 box = (float4)(at(&reader, boxes, head.boxes, 0), at(&reader, boxes, head.boxes, 1),
                                at(&reader, boxes, head.boxes, 2), at(&reader, boxes, head.boxes, 3));
    const Scoring scoring = scoringOf(&reader, &head, scores, objectness);
    // Most rows have no class that passes. This loop has no branch, so that a GPU has its loads under way together.
    int bestColumn = 0;
    float best = 0;
#pragma unroll 8
    for (int column = 0; column < head.classes; ++column)
    {
        const float score = scoreOf(&reader, &head, scoring, scores, column);
        bestColumn = score > best ? column : bestColumn;
        best = score > best ? score : best;
    }

    const int end = best <= search.threshold ? 0 : search.bestClassOnly ? bestColumn + 1 : head.classes;
    for (int column = search.bestClassOnly ? bestColumn : 0; column < end; ++column)
    {
        const float score = scoreOf(&reader, &head, scoring, scores, column);
        const int place = score > search.threshold ? atomic_inc(&tally->count) : capacity;
        if (place >= capacity)
            continue;
        const float4 decoded = decodedBox(&head, row, box, (float2)(inputWidth, inputHeight));
        const Candidate candidate = {headIndex, row,       convert_int_sat_rte(firstClass) + column,
                                     score,     decoded.x, decoded.y,
                                     decoded.z, decoded.w};
        global Candidate* record = (global Candidate*)((global int*)(tally + 1) + place * recordLength);
        *record = candidate;
        decodeExtras(&reader, &head, extras, (global float*)(record + 1));
    }
    if (reader.notFinite)
        atomic_xchg(&tally->notFinite, 1);
    if (reader.scoreOutOfRange)
        atomic_xchg(&tally->scoreOutOfRange, 1);
}
