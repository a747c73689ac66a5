"""C prototypes and entry points. An entry point opens the call envelope and forwards to a hand-written api_* function."""
import re

from table import KINDS, NOTICE, Entry, Parameter, Row, shape_of

OPENING = f"/* {NOTICE} */\n"
CALLER = "__builtin_return_address(0)"


def signature(entry: Entry, prefix: str = "") -> str:
    row = entry.row
    declared = [text.format(each.name) for each in row.parameters if (text := entry.declaration_of(each.kind))]
    returned = (row.returned and row.returned.usual) or "int {}"
    return returned.format(f"{prefix}{entry.name}({', '.join([*declared, *entry.form.extra]) or 'void'})")


# The letters of `enum field` in runtime/api/signature.h.
FIELDS = {"in": "b", "out": "b", "text": "t", "count": "n", "aint": "n", "unit": "n",
          "outcome": "r", "detached": "r", "address*": "r", "count*": "r", "aint*": "r", "displs": "z", "addresses": "z",
          "ranges": "I:triples", "partitions": "I:length"}
SCALARS = {"Datatype": "y", "Op": "o", "Info": "i", "Errhandler": "e",
           **dict.fromkeys(("int", "flag", "Aint", "Count", "Offset"), "n")}


def field_of(parameter: Parameter, is_large: bool) -> str:
    if parameter.length:
        return f"{'W' if is_large else 'I'}:{parameter.length}"
    if parameter.kind_name in KINDS:
        return FIELDS.get(parameter.kind_name, "x")
    mark, base, stars, length = shape_of(parameter.kind_name)
    scalar = SCALARS.get(base, "h")
    is_odd_array = length is not None and (stars or scalar not in "ny")
    if mark in ("^", "!") or base == "char" or base.endswith("_function") or is_odd_array:
        return "x"
    if length is not None:
        return f"{'Y' if scalar == 'y' else 'I'}:{length}" if length else "z"
    if not stars:
        return scalar
    return "r" if scalar != "h" or base in ("Status", "index") else "H" if mark == "&" else "M"


def is_observed(entry: Entry) -> bool:
    options = entry.row.options
    return "traced" in options or not options.keys() & {"local", "anytime", "returns", "tool"}


def member(entry: Entry, parameter: Parameter) -> str:
    """Which member of `union argument` holds it."""
    return "number" if field_of(parameter, entry.is_large) == "n" else "pointer"


def observation(entry: Entry, index: int) -> str:
    packed = [f"{{.number = {each.name}}}" if member(entry, each) == "number"
              else f"{{.pointer = (void *){each.name}{'.list' * (each.kind_name == 'partitions')}}}" for each in entry.parameters]
    return (f"    if (call_is_observed({CALLER}))\n"
            f"        return observer->call(&signatures[{index}], (union argument[]){{{', '.join(packed) or '{0}'}}});\n")


def runner(entry: Entry) -> str:
    passed = ", ".join(f"arguments[{i}].{member(entry, each)}" for i, each in enumerate(entry.parameters))
    return f"\nstatic int run_{entry.name}(const union argument *arguments UNUSED)\n{{\n    return P{entry.name}({passed});\n}}\n"


def signature_row(entry: Entry) -> str:
    fields = ["x" if "untraceable" in entry.row.options else field_of(each, entry.is_large) for each in entry.parameters]
    text = " ".join([entry.name, *(f"{each.name}:{field}" for each, field in zip(entry.parameters, fields))])
    return f'    {{"{text}", run_{entry.name}, {int("traced" in entry.row.options)}, NULL}},\n'


def body(entry: Entry) -> str:
    row = entry.row
    passed = [row.options["with"]] if "with" in row.options else []
    passed += [each.kind.passed.format(each.name) if entry.declaration_of(each.kind) else each.kind.absent
               for each in row.parameters if each.kind.inner]
    if row.returned:
        return (f"    guard_begin();\n    auto result = {row.target}({', '.join(passed)});\n"
                "    guard_end();\n    return result;\n")
    if "tool" in row.options:
        result = f"{row.target}({', '.join(passed)})"
        checked = result if row.options["tool"] else f"tool_is_initialized() ? {result} : MPI_T_ERR_NOT_INITIALIZED"
        return (f'    struct call call = {{.name = "{entry.name}", {CALLER}}};\n    call_enter(&call, CALL_ANYTIME);\n'
                f"    int error = {checked};\n    call_leave(&call, MPI_SUCCESS);\n    return error;\n")
    scope = "ANYTIME" if "anytime" in row.options else "LOCAL" if "local" in row.options else "COMMUNICATES"
    fields = [f'"{entry.name}"', CALLER, entry.form.constant, f".is_large = {int(entry.is_large)}"]
    fields += [".{0} = {0}".format(re.split(r"\W+", extra)[-1]) for extra in entry.form.extra]
    return (f"    struct call call = {{{', '.join(fields)}}};\n"
            f"    call_enter(&call, CALL_{scope});\n"
            f"    return call_leave(&call, {row.target}({', '.join(['&call', *passed])}));\n")


def api_prototype(row: Row) -> str:
    declared = [] if row.returned or "tool" in row.options else ["struct call *call"]
    declared += ["int variant"] if "with" in row.options else []
    declared += [each.kind.inner.format(each.name) for each in row.parameters if each.kind.inner]
    returned = (row.returned and row.returned.inner) or "int {}"
    return returned.format(f"{row.target}({', '.join(declared) or 'void'})") + ";\n"


def prototypes(entries: list[Entry]) -> str:
    return OPENING + "".join(f"{signature(entry, prefix)};\n" for prefix in ("", "P") for entry in entries)


def api_prototypes(rows: list[Row]) -> str:
    by_target = {row.target: api_prototype(row) for row in reversed(rows)}
    return OPENING + "#pragma once\n\n" + "".join(sorted(by_target.values()))


def entry_points(entries: list[Entry]) -> str:
    observed = [entry for entry in entries if is_observed(entry)]
    hooks = {entry.name: observation(entry, index) for index, entry in enumerate(observed)}
    return (OPENING + '#include "api/api.h"\n'
            + "".join(f"\nEXPORT {signature(entry, 'P')}\n{{\n{hooks.get(entry.name, '')}{body(entry)}}}\n"
                      f'EXPORT {signature(entry)} __attribute__((weak, alias("P{entry.name}")));\n' for entry in entries)
            + "".join(map(runner, observed))
            + f"\nstruct signature signatures[] = {{\n{''.join(map(signature_row, observed))}}};\n"
            + "const size_t signature_count = COUNT_OF(signatures);\n")
