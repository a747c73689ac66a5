#include "smpicc/rewrite/pointers.h"

#include "base/text.h"

#include <string.h>

char *take_string(CXString string)
{
    char *text = text_copy(clang_getCString(string));
    clang_disposeString(string);
    return text;
}

struct operands {
    CXCursor first, last;
    int count;
};

static enum CXChildVisitResult add_operand(CXCursor cursor, CXCursor parent UNUSED, CXClientData data)
{
    struct operands *operands = data;
    if (clang_isExpression(cursor.kind)) {
        operands->first = operands->count++ ? operands->first : cursor;
        operands->last = cursor;
    }
    return CXChildVisit_Continue;
}

static struct operands operands_of(CXCursor expression)
{
    struct operands operands = {clang_getNullCursor(), clang_getNullCursor(), 0};
    clang_visitChildren(expression, add_operand, &operands);
    return operands;
}

CXCursor first_operand(CXCursor expression)
{
    return operands_of(expression).first;
}

/* libclang has no kind for an implicit conversion, which is told from va_arg() and the like by having no text. */
static CXCursor as_written(CXCursor expression)
{
    while (expression.kind == CXCursor_ParenExpr || expression.kind == CXCursor_UnexposedExpr) {
        struct operands inner = operands_of(expression);
        if (inner.count != 1 ||
            (expression.kind == CXCursor_UnexposedExpr && start_offset(inner.first) != start_offset(expression)))
            break;
        expression = inner.first;
    }
    return expression;
}

CXCursor without_casts(CXCursor expression)
{
    while ((expression = as_written(expression)).kind == CXCursor_CStyleCastExpr)
        expression = operands_of(expression).last;
    return expression;
}

static CXType type_of(CXCursor cursor)
{
    return clang_getCanonicalType(clang_getCursorType(cursor));
}

static bool is_array(CXType type)
{
    return clang_getArrayElementType(type).kind != CXType_Invalid;
}

static bool is_address(CXType type)
{
    return type.kind == CXType_Pointer || is_array(type);
}

/* Arrays are looked through, since the type repeats anyway. */
static CXType target_of(CXType address)
{
    CXType type = address.kind == CXType_Pointer ? clang_getPointeeType(address) : address;
    while (is_array(type))
        type = clang_getCanonicalType(clang_getArrayElementType(type));
    return type;
}

static enum c_kind kind_of(CXType type)
{
    switch (type.kind) {
    case CXType_Short:
    case CXType_Int:
    case CXType_Long:
    case CXType_LongLong:
    case CXType_Int128:
        return C_SIGNED;
    case CXType_UShort:
    case CXType_UInt:
    case CXType_ULong:
    case CXType_ULongLong:
        return C_UNSIGNED;
    case CXType_Bool:
    case CXType_Enum:
    case CXType_UInt128: /* MPI has only a signed one */
        return C_EITHER;
    case CXType_Float:
    case CXType_Double:
    case CXType_LongDouble:
    case CXType_Float128:
        return C_FLOATING;
    case CXType_Pointer:
        while (type.kind == CXType_Pointer)
            type = clang_getCanonicalType(clang_getPointeeType(type));
        return type.kind == CXType_Void ? C_ANYTHING : C_POINTER; /* programs keep any address in a void ** */
    default:
        return C_ANYTHING;
    }
}

/* This and those that call it return false if there are too many runs. */
static bool add_run(struct c_type *flat, struct c_run run)
{
    if (run.kind == C_ANYTHING)
        run = (struct c_run){run.offset, run.kind, 1, run.size * run.count};
    struct c_run *last = flat->run_count ? &flat->runs[flat->run_count - 1] : nullptr;
    if (last && last->kind == run.kind && last->size == run.size &&
        last->offset + last->size * last->count == run.offset)
        last->count += run.count;
    else if (flat->run_count < C_RUN_LIMIT)
        flat->runs[flat->run_count++] = run;
    else
        return false;
    return true;
}

struct record {
    bool has_bit_fields, is_open_ended;
};

static struct record record_of(CXType type);

static enum CXVisitorResult survey_field(CXCursor field, CXClientData data)
{
    struct record *record = data;
    CXType type = type_of(field);
    record->has_bit_fields |= clang_Cursor_isBitField(field);
    record->is_open_ended = is_array(type) ? clang_getArraySize(type) <= 1 : record_of(type).is_open_ended;
    return CXVisit_Continue;
}

static struct record record_of(CXType type)
{
    struct record record = {};
    if (type.kind == CXType_Record)
        clang_Type_visitFields(type, survey_field, &record);
    return record;
}

static bool is_plain_struct(CXType type)
{
    struct record record = record_of(type);
    return clang_getTypeDeclaration(type).kind == CXCursor_StructDecl && !record.has_bit_fields &&
           !record.is_open_ended;
}

struct flattening {
    struct c_type *flat;
    int64_t offset;
    bool fits;
};

static bool flatten(struct c_type *flat, CXType type, int64_t offset);

static enum CXVisitorResult flatten_field(CXCursor field, CXClientData data)
{
    struct flattening *state = data;
    state->fits = flatten(state->flat, type_of(field), state->offset + clang_Cursor_getOffsetOfField(field) / 8);
    return state->fits ? CXVisit_Continue : CXVisit_Break;
}

static bool flatten_array(struct c_type *flat, CXType element, int64_t offset, int64_t bytes)
{
    struct c_run runs[C_RUN_LIMIT];
    struct c_type one = {clang_Type_getSizeOf(element), 0, runs};
    if (!flatten(&one, element, 0) || !one.run_count)
        return add_run(flat, (struct c_run){offset, C_ANYTHING, 1, bytes});
    if (runs->size * runs->count == one.size)
        return add_run(flat, (struct c_run){offset, runs->kind, runs->size, bytes / runs->size});
    for (int64_t start = offset; start < offset + bytes; start += one.size)
        for (const struct c_run *run = runs; run < runs + one.run_count; run++)
            if (!add_run(flat, (struct c_run){start + run->offset, run->kind, run->size, run->count}))
                return false;
    return true;
}

static bool flatten(struct c_type *flat, CXType type, int64_t offset)
{
    int64_t bytes = clang_Type_getSizeOf(type);
    if (bytes <= 0)
        return true;
    if (is_array(type))
        return flatten_array(flat, target_of(type), offset, bytes);
    if (type.kind == CXType_Complex)
        return flatten_array(flat, clang_getElementType(type), offset, bytes);
    if (type.kind != CXType_Record || !is_plain_struct(type))
        return add_run(flat, (struct c_run){offset, kind_of(type), bytes, 1});
    struct flattening state = {flat, offset, true};
    clang_Type_visitFields(type, flatten_field, &state);
    return state.fits;
}

static void study_type(CXType type, struct pointer *pointer)
{
    struct c_type *flat = &pointer->facts.type;
    *flat = (struct c_type){type.kind == CXType_Void ? 0 : clang_Type_getSizeOf(type), 0, pointer->runs};
    if (flat->size <= 0 || !flatten(flat, type, 0) || (flat->run_count == 1 && flat->runs->kind == C_ANYTHING))
        *flat = (struct c_type){1, 0, pointer->runs};
    /* The name of a type without a tag would go on with a path. */
    char *name = take_string(clang_getTypeSpelling(type));
    name[strcspn(name, "(;\"\\")] = '\0';
    pointer->facts.type_name = text_trim(name);
}

static void follow_address(CXCursor expression, struct pointer *pointer);

static void take_variable(CXCursor variable, struct pointer *pointer)
{
    CXType type = type_of(variable);
    bool is_object = variable.kind == CXCursor_VarDecl || (variable.kind == CXCursor_ParmDecl && !is_array(type));
    if (!is_object || type.kind == CXType_IncompleteArray)
        return;
    int64_t bytes = clang_Type_getSizeOf(type);
    bool is_declared_only = clang_Cursor_getStorageClass(variable) == CX_SC_Extern;
    bool may_be_longer = clang_Cursor_hasVarDeclGlobalStorage(variable) == 1 &&
                         (record_of(type).is_open_ended || (is_declared_only && clang_getArraySize(type) == 1));
    if (may_be_longer || (bytes <= 1 && is_declared_only) || bytes == 0)
        return;
    pointer->facts.variable = take_string(clang_getCursorSpelling(variable));
    pointer->variable = variable;
    pointer->variable_bytes = bytes;
}

/* Goes from an object to the one that it is part of. */
static void follow_object(CXCursor expression, struct pointer *pointer)
{
    expression = as_written(expression);
    struct operands operands = operands_of(expression);
    if (expression.kind == CXCursor_DeclRefExpr) {
        take_variable(clang_getCursorReferenced(expression), pointer);
    } else if (expression.kind == CXCursor_MemberRefExpr) {
        pointer->facts.is_to_member = true;
        if (operands.count)
            (is_address(type_of(operands.first)) ? follow_address : follow_object)(operands.first, pointer);
    } else if (expression.kind == CXCursor_ArraySubscriptExpr) {
        follow_address(is_address(type_of(operands.first)) ? operands.first : operands.last, pointer);
    } else if (expression.kind == CXCursor_UnaryOperator &&
               clang_getCursorUnaryOperatorKind(expression) == CXUnaryOperator_Deref) {
        follow_address(operands.first, pointer);
    }
}

/* It stops where the address is read from memory. */
static void follow_address(CXCursor expression, struct pointer *pointer)
{
    expression = without_casts(expression);
    CXType type = type_of(expression);
    if (expression.kind == CXCursor_UnaryOperator &&
        clang_getCursorUnaryOperatorKind(expression) == CXUnaryOperator_AddrOf) {
        follow_object(first_operand(expression), pointer);
    } else if (expression.kind == CXCursor_BinaryOperator) {
        enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(expression);
        struct operands operands = operands_of(expression);
        if (is_address(type) && (kind == CXBinaryOperator_Add || kind == CXBinaryOperator_Sub))
            follow_address(is_address(type_of(operands.first)) ? operands.first : operands.last, pointer);
    } else if (is_array(type)) {
        follow_object(expression, pointer);
    }
}

bool pointer_study(CXCursor argument, struct pointer *pointer)
{
    CXCursor typed = as_written(argument);
    while (typed.kind == CXCursor_CStyleCastExpr && target_of(type_of(typed)).kind == CXType_Void)
        typed = as_written(operands_of(typed).last);
    CXType target = target_of(type_of(typed));
    if (!is_address(type_of(typed)) || target.kind == CXType_FunctionProto || target.kind == CXType_FunctionNoProto)
        return false;
    pointer->facts = (struct c_pointer){.variable = ""};
    pointer->variable = clang_getNullCursor();
    pointer->variable_bytes = -1;
    study_type(target, pointer);
    follow_address(typed, pointer);
    return pointer->facts.type.run_count || *pointer->facts.variable;
}
