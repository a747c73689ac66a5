"""Entry points for gfortran. Each converts its arguments through runtime/fortran and calls the C function of its name."""
import re
from typing import NamedTuple, Optional

from table import KINDS, NOTICE, Entry, c_type, shape_of

INTEGER, WIDE, CHOICE, TEXT = "integer(4) :: {}", "integer(8) :: {}", "type(*) :: {}(*)", "character(*) :: {}"
STATUS = "integer(4) :: {}(*)"


class Conversion(NamedTuple):
    """Templates in which {0} is the name. `declared` is Fortran, and None for a parameter that it lacks; the rest is C."""

    declared: Optional[str]
    received: str = ""
    passed: str = "{0}"
    before: str = ""
    after: str = ""


def by_value(declared: str, c_name: str) -> Conversion:
    return Conversion(declared, f"const {c_name} *{{0}}", "*{0}")


def by_address(declared: str) -> Conversion:
    return Conversion(declared, "void *{0}", "fortran_address({0})")


def text_in(declared: str, passed: str) -> Conversion:
    return Conversion(declared, "const char *{0}", passed)


AT_ROOT = "fortran_is_root(*root, *comm)"
LENGTHS = {
    "peers": "fortran_peer_count(*comm)",
    "send_peers": "fortran_address(sendbuf) == MPI_IN_PLACE ? 0 : fortran_peer_count(*comm)",
    "sources": "fortran_neighbour_count(*comm, true)",
    "destinations": "fortran_neighbour_count(*comm, false)",
    "programs": f"{AT_ROOT} ? *count : 0",
}
# The kinds that are a plainer one in Fortran, which has no large-count forms here.
SAME_AS = {"count": "int", "unit": "int", "aint": "Aint", "count*": "int*", "unit*": "int*", "aint*": "Aint*",
           "large*": "Count*", "counts": "int[]", "displs": "int[]", "aints": "Aint[count]", "addresses": "Aint[]",
           "address*": "out", "partitions": "int[]", "outcome": "Status*", "user_function": "^User_function"}
CONVERSIONS = {
    "in": by_address(CHOICE),
    "out": by_address(CHOICE),
    "detached": Conversion(CHOICE, "void *{0} UNUSED", "&(void *){{}}"),
    "ranges": by_address("integer(4) :: {}(3, *)"),
    "text": text_in(TEXT, "fortran_text(&scratch, {0}, {0}_length)"),
    "phrase": text_in(TEXT, "fortran_phrase(&scratch, {0}, {0}_length)"),
    "phrases": text_in(TEXT + "(*)", f"fortran_phrases(&scratch, {{0}}, {{0}}_length, {LENGTHS['programs']})"),
    "words": text_in(TEXT + "(*)", f"*fortran_word_lists(&scratch, {{0}}, {{0}}_length, {AT_ROOT})"),
    "word_lists": text_in(TEXT + "(*)", f"fortran_word_lists(&scratch, {{0}}, {{0}}_length, {LENGTHS['programs']})"),
    "char*": Conversion(TEXT, "char *{0}", "c_{0}", "char *c_{0} = fortran_text_room(&scratch, {0}, {0}_length);",
                        "fortran_text_return({0}, {0}_length, c_{0});"),
    "room*": Conversion(INTEGER, "int *{0}", "&c_{0}", "int c_{0} = *{0} + (*{0} > 0), given_{0} = c_{0};",
                        "*{0} = c_{0} == given_{0} ? *{0} : c_{0} - 1;"),
    "...": Conversion(None, passed=""),
}


def handle_conversion(handle: str, is_writable: bool, length: Optional[str]) -> Conversion:
    if length is not None:
        count = LENGTHS.get(length, f"*{length}")
        return Conversion(INTEGER + "(*)", "int *{0}", f"({handle} *)c_{{0}}",
                          f"void **c_{{0}} = fortran_handles(&scratch, {{0}}, {count});",
                          f"fortran_handles_return({{0}}, c_{{0}}, {count});" if is_writable else "")
    if not is_writable:
        return Conversion(INTEGER, "const int *{0}", "handle_from_int(*{0})")
    return Conversion(INTEGER, "int *{0}", "&c_{0}", f"{handle} c_{{0}} = handle_from_int(*{{0}});",
                      "fortran_handle_return({0}, c_{0});")


def trampoline_for(callback: str) -> Optional[str]:
    """Operators and error handlers need none: the lower half of a handle in memory is its Fortran value."""
    match = re.search(r"(copy|delete|query|free|cancel)_(attr_)?function", callback.lower())
    return f"fortran_{match[1]}_callback" if match else None


class Routine:
    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.is_narrow = "narrow" in entry.row.options
        parameters = entry.parameters
        self.arguments = [(each.name, self.convert(each.kind_name)) for each in parameters]
        self.result = entry.row.options.get("returns")
        self.has_error = not self.result and not any(each.kind is KINDS["..."] for each in parameters)

    def convert(self, kind: str) -> Conversion:
        kind = SAME_AS.get(kind, kind)
        if kind in CONVERSIONS:
            return CONVERSIONS[kind]
        if kind in ("attribute", "attribute*", "state", "state*"):
            return self.convert_opaque(kind)
        mark, base, stars, length = shape_of(kind)
        dimension = "" if length is None else "(*)"
        if mark == "!":
            return Conversion(None, passed="0")
        if base.endswith("_function"):
            return Conversion("external :: {}", "callback {0}", f"(MPI_{base} *)(callback){trampoline_for(base) or '{0}'}")
        if base == "Status":
            return by_address(STATUS)
        if base == "index":
            return Conversion(INTEGER + dimension, "int *{0}",
                              after=f"fortran_indices_return({{0}}, {f'*{length}' if length else '1'}, code);")
        if base == "Aint" and self.is_narrow:
            if stars:
                return Conversion(INTEGER, "int *{0}", "&c_{0}", "MPI_Aint c_{0} = 0;", "*{0} = (int)c_{0};")
            return Conversion(INTEGER + dimension, "const int *{0}",
                              f"fortran_widen(&scratch, {{0}}, *{length})" if length else "*{0}")
        declared = {"int": INTEGER, "flag": "logical(4) :: {}", "Aint": WIDE, "Count": WIDE, "Offset": WIDE}.get(base)
        if not declared:
            return handle_conversion(c_type(base), bool(stars), length)
        if dimension:
            return by_address(declared + dimension)
        return Conversion(declared, f"{c_type(base)} *{{0}}") if stars else by_value(declared, c_type(base))

    def convert_opaque(self, kind: str) -> Conversion:
        """What is a pointer in C and an integer in Fortran."""
        declared, integer = (INTEGER, "int") if self.is_narrow else (WIDE, "MPI_Aint")
        received = f"{integer} *{{0}}"
        if kind == "attribute":
            return Conversion(declared, received, "fortran_box(*{0})")
        if kind == "attribute*":
            return Conversion(declared, received, "&c_{0}", "void *c_{0} = NULL;",
                              f"if (!code && *flag) *{{0}} = ({integer})fortran_attribute(*keyval, c_{{0}});")
        callbacks = ", ".join(each.name for each in self.entry.row.parameters if trampoline_for(each.kind_name))
        state = "*{0}" if kind == "state" else "(MPI_Aint){0}"
        fields = "{{" + callbacks + "}}, " + state + ", sizeof *{0}"
        return Conversion(declared, received, "fortran_callbacks((struct fortran_callbacks){{" + fields + "}})")

    @property
    def dummies(self) -> list[tuple[str, str]]:
        """Each name with its Fortran declaration."""
        found = [(name, each.declared.format(name)) for name, each in self.arguments if each.declared]
        return found + [("ierror", INTEGER.format("ierror"))] * self.has_error

    def definition(self, prefix: str) -> str:
        received = [each.received.format(name) for name, each in self.arguments if each.declared]
        received += ["int *ierror"] * self.has_error
        received += [f"size_t {name}_length" for name, declared in self.dummies if declared.startswith("character")]
        passed = ", ".join(each.passed.format(name) for name, each in self.arguments if each.passed)
        call = f"{prefix}{self.entry.name}({passed})"
        lines = [each.before.format(name) for name, each in self.arguments if each.before]
        lines.append("call_outer_site = __builtin_return_address(0);")
        lines.append(f"int code = {call};" if self.has_error else f"auto result = {call};" if self.result else f"{call};")
        lines += [each.after.format(name) for name, each in self.arguments if each.after]
        lines += ["*ierror = code;"] * self.has_error
        if any("&scratch" in line for line in lines):
            lines = ["struct scratch scratch;", "scratch_begin(&scratch);", *lines, "scratch_end(&scratch);"]
        lines = ["guard_begin();", *lines, "guard_end();"] + ["return result;"] * bool(self.result)
        returned = c_type(self.result) if self.result else "void"
        return (f"\nEXPORT {returned} {(prefix + self.entry.name).lower()}_({', '.join(received) or 'void'})\n{{\n"
                + "".join(f"    {line}\n" for line in lines) + "}\n")


def entry_points(routines: list[Routine]) -> str:
    return f'/* {NOTICE} */\n#include "fortran/fortran.h"\n' + "".join(
        routine.definition(prefix) for routine in routines for prefix in ("", "P"))
