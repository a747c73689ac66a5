#!/usr/bin/env python3
"""Turn the table of MPI signatures into C prototypes and entry points.

    generate.py TABLE PUBLIC_HEADER API_HEADER SOURCE

An entry point only opens the call envelope and forwards to a hand-written
api_* function. This script knows kinds of parameters, never names of calls.
"""
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, NamedTuple, Optional

NOTICE = "/* Generated from runtime/api/functions.txt. */\n"


class Kind(NamedTuple):
    """C types, in which {} stands for the name. A form lacks a parameter whose type in it is None."""

    usual: Optional[str]
    large: Optional[str]
    inner: Optional[str]  # as the api_* function takes it
    passed: str = "{}"
    absent: str = "NULL"


def plain(declaration: str) -> Kind:
    return Kind(declaration, declaration, declaration)


def array(usual: str, large: str) -> Kind:
    return Kind(f"const {usual} *{{}}", f"const {large} *{{}}", "struct numbers {}", "(struct numbers){{{0}, sizeof *{0}}}")


def result(usual: Optional[str], large: str) -> Kind:
    return Kind(usual and f"{usual} *{{}}", f"{large} *{{}}", "struct result {}", "(struct result){{{0}, sizeof *{0}}}",
                "(struct result){0}")


KINDS = {
    "in": plain("const void *{}"),
    "out": plain("void *{}"),
    "text": plain("const char *{}"),
    "ranges": plain("int {}[][3]"),
    "...": Kind("...", "...", None),
    "outcome": plain("MPI_Status *{}"),  # of the blocking form only
    # Kinds that widen.
    "count": Kind("int {}", "MPI_Count {}", "MPI_Count {}"),
    "aint": Kind("MPI_Aint {}", "MPI_Count {}", "MPI_Count {}"),
    "unit": Kind("int {}", "MPI_Aint {}", "MPI_Aint {}"),
    "counts": array("int", "MPI_Count"),
    "displs": array("int", "MPI_Aint"),
    "aints": array("MPI_Aint", "MPI_Count"),
    "count*": result("int", "MPI_Count"),
    "aint*": result("MPI_Aint", "MPI_Count"),
    "unit*": result("int", "MPI_Aint"),
    "user_function": Kind("MPI_User_function *{}", "MPI_User_function_c *{}", "callback {}", "(callback){}"),
    # Always wide, but passed as those above are.
    "addresses": array("MPI_Aint", "MPI_Aint"),
    "large*": result("MPI_Count", "MPI_Count"),
    # In the large-count twin only.
    "twin_count": Kind(None, "MPI_Count {}", "MPI_Count {}", absent="0"),
    "twin_counts": Kind(None, "MPI_Count *{}", "MPI_Count *{}"),
    "twin_count*": result(None, "MPI_Count"),
}


def c_type(name: str) -> str:
    return f"MPI_{name}" if name[0].isupper() else name


def kind_named(name: str) -> Kind:
    """Besides KINDS: T, T* and T[] (read only); @T, an object with attributes; %T, any handle; ^T, any callback."""
    if name in KINDS:
        return KINDS[name]
    match = re.fullmatch(r"([@%^]?)([A-Z]\w*|int|char|double)(\**|\[\])", name)
    if not match:
        raise ValueError(f"unknown kind '{name}'")
    mark, base, suffix = match[1], c_type(match[2]), match[3]
    declared = f"{base} {{}}"
    if mark == "@":
        return Kind(declared, declared, "struct reference {}", f"(struct reference){{{{HANDLE_{match[2].upper()}, {{}}}}}}")
    if mark == "%":
        return Kind(declared, declared, "void *{}")
    if mark == "^":
        return Kind(f"{base} *{{}}", f"{base} *{{}}", "callback {}", "(callback){}")
    return plain(f"const {base} *{{}}" if suffix == "[]" else f"{base} {suffix}{{}}")


class Form(NamedTuple):
    constant: str
    prefix: str = ""
    suffix: str = ""
    extra: tuple[str, ...] = ()  # further parameters, which travel in the envelope


BLOCKING = Form("FORM_BLOCKING")
IMMEDIATE = Form("FORM_NONBLOCKING", prefix="I", extra=("MPI_Request *request",))
FORMS = {
    "": [BLOCKING],
    "request": [BLOCKING, IMMEDIATE],
    "rma": [BLOCKING, IMMEDIATE._replace(prefix="R")],
    "message": [BLOCKING, IMMEDIATE, Form("FORM_PERSISTENT", suffix="_init", extra=IMMEDIATE.extra)],
    "collective": [BLOCKING, IMMEDIATE, Form("FORM_PERSISTENT", suffix="_init", extra=("MPI_Info info", *IMMEDIATE.extra))],
}


@dataclass
class Row:
    name: str
    options: dict[str, str] = field(default_factory=dict)
    parameters: list[tuple[str, Kind]] = field(default_factory=list)

    @property
    def target(self) -> str:
        return "api_" + self.options.get("to", self.name.lower())

    @property
    def returned(self) -> Optional[Kind]:
        return kind_named(self.options["returns"]) if "returns" in self.options else None


def read_rows(path: Path) -> Iterator[Row]:
    for line in re.sub(r"\n +", " ", re.sub(r"#.*", "", path.read_text())).splitlines():
        if not line:
            continue
        name, *words = line.split()
        row = Row(name)
        for word in words:
            if ":" in word:
                parameter, kind = word.split(":")
                row.parameters.append((parameter, kind_named(kind)))
            else:
                key, _, value = word.partition("=")
                row.options[key] = value
        yield row


class Entry(NamedTuple):
    row: Row
    form: Form
    is_large: bool

    @property
    def name(self) -> str:
        stem = self.form.prefix + self.row.name.lower() if self.form.prefix else self.row.name
        return f"MPI_{stem}{self.form.suffix}{'_c' if self.is_large else ''}"

    def declaration_of(self, kind: Kind) -> Optional[str]:
        if kind is KINDS["outcome"] and self.form is not BLOCKING:
            return None
        return kind.large if self.is_large else kind.usual

    def signature(self, prefix: str = "") -> str:
        declared = [text.format(name) for name, kind in self.row.parameters if (text := self.declaration_of(kind))]
        returned = (self.row.returned and self.row.returned.usual) or "int {}"
        return returned.format(f"{prefix}{self.name}({', '.join([*declared, *self.form.extra]) or 'void'})")

    def body(self) -> str:
        options = self.row.options
        passed = [options["with"]] if "with" in options else []
        passed += [kind.passed.format(name) if self.declaration_of(kind) else kind.absent
                   for name, kind in self.row.parameters if kind.inner]
        if self.row.returned:
            return f"    return {self.row.target}({', '.join(passed)});\n"
        scope = "ANYTIME" if "anytime" in options else "LOCAL" if "local" in options else "COMMUNICATES"
        fields = [f'.name = "{self.name}"', f".form = {self.form.constant}", f".is_large = {int(self.is_large)}"]
        fields += [".{0} = {0}".format(re.split(r"\W+", extra)[-1]) for extra in self.form.extra]
        return (f"    struct call call = {{{', '.join(fields)}}};\n"
                f"    call_enter(&call, CALL_{scope});\n"
                f"    return call_leave(&call, {self.row.target}({', '.join(['&call', *passed])}));\n")


def entries_of(row: Row) -> list[Entry]:
    has_twin = "twinless" not in row.options and any(kind.usual != kind.large for _, kind in row.parameters)
    return [Entry(row, form, is_large) for form in FORMS[row.options.get("forms", "")]
            for is_large in ([False, True] if has_twin else [False])]


def api_prototype(row: Row) -> str:
    declared = [] if row.returned else ["struct call *call"]
    declared += ["int variant"] if "with" in row.options else []
    declared += [kind.inner.format(name) for name, kind in row.parameters if kind.inner]
    returned = (row.returned and row.returned.inner) or "int {}"
    return returned.format(f"{row.target}({', '.join(declared) or 'void'})") + ";\n"


def main(table: str, public_header: str, api_header: str, source: str) -> None:
    rows = list(read_rows(Path(table)))
    entries = [entry for row in rows for entry in entries_of(row)]
    prototypes = {row.target: api_prototype(row) for row in reversed(rows)}
    Path(public_header).write_text(NOTICE + "".join(f"{entry.signature(prefix)};\n" for prefix in ("", "P") for entry in entries))
    Path(api_header).write_text(NOTICE + "#pragma once\n\n" + "".join(sorted(prototypes.values())))
    Path(source).write_text(NOTICE + '#include "api/api.h"\n' + "".join(
        f"\nEXPORT {entry.signature('P')}\n{{\n{entry.body()}}}\n"
        f'EXPORT {entry.signature()} __attribute__((weak, alias("P{entry.name}")));\n' for entry in entries))


if __name__ == "__main__":
    main(*sys.argv[1:])
