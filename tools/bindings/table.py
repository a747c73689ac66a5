"""Read the table of MPI signatures. It knows kinds of parameters, never names of calls."""
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, NamedTuple, Optional

NOTICE = "Generated from runtime/api/functions.txt."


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
    # Kinds that are like those in C, and differ in Fortran.
    "phrase": plain("const char *{}"),  # loses its leading blanks too
    "words": plain("char **{}"),
    "phrases": plain("char **{}"),
    "word_lists": plain("char ***{}"),
    "room*": plain("int *{}"),  # for a string, whose null byte counts in C only
    "attribute": plain("void *{}"),
    "attribute*": plain("void *{}"),
    "state": plain("void *{}"),  # for the row's callbacks
    "state*": plain("void *{}"),  # the same, but they may change it
    "detached": plain("void *{}"),  # an address that Fortran has no use for
    "address*": plain("void *{}"),  # a result, and no buffer
    "...": Kind("...", "...", None),
    "partitions": Kind("smpi_partition_list {}", "smpi_partition_list {}", "const int *{}", "{}.list"),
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
    "conversion": Kind("MPI_Datarep_conversion_function *{}", "MPI_Datarep_conversion_function_c *{}", "callback {}",
                       "(callback){}"),
    # Always wide, but passed as those above are.
    "addresses": array("MPI_Aint", "MPI_Aint"),
    "large*": result("MPI_Count", "MPI_Count"),
    # In the large-count twin only.
    "twin_count": Kind(None, "MPI_Count {}", "MPI_Count {}", absent="0"),
    "twin_counts": Kind(None, "MPI_Count *{}", "MPI_Count *{}"),
    "twin_count*": result(None, "MPI_Count"),
}


def c_type(name: str) -> str:
    return f"MPI_{name}" if name[0].isupper() else "int" if name in ("flag", "index") else name


class Shape(NamedTuple):
    """The parts of a kind's name.

    The base is a C type, an MPI one without its prefix, `flag` (LOGICAL in Fortran) or `index` (counted from 1 there).
    Before it, @ marks an object with attributes, % any handle, ^ any callback, ! a parameter that Fortran lacks,
    and & a writable handle that is read too.
    After it, * makes it writable and [N] an array; N names the length, where Fortran or a trace needs it.
    """

    mark: str
    base: str
    stars: str
    length: Optional[str]  # None unless it is an array


def shape_of(name: str) -> Shape:
    match = re.fullmatch(r"([@%^!&]?)([A-Z]\w*|int|char|double|flag|index)(\**)(?:\[(\w*)\])?", name)
    if not match:
        raise ValueError(f"unknown kind '{name}'")
    return Shape(match[1], match[2], match[3], match[4])


def kind_named(name: str) -> Kind:
    if name in KINDS:
        return KINDS[name]
    shape = shape_of(name)
    mark, base = shape.mark, c_type(shape.base)
    declared = f"{base} {{}}"
    if mark == "@":
        return Kind(declared, declared, "struct reference {}", f"(struct reference){{{{HANDLE_{shape.base.upper()}, {{}}}}}}")
    if mark == "%":
        return Kind(declared, declared, "void *{}")
    if mark == "^":
        return Kind(f"{base} *{{}}", f"{base} *{{}}", "callback {}", "(callback){}")
    return plain(f"const {base} *{{}}" if shape.length is not None and not shape.stars else f"{base} {shape.stars}{{}}")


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


class Parameter(NamedTuple):
    name: str
    kind_name: str
    length: str = ""  # of an array that is among KINDS

    @property
    def kind(self) -> Kind:
        return kind_named(self.kind_name)


@dataclass
class Row:
    name: str
    options: dict[str, str] = field(default_factory=dict)
    parameters: list[Parameter] = field(default_factory=list)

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
                stem, _, length = kind.rstrip("]").partition("[")
                row.parameters.append(Parameter(parameter, stem, length) if stem in KINDS else Parameter(parameter, kind))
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
        stem = stem.replace("Ifile_", "File_i")
        return f"MPI_{stem}{self.form.suffix}{'_c' if self.is_large else ''}"

    @property
    def parameters(self) -> list[Parameter]:
        """Those that this form has, in order."""
        extra = {"request": Parameter("request", "Request*"), "info": Parameter("info", "Info")}
        return ([each for each in self.row.parameters if self.declaration_of(each.kind)]
                + [extra[re.split(r"\W+", declared)[-1]] for declared in self.form.extra])

    def declaration_of(self, kind: Kind) -> Optional[str]:
        if kind is KINDS["outcome"] and self.form is not BLOCKING:
            return None
        return kind.large if self.is_large else kind.usual


def entries_of(row: Row) -> list[Entry]:
    has_twin = "twinless" not in row.options and any(each.kind.usual != each.kind.large for each in row.parameters)
    return [Entry(row, form, is_large) for form in FORMS[row.options.get("forms", "")]
            for is_large in ([False, True] if has_twin else [False])]
