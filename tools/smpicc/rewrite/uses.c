/* Walks the syntax tree and notes each use of a variable that has static storage. */
#include "base/text.h"
#include "rank/module_note.h"
#include "smpicc/rewrite/rewrite.h"

#include <search.h>
#include <string.h>

static size_t offset_of(CXSourceLocation location)
{
    unsigned offset;
    clang_getFileLocation(location, nullptr, nullptr, nullptr, &offset);
    return offset;
}

size_t name_offset(CXCursor cursor)
{
    return offset_of(clang_getCursorLocation(cursor));
}

size_t start_offset(CXCursor cursor)
{
    return offset_of(clang_getRangeStart(clang_getCursorExtent(cursor)));
}

size_t end_offset(CXCursor cursor)
{
    return offset_of(clang_getRangeEnd(clang_getCursorExtent(cursor)));
}

static void note_range(struct source *source, size_t start, size_t end, enum note note)
{
    for (size_t i = start; i < LESSER(end, source->length); i++)
        source->notes[i] |= note;
}

static void note_extent(struct source *source, CXCursor cursor, enum note note)
{
    note_range(source, start_offset(cursor), end_offset(cursor), note);
}

/* The type of the innermost elements if it is an array. Sets `is_constant` if any level is const and none volatile. */
static CXType element_type(CXType type, bool *is_constant)
{
    bool has_const = false, has_volatile = false;
    for (;; type = clang_getArrayElementType(type)) {
        type = clang_getCanonicalType(type);
        has_const |= clang_isConstQualifiedType(type);
        has_volatile |= clang_isVolatileQualifiedType(type);
        *is_constant = has_const && !has_volatile;
        if (clang_getArrayElementType(type).kind == CXType_Invalid)
            return type;
    }
}

static enum CXChildVisitResult stop_at_address(CXCursor cursor, CXCursor parent UNUSED, CXClientData data UNUSED)
{
    switch (cursor.kind) {
    case CXCursor_UnaryExpr: /* sizeof */
        return CXChildVisit_Continue;
    case CXCursor_StringLiteral:
    case CXCursor_CompoundLiteralExpr:
    case CXCursor_AddrLabelExpr:
        return CXChildVisit_Break;
    case CXCursor_DeclRefExpr:
        return clang_getCursorReferenced(cursor).kind == CXCursor_EnumConstantDecl ? CXChildVisit_Continue
                                                                                   : CXChildVisit_Break;
    default:
        return CXChildVisit_Recurse;
    }
}

/* A constant that holds an address lies in the writable segment, and so exists once for each rank. */
static bool may_hold_address(CXCursor definition, CXType element)
{
    bool is_number = element.kind >= CXType_FirstBuiltin && element.kind <= CXType_LongDouble;
    if (is_number && (element.kind >= CXType_Float || clang_Type_getSizeOf(element) < (long long)sizeof(void *)))
        return false;
    return clang_visitChildren(definition, stop_at_address, nullptr);
}

static enum note classify(const struct source *source, CXCursor variable, const char *name)
{
    if (clang_Cursor_getStorageClass(variable) == CX_SC_Register)
        return NOTE_EXPLAINED;
    CXCursor definition = clang_getCursorDefinition(variable);
    bool is_defined = !clang_Cursor_isNull(definition),
         is_global = clang_getCursorLinkage(variable) == CXLinkage_External;
    bool has_attributes = clang_Cursor_hasAttrs(variable) || (is_defined && clang_Cursor_hasAttrs(definition));
    if (is_global && !is_defined && text_is_among(name, STANDARD_STREAMS))
        return NOTE_EXPLAINED;

    bool is_constant;
    CXType element = element_type(clang_getCursorType(variable), &is_constant);
    /* The runtime swaps thread-local variables, but the compiler must not fold an address that one starts with. */
    if (clang_getCursorTLSKind(variable) != CXTLS_None)
        return is_defined && may_hold_address(definition, element) ? NOTE_LOOKUP : NOTE_EXPLAINED;
    if (is_constant)
        return is_defined && !(is_global && has_attributes) && !may_hold_address(definition, element) ? NOTE_EXPLAINED
                                                                                                      : NOTE_LOOKUP;
    if (has_attributes || source->notes[name_offset(variable)] & NOTE_TAGGED ||
        clang_isVolatileQualifiedType(element) ||
        clang_isVolatileQualifiedType(clang_getCanonicalType(clang_getCursorType(variable))))
        return NOTE_LOOKUP; /* weak, an alias, folded, in a section of its own, or const as well as volatile */
    bool is_tentative = !is_defined && clang_Cursor_getStorageClass(variable) != CX_SC_Extern;
    bool is_here = is_defined || (is_tentative && !source->has_common_symbols);
    return !is_global || (is_here && !source->may_be_overridden) ? NOTE_OWN : NOTE_LOOKUP;
}

static int compare_names(const void *a, const void *b)
{
    size_t a_length = identifier_length(a), b_length = identifier_length(b);
    return a_length == b_length ? memcmp(a, b, a_length) : a_length < b_length ? -1 : 1;
}

bool name_is_private(const struct source *source, const char *name)
{
    return tfind(name, &source->private_names, compare_names);
}

/* The note for uses of the variable. */
static enum note treatment(struct source *source, CXCursor variable)
{
    if (variable.kind != CXCursor_VarDecl || clang_Cursor_hasVarDeclGlobalStorage(variable) != 1)
        return NOTE_EXPLAINED;
    size_t offset = name_offset(variable);
    enum note note = (enum note)(uintptr_t)map_get(&source->variables, offset);
    if (!note) {
        CXString name = clang_getCursorSpelling(variable);
        note = classify(source, variable, clang_getCString(name));
        clang_disposeString(name);
        map_put(&source->variables, offset, (void *)(uintptr_t)note);
        if (note != NOTE_EXPLAINED)
            tsearch(source->text + offset, &source->private_names, compare_names);
    }
    return note;
}

static void visit_variable(struct source *source, CXCursor variable)
{
    note_range(source, start_offset(variable), name_offset(variable), NOTE_DECLARATION);
    treatment(source, variable);
    CXCursor initializer = clang_Cursor_getVarDeclInitializer(variable);
    if (clang_Cursor_hasVarDeclGlobalStorage(variable) == 1 && !clang_Cursor_isNull(initializer))
        note_extent(source, initializer, NOTE_FROZEN);
}

static enum CXChildVisitResult first_child(CXCursor cursor, CXCursor parent UNUSED, CXClientData result)
{
    *(CXCursor *)result = cursor;
    return cursor.kind == CXCursor_ParenExpr ? CXChildVisit_Recurse : CXChildVisit_Break;
}

/* __alignof__(x) would lose the variable's own alignment. In `sizeof(int[x])` the operand is a type, and x counts. */
static void freeze_bare_operand(struct source *source, CXCursor expression)
{
    CXCursor operand = clang_getNullCursor();
    clang_visitChildren(expression, first_child, &operand);
    if (operand.kind != CXCursor_DeclRefExpr)
        return;
    const char *after_keyword =
        source->text + start_offset(expression) + identifier_length(source->text + start_offset(expression));
    if (after_keyword + strspn(after_keyword, " \t\n(") == source->text + name_offset(operand))
        note_extent(source, operand, NOTE_FROZEN);
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent UNUSED, CXClientData data)
{
    struct source *source = data;
    visit_for_sites(source, cursor);
    visit_for_buffers(source, cursor);
    if (cursor.kind == CXCursor_FunctionDecl && clang_isCursorDefinition(cursor))
        note_extent(source, cursor, NOTE_IN_FUNCTION);
    else if (cursor.kind == CXCursor_VarDecl)
        visit_variable(source, cursor);
    else if (cursor.kind == CXCursor_UnaryExpr)
        freeze_bare_operand(source, cursor);

    bool is_use = cursor.kind == CXCursor_DeclRefExpr;
    if (is_use || clang_isDeclaration(cursor.kind) || clang_isReference(cursor.kind) ||
        cursor.kind == CXCursor_LabelStmt) {
        unsigned char *notes = &source->notes[LESSER(name_offset(cursor), source->length)];
        *notes |= NOTE_EXPLAINED;
        if (is_use && (*notes & (NOTE_IN_FUNCTION | NOTE_FROZEN)) == NOTE_IN_FUNCTION)
            *notes |= treatment(source, clang_getCursorReferenced(cursor));
    }
    return CXChildVisit_Recurse;
}

void find_uses(struct source *source)
{
    clang_visitChildren(clang_getTranslationUnitCursor(source->unit), visit, source);
}
