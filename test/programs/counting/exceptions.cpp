// A kernel for work.c that throws through destructors.
#include <stdexcept>
#include <string>

static unsigned long sum;

struct Guard {
    long step;
    ~Guard()
    {
        sum = sum * 31 + step;
    }
};

[[gnu::noinline]] static void attempt(long step)
{
    const Guard guard{step};
    if (step % 100 == 0)
        throw std::runtime_error(std::to_string(step % 1000));
}

extern "C" unsigned long kernel(long steps)
{
    for (long step = 0; step < steps; step++) {
        try {
            attempt(step);
        } catch (const std::exception &error) {
            sum += std::stoul(error.what());
        }
    }
    return sum;
}
