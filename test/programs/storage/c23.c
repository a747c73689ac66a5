/* What C23 adds to the ways of declaring and using a variable. */
#include "../check.h"

constexpr int length = 1'000;
static bool is_odd;
static auto total = 1'0L;
[[gnu::aligned(64)]] static int numbers[length] = {};
static thread_local typeof_unqual(total) own;
static int *none = nullptr;

static void c23(void)
{
    static constexpr int step = 0b11;
    constexpr size_t count = sizeof numbers / sizeof *numbers;
    static_assert(count == length);
    [[maybe_unused]] int sent[2] = {rank, 1'0}, sums[2];
    auto last = &numbers[count - 1];
    is_odd = rank % 2 ? true : false, total += 1'000L * rank, own = rank, *last = step * rank;
    none = is_odd ? last : nullptr;
    MPI_Allreduce(sent, sums, 2, MPI_INT, MPI_SUM, WORLD);
    CHECK(is_odd == rank % 2 && total == 10 + 1000 * rank && own == rank && numbers[length - 1] == 3 * rank);
    CHECK((none != nullptr) == is_odd && sums[1] == 10 * size);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(c23), {}};
    return run_case(cases, argc, argv);
}
