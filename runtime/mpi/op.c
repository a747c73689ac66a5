#include "mpi/op.h"

#include "rank/fold/marks.h"
#include "rank/swap.h"

#include <limits.h>

enum {
    ORDERED = FAMILY_INTEGER | FAMILY_REAL,
    ARITHMETIC = ORDERED | FAMILY_COMPLEX,
    TRUTH = FAMILY_INTEGER | FAMILY_LOGICAL,
    BITS = FAMILY_INTEGER | FAMILY_BYTE,
};

static const struct {
    MPI_Op handle;
    const char *name;
    struct op op;
    int families;
} predefined[] = {
    [OP_SUM] = {MPI_SUM, "MPI_SUM", {OP_SUM, .is_commutative = true}, ARITHMETIC},
    [OP_PROD] = {MPI_PROD, "MPI_PROD", {OP_PROD, .is_commutative = true}, ARITHMETIC},
    [OP_MIN] = {MPI_MIN, "MPI_MIN", {OP_MIN, .is_commutative = true}, ORDERED},
    [OP_MAX] = {MPI_MAX, "MPI_MAX", {OP_MAX, .is_commutative = true}, ORDERED},
    [OP_LAND] = {MPI_LAND, "MPI_LAND", {OP_LAND, .is_commutative = true}, TRUTH},
    [OP_LOR] = {MPI_LOR, "MPI_LOR", {OP_LOR, .is_commutative = true}, TRUTH},
    [OP_LXOR] = {MPI_LXOR, "MPI_LXOR", {OP_LXOR, .is_commutative = true}, TRUTH},
    [OP_BAND] = {MPI_BAND, "MPI_BAND", {OP_BAND, .is_commutative = true}, BITS},
    [OP_BOR] = {MPI_BOR, "MPI_BOR", {OP_BOR, .is_commutative = true}, BITS},
    [OP_BXOR] = {MPI_BXOR, "MPI_BXOR", {OP_BXOR, .is_commutative = true}, BITS},
    [OP_MINLOC] = {MPI_MINLOC, "MPI_MINLOC", {OP_MINLOC, .is_commutative = true}, FAMILY_PAIR},
    [OP_MAXLOC] = {MPI_MAXLOC, "MPI_MAXLOC", {OP_MAXLOC, .is_commutative = true}, FAMILY_PAIR},
    [OP_REPLACE] = {MPI_REPLACE, "MPI_REPLACE", {OP_REPLACE, .is_commutative = false}, 0},
    [OP_NO_OP] = {MPI_NO_OP, "MPI_NO_OP", {OP_NO_OP, .is_commutative = false}, 0},
};

const struct op *op_find(MPI_Op handle)
{
    for (size_t code = OP_SUM; code < COUNT_OF(predefined); code++)
        if (predefined[code].handle == handle)
            return &predefined[code].op;
    return handle_object(handle, HANDLE_OP);
}

const char *op_name(enum op_code code)
{
    return code == OP_USER ? "one of its own" : predefined[code].name;
}

bool op_applies_to(const struct op *op, const struct datatype *type)
{
    if (op->code == OP_USER || op->code == OP_REPLACE || op->code == OP_NO_OP || type->size == 0)
        return true;
    return type->basic && type->basic->number != NUMBER_NONE && type->basic->family & predefined[op->code].families;
}

/* Where the buffer is as a plain, aligned array of its predefined type, or null if it is not one. */
static char *as_array(struct buffer buffer)
{
    const struct datatype *type = buffer.type;
    char *address = address_add(buffer.address, type->true_lb);
    if (!(type->is_predefined || (type->is_dense && type->basic->is_dense)) ||
        (uintptr_t)address & (type->basic->alignment - 1))
        return nullptr;
    return buffer.rank ? rank_address(buffer.rank, address) : address;
}

typedef void combiner(const struct op *op, struct buffer left, struct buffer right, struct buffer result);

/* Skips the elements that are folded in any of the three. A result in the runtime's own memory becomes folded there. */
static COLD void combine_around_folds(combiner *combine, const struct op *op, const struct buffer operands[3])
{
    for (int64_t done = 0, count, total = operands[2].count; done < total; done += count) {
        int64_t live = total - done, folded = 0;
        for (int i = 0; i < (operands[2].rank ? 3 : 2); i++) {
            bool is_folded;
            int64_t run = buffer_run(buffer_slice(operands[i], done, total - done), &is_folded);
            folded = is_folded ? GREATER(folded, run) : folded;
            live = LESSER(live, run);
        }
        count = folded ? folded : live;
        struct buffer result = buffer_slice(operands[2], done, count);
        if (!result.rank && (folded || result.address != buffer_slice(operands[1], done, count).address))
            buffer_set_folded(result, folded);
        if (!folded)
            combine(op, buffer_slice(operands[0], done, count), buffer_slice(operands[1], done, count), result);
    }
}

static void combine_arrays(const struct op *op, struct buffer left, struct buffer right, struct buffer result)
{
    kernel_apply(op->code, result.type->number, left.address, right.address, result.address, result.count);
}

static void combine_predefined(const struct op *op, struct buffer left, struct buffer right, struct buffer result)
{
    struct datatype *basic = left.type->basic;
    struct buffer array = {.count = left.type == basic ? left.count : buffer_bytes(left) / basic->size, .type = basic};
    const struct buffer given[] = {left, right, result};
    struct buffer arrays[3];
    bool is_copy[3];
    for (int i = 0; i < 3; i++) {
        arrays[i] = (struct buffer){as_array(given[i]), array.count, basic, given[i].rank};
        is_copy[i] = !arrays[i].address;
        if (is_copy[i])
            arrays[i] = buffer_allocate_like(array);
        if (is_copy[i] && i < 2)
            buffer_copy(arrays[i], given[i]);
    }
    if (marks_exist())
        combine_around_folds(combine_arrays, op, arrays);
    else
        combine_arrays(op, arrays[0], arrays[1], arrays[2]);
    if (is_copy[2])
        buffer_copy(result, arrays[2]);
    for (int i = 0; i < 3; i++)
        if (is_copy[i])
            buffer_free(arrays[i]);
}

static void call_user(const struct op *op, struct buffer left, struct buffer right)
{
    MPI_Datatype handle = op->type;
    if (op->takes_large_count) {
        ((MPI_User_function_c *)(void (*)(void))op->function)(left.address, right.address, &(MPI_Count){right.count},
                                                              &handle);
        return;
    }
    for (int64_t done = 0; done < right.count; done += INT_MAX) {
        int count = (int)LESSER(right.count - done, INT_MAX);
        op->function(buffer_slice(left, done, count).address, buffer_slice(right, done, count).address, &count,
                     &handle);
    }
}

static void combine_by_user(const struct op *op, struct buffer left, struct buffer right, struct buffer result)
{
    if (result.address != right.address || result.rank != right.rank)
        buffer_copy(result, right);
    if (!left.rank || left.rank == running_rank) {
        call_user(op, left, result);
        return;
    }
    struct buffer own = buffer_allocate_like(result); /* the function sees only this rank's memory */
    buffer_copy(own, left);
    call_user(op, own, result);
    buffer_free(own);
}

void op_combine(const struct op *op, struct buffer left, struct buffer right, struct buffer result)
{
    if (buffer_bytes(left) == 0)
        return;
    if (op->code != OP_USER)
        combine_predefined(op, left, right, result);
    else if (marks_exist())
        combine_around_folds(combine_by_user, op, (const struct buffer[]){left, right, result});
    else
        combine_by_user(op, left, right, result);
}

void op_accumulate(const struct op *op, struct buffer source, struct buffer target)
{
    if (op->code == OP_REPLACE)
        buffer_copy(target, source);
    else if (op->code != OP_NO_OP && buffer_bytes(source) > 0)
        combine_predefined(op, source, target, target);
}
