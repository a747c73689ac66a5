// C++ state that each rank must have for itself. Prints one line from rank 0 and one from the last.
#include "../check.h"

#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace
{
void others_run()
{
    MPI_Barrier(WORLD);
}

int destroyed;

struct Shape {
    virtual ~Shape()
    {
        destroyed++;
    }
    virtual int size() const = 0;
};

struct Square : Shape {
    int side = 2;
    int size() const override
    {
        return side * side;
    }
} square;

Shape *const shape = &square;
std::vector<std::string> words{"short", "a string too long to be stored in place"};
thread_local std::map<int, int> per_thread{{-1, -1}};
} // namespace

template <class T> struct Counter {
    static inline T count = 1;
    static T &next()
    {
        static T value = (others_run(), rank); // other ranks reach the guard meanwhile
        return value;
    }
};

static void statics()
{
    square.side += rank;
    words[0] += std::to_string(rank);
    per_thread[rank] = rank;
    Counter<long>::count += rank;
    Counter<long>::next()++;
    others_run();
    CHECK(shape->size() == (2 + rank) * (2 + rank) && dynamic_cast<Square *>(shape) == &square);
    CHECK(words[0] == "short" + std::to_string(rank) && per_thread.size() == 2);
    CHECK(Counter<long>::count == 1 + rank && Counter<long>::next() == rank + 1);
}

static void exceptions()
{
    try {
        try {
            const std::unique_ptr<Shape> unwound = std::make_unique<Square>();
            throw std::runtime_error(std::to_string(rank));
        } catch (...) {
            others_run();
            throw;
        }
    } catch (const std::exception &error) {
        CHECK(error.what() == std::to_string(rank) && destroyed == 1);
    }
}

static void streams()
{
    std::ios::sync_with_stdio(false);
    if (rank == 0)
        std::cout << std::setprecision(2);
    else if (rank < size - 1)
        std::cout.setstate(std::ios::failbit);
    others_run();
    int number = 0;
    if (rank > 0)
        CHECK(!(std::cin >> number));
    others_run();
    std::cin >> number;
    std::cout << "rank " << rank;
    others_run();
    std::cout << " reads " << number << " and prints " << 3.14159 << '\n';
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {CASE(statics), CASE(exceptions), CASE(streams), {}};
    return run_case(cases, argc, argv);
}
