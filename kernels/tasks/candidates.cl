// Lists the boxes and classes of one picture's detector head that score over a threshold.
// A work-item takes one box. The list's order is left to chance, and its count goes on past its capacity, which tells
// the host how long a list it needs. The structs are those of tasks/detect/candidates.hpp and head.hpp.

typedef struct
{
    int start, pictureStep, rowStep, columnStep;
} Columns;

typedef struct
{
    int rows, classes, rowsSharingScores, hasObjectness, hasClassColumn;
    Columns boxes, scores, objectness;
} Table;

typedef struct
{
    int head, row, classId;
    float score, box[4];
} Candidate;

int indexOf(const Columns* columns, int picture, int row, int column)
{
    return columns->start + picture * columns->pictureStep + row * columns->rowStep + column * columns->columnStep;
}

// The count takes the place of the first candidate.
kernel void clearList(global int* list)
{
    list[0] = 0;
}

kernel void listCandidates(global int* list, int capacity, global const float* boxes, global const float* scores,
                           Table table, int head, int picture, float threshold)
{
    const int row = get_global_id(0);
    if (row >= table.rows)
        return;

    global const float* first = scores + indexOf(&table.scores, picture, row / table.rowsSharingScores, 0);
    if (table.hasClassColumn && first[-2] != picture)
        return;
    const int firstClass = table.hasClassColumn ? convert_int_sat_rte(first[-1]) : 0;
    const float objectness = table.hasObjectness ? scores[indexOf(&table.objectness, picture, row, 0)] : 1.f;
    for (int column = 0; column < table.classes; ++column)
    {
        const float score = objectness * first[column * table.scores.columnStep];
        const int place = score > threshold ? atomic_inc(list) : capacity;
        if (place >= capacity)
            continue;
        global Candidate* candidate = (global Candidate*)list + 1 + place;
        candidate->head = head;
        candidate->row = row;
        candidate->classId = firstClass + column;
        candidate->score = score;
        for (int value = 0; value < 4; ++value)
            candidate->box[value] = boxes[indexOf(&table.boxes, picture, row, value)];
    }
}
