/* The loops of the predefined operators, one set for each machine type. Built with -fwrapv. */
#include "mpi/op.h"

typedef __int128 int128;
typedef _Complex float __attribute__((mode(TC))) quad_complex;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators

/* The result may be the right operand, but overlaps in no other way, so the loop can be vectorized. */
#define CASE(code, expression)                                                                                         \
    case code:                                                                                                         \
        _Pragma("omp simd") for (size_t i = 0; i < count; i++)                                                         \
        {                                                                                                              \
            element a = ((const element *)left)[i], b = ((const element *)right)[i];                                   \
            ((element *)result)[i] = (expression);                                                                     \
        }                                                                                                              \
        break;

#define ARITHMETIC CASE(OP_SUM, a + b) CASE(OP_PROD, a *b)
#define ORDERED ARITHMETIC CASE(OP_MIN, a < b ? a : b) CASE(OP_MAX, a > b ? a : b)
#define INTEGRAL                                                                                                       \
    ORDERED CASE(OP_LAND, !!a & !!b) CASE(OP_LOR, !!a | !!b) CASE(OP_LXOR, !a != !b) CASE(OP_BAND, a &b)               \
        CASE(OP_BOR, a | b) CASE(OP_BXOR, a ^ b)

/* Member by member, since a pair's padding belongs to the program. */
#define LOCATION(code, better)                                                                                         \
    case code:                                                                                                         \
        for (size_t i = 0; i < count; i++) {                                                                           \
            const element *a = (const element *)left + i, *b = (const element *)right + i;                             \
            const element *best = a->value better b->value || (a->value == b->value && a->index < b->index) ? a : b;   \
            ((element *)result)[i].value = best->value;                                                                \
            ((element *)result)[i].index = best->index;                                                                \
        }                                                                                                              \
        break;
#define LOCATED LOCATION(OP_MINLOC, <) LOCATION(OP_MAXLOC, >)
#define PAIR(value_type, index_type)                                                                                   \
    struct {                                                                                                           \
        value_type value;                                                                                              \
        index_type index;                                                                                              \
    }

#define EACH_NUMBER(X)                                                                                                 \
    X(NUMBER_I8, int8_t, INTEGRAL)                                                                                     \
    X(NUMBER_I16, int16_t, INTEGRAL)                                                                                   \
    X(NUMBER_I32, int32_t, INTEGRAL)                                                                                   \
    X(NUMBER_I64, int64_t, INTEGRAL)                                                                                   \
    X(NUMBER_I128, int128, INTEGRAL)                                                                                   \
    X(NUMBER_U8, uint8_t, INTEGRAL)                                                                                    \
    X(NUMBER_U16, uint16_t, INTEGRAL)                                                                                  \
    X(NUMBER_U32, uint32_t, INTEGRAL)                                                                                  \
    X(NUMBER_U64, uint64_t, INTEGRAL)                                                                                  \
    X(NUMBER_FLOAT, float, ORDERED)                                                                                    \
    X(NUMBER_DOUBLE, double, ORDERED)                                                                                  \
    X(NUMBER_LONG_DOUBLE, long double, ORDERED)                                                                        \
    X(NUMBER_QUAD, __float128, ORDERED)                                                                                \
    X(NUMBER_FLOAT_COMPLEX, _Complex float, ARITHMETIC)                                                                \
    X(NUMBER_DOUBLE_COMPLEX, _Complex double, ARITHMETIC)                                                              \
    X(NUMBER_LONG_DOUBLE_COMPLEX, _Complex long double, ARITHMETIC)                                                    \
    X(NUMBER_QUAD_COMPLEX, quad_complex, ARITHMETIC)                                                                   \
    X(NUMBER_FLOAT_INT, PAIR(float, int), LOCATED)                                                                     \
    X(NUMBER_DOUBLE_INT, PAIR(double, int), LOCATED)                                                                   \
    X(NUMBER_LONG_INT, PAIR(long, int), LOCATED)                                                                       \
    X(NUMBER_INT_INT, PAIR(int, int), LOCATED)                                                                         \
    X(NUMBER_SHORT_INT, PAIR(short, int), LOCATED)                                                                     \
    X(NUMBER_LONG_DOUBLE_INT, PAIR(long double, int), LOCATED)                                                         \
    X(NUMBER_FLOAT_FLOAT, PAIR(float, float), LOCATED)                                                                 \
    X(NUMBER_DOUBLE_DOUBLE, PAIR(double, double), LOCATED)

#define KERNEL(number, type, cases)                                                                                    \
    static void apply_##number(enum op_code code, const void *left, const void *right, void *result, size_t count)     \
    {                                                                                                                  \
        typedef type element;                                                                                          \
        switch (code) {                                                                                                \
            cases default : break;                                                                                     \
        }                                                                                                              \
    }
#define CALL_KERNEL(number, type, cases)                                                                               \
    case number:                                                                                                       \
        apply_##number(code, left, right, result, count);                                                              \
        break;

// NOLINTEND(bugprone-macro-parentheses)

EACH_NUMBER(KERNEL) // NOLINT(bugprone-branch-clone): the check does not look inside OpenMP loops

void kernel_apply(enum op_code code, enum number number, const void *left, const void *right, void *result,
                  size_t count)
{
    switch (number) {
        EACH_NUMBER(CALL_KERNEL)
    default:
        break;
    }
}
