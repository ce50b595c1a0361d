// Keeps the device busy for a while. `never` is null, and only there so that the loop has a result.
kernel void idle(global float* never, int turns)
{
    float x = 0;
    for (int turn = 0; turn < turns; ++turn)
        x = x * 0.5f + 1;
    if (x < 0)
        *never = x;
}
