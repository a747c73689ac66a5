/*
 * Calls to MPI. Each buffer tells `smpirun --check` its C type and its variable, a misfit that is certain is a warning,
 * and each call keeps a return address of its own, by which reports find its line.
 */
#include "base/text.h"
#include "smpicc/rewrite/pointers.h"

#include <inttypes.h>
#include <string.h>

/*
 * These are functions because a statement expression is a scope: a breakpoint on its line would stop twice, and an
 * OpenMP region would have to list the flag. Unoptimized code calls the runtime's copies, which a debugger steps over.
 */
const char buffer_declarations[] =
    "extern const unsigned char __rankfold_checks;"
    "extern void __rankfold_note_buffer(unsigned long, const char *, unsigned long, unsigned long) "
    "__attribute__((__leaf__, __nothrow__));"
    "extern void __rankfold_note_end(const volatile void *) __attribute__((__leaf__, __nothrow__));"
    "extern __inline__ __attribute__((__gnu_inline__, __no_instrument_function__)) "
    "const void *__rankfold_input(const void *__p, const char *__facts, unsigned long __at, unsigned long __bytes) {"
    "if (__builtin_expect(__rankfold_checks, 0)) __rankfold_note_buffer((unsigned long)__p, __facts, __at, __bytes);"
    "return __p; }"
    "extern __inline__ __attribute__((__gnu_inline__, __no_instrument_function__)) "
    "void *__rankfold_output(void *__p, const char *__facts, unsigned long __at, unsigned long __bytes) {"
    "__rankfold_input(__p, __facts, __at, __bytes); return __p; }"
    "extern __inline__ __attribute__((__gnu_inline__, __no_instrument_function__)) "
    "int __rankfold_result(int __result, int __site) { __asm__ __volatile__(\"\" : : \"g\"(__site));"
    "return __result; }";

struct call {
    CXCursor cursor, prototype;
    const char *name; /* without the P of a PMPI_ */
    int argument_count;
};

static bool parameter_is(const struct call *call, int index, const char *type, const char *name_part)
{
    CXCursor parameter = clang_Cursor_getArgument(call->prototype, index);
    char *type_name = take_string(clang_getTypeSpelling(clang_getCursorType(parameter)));
    char *name = take_string(clang_getCursorSpelling(parameter));
    bool is_so = strstr(type_name, type) && strstr(name, name_part);
    free(type_name);
    free(name);
    return is_so;
}

/* The next such parameter after `index`, or -1. */
static int next_parameter(const struct call *call, int index, const char *type, const char *name_part)
{
    while (++index < call->argument_count)
        if (parameter_is(call, index, type, name_part))
            return index;
    return -1;
}

static bool exposes_memory(const struct call *call)
{
    return text_starts_with_any(call->name, "MPI_Win_create MPI_Win_attach");
}

static bool is_buffer(const struct call *call, int index)
{
    if (exposes_memory(call))
        return parameter_is(call, index, "void *", "base");
    return (parameter_is(call, index, "void *", "buf") || parameter_is(call, index, "void *", "_addr")) &&
           next_parameter(call, index, "MPI_Datatype", "") >= 0 &&
           !text_starts_with_any(call->name, "MPI_Pack MPI_Unpack MPI_Reduce_local");
}

static bool evaluate(CXCursor expression, int64_t *value)
{
    CXEvalResult result = clang_Cursor_Evaluate(expression);
    if (!result)
        return false;
    bool is_integer = clang_EvalResult_getKind(result) == CXEval_Int;
    *value = is_integer ? clang_EvalResult_getAsLongLong(result) : 0;
    clang_EvalResult_dispose(result);
    return is_integer;
}

/* As under `if (sizeof(real) == sizeof(float))`. */
static bool may_be_dead(const struct source *source, CXCursor call)
{
    int64_t value;
    VECTOR_EACH (branch, &source->branches)
        if (end_offset(*branch) >= end_offset(call) &&
            (branch->kind == CXCursor_GenericSelectionExpr || evaluate(first_operand(*branch), &value)))
            return true;
    return false;
}

/* Whether some ranks' calls leave it alone. */
static bool may_be_unused(const struct call *call, int index)
{
    if (next_parameter(call, index, "int", "root") >= 0)
        return parameter_is(call, index, "", strcasestr(call->name, "scatter") ? "sendbuf" : "recvbuf");
    return strcasestr(call->name, "get_accumulate") && index == 0; /* with MPI_NO_OP */
}

static const struct scalar *constant_datatype(const struct call *call, int index)
{
    int64_t handle;
    if (index < 0 || !evaluate(without_casts(clang_Cursor_getArgument(call->cursor, index)), &handle))
        return nullptr;
    for (size_t i = 0; i < scalar_count; i++)
        if ((intptr_t)scalars[i].handle == handle)
            return &scalars[i];
    return nullptr;
}

/* Null if the buffer fits, or may. */
static char *certain_misfit(const struct call *call, int index, const struct pointer *pointer)
{
    int type_index = next_parameter(call, index, "MPI_Datatype", "");
    int count_index = next_parameter(call, index, "", "count");
    const struct scalar *scalar = constant_datatype(call, type_index);
    int64_t count = 1, at;
    if (!scalar || may_be_unused(call, index) ||
        (count_index >= 0 && !evaluate(clang_Cursor_getArgument(call->cursor, count_index), &count)) || count <= 0 ||
        count > INT64_MAX / scalar->size)
        return nullptr;
    const struct c_pointer *facts = &pointer->facts;
    struct c_run values =
        c_run_of_scalars(0, scalar->family, scalar->number, scalar->size, facts->is_to_member ? 1 : count);
    if (!c_type_holds(&facts->type, values, &at))
        return c_pointer_explain_misfit(facts, scalar->name, scalar->size, at);
    if (pointer->variable_bytes < 0 || count * scalar->size <= pointer->variable_bytes)
        return nullptr;
    return text_format("%" PRId64 " of %s take %" PRId64 " bytes, but '%s' has %" PRId64, count, scalar->name,
                       count * scalar->size, facts->variable, pointer->variable_bytes);
}

static void warn_of_misfit(struct source *source, const struct call *call, int index, const struct pointer *pointer)
{
    char *misfit = certain_misfit(call, index, pointer);
    CXSourceLocation location = clang_getCursorLocation(call->cursor);
    if (misfit && !clang_Location_isInSystemHeader(location) && !may_be_dead(source, call->cursor)) {
        CXString file;
        unsigned line;
        clang_getPresumedLocation(location, &file, &line, nullptr);
        VECTOR_PUSH(&source->warnings,
                    text_format("%s:%u: warning: %s: %s\n", clang_getCString(file), line, call->name, misfit));
        clang_disposeString(file);
    }
    free(misfit);
}

/* It passes through a parameter of the same type, so compilers warn as before. The runtime adds a global's shift. */
static void wrap_buffer(struct source *source, CXCursor argument, bool is_input, const struct c_pointer *facts)
{
    char *text = c_pointer_write(facts);
    char *variable = *facts->variable ? text_format("(unsigned long)&%s,sizeof %s", facts->variable, facts->variable)
                                      : text_copy("0,0");
    add_edit(source, start_offset(argument), 0, is_input ? "__rankfold_input(" : "__rankfold_output(");
    add_edit(source, end_offset(argument), 0, text_format(",\"%s\",%s)", text, variable));
    free(text);
    free(variable);
}

/* A window must not outlive a local variable that it exposes. */
static void note_end_of_life(struct source *source, CXCursor variable)
{
    if (variable.kind != CXCursor_VarDecl || clang_Cursor_hasVarDeclGlobalStorage(variable) == 1 ||
        clang_Cursor_hasAttrs(variable) || source->notes[start_offset(variable)] & NOTE_WRAPPED)
        return;
    source->notes[start_offset(variable)] |= NOTE_WRAPPED;
    add_edit(source, start_offset(variable), 0, "__attribute__((__cleanup__(__rankfold_note_end))) ");
}

/* Something follows the call, so it is no jump; and that is unique, so the call is not merged with another. */
static void keep_call_apart(struct source *source, CXCursor call)
{
    add_edit(source, start_offset(call), 0, "__rankfold_result(");
    add_edit(source, end_offset(call) - 1, 1, text_format("),%zu)", start_offset(call)));
}

static bool is_from_mpi_header(CXCursor prototype)
{
    CXString file;
    clang_getPresumedLocation(clang_getCursorLocation(prototype), &file, nullptr, nullptr);
    bool is_so = text_equal(text_base_name(clang_getCString(file)), "mpi_functions.h");
    clang_disposeString(file);
    return is_so;
}

static void visit_call(struct source *source, CXCursor cursor)
{
    size_t at = start_offset(cursor);
    const char *name = source->text + at + (source->text[at] == 'P');
    if (!text_starts_with(name, "MPI_") ||
        (source->notes[at] & (NOTE_IN_FUNCTION | NOTE_FROZEN | NOTE_WRAPPED)) != NOTE_IN_FUNCTION)
        return;
    CXCursor prototype = clang_getCanonicalCursor(clang_getCursorReferenced(cursor));
    if (prototype.kind != CXCursor_FunctionDecl || !is_from_mpi_header(prototype))
        return;
    source->notes[at] |= NOTE_WRAPPED;
    char *plain_name = text_format("%.*s", (int)identifier_length(name), name);
    struct call call = {cursor, prototype, plain_name, clang_Cursor_getNumArguments(prototype)};
    for (int i = 0; i < call.argument_count; i++) {
        CXCursor argument = clang_Cursor_getArgument(cursor, i);
        struct pointer pointer;
        if (!is_buffer(&call, i) || !pointer_study(argument, &pointer))
            continue;
        pointer.facts.call = call.name;
        int64_t constant;
        if (evaluate(without_casts(argument), &constant))
            continue;
        warn_of_misfit(source, &call, i, &pointer);
        wrap_buffer(source, argument, parameter_is(&call, i, "const", ""), &pointer.facts);
        if (exposes_memory(&call))
            note_end_of_life(source, pointer.variable);
    }
    if (clang_getCursorType(cursor).kind == CXType_Int && source->text[end_offset(cursor) - 1] == ')')
        keep_call_apart(source, cursor);
    free(plain_name);
}

void visit_for_buffers(struct source *source, CXCursor cursor)
{
    if (cursor.kind == CXCursor_CallExpr)
        visit_call(source, cursor);
    else if (cursor.kind == CXCursor_IfStmt || cursor.kind == CXCursor_SwitchStmt ||
             cursor.kind == CXCursor_ConditionalOperator || cursor.kind == CXCursor_GenericSelectionExpr)
        VECTOR_PUSH(&source->branches, cursor);
}
