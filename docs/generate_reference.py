"""Writes settings.md, job.schema.json and api.md from the source's types and docstrings."""

import ast
import inspect
import json
import re
import textwrap
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import msgspec
from msgspec import inspect as types

from docpipes.job.settings import Job
from pipes_core.registry import OUR_PACKAGES, registered
from pipes_core.settings import Redo
from pipes_core.units import format_size

HEAD = """# Settings

<!-- Written by generate_reference.py. -->

These are the keys of a [job file](jobs.md#job-files). `docpipes.run` takes the same by name, and `Supervisor` those
from `workers` to `plugin_paths`. For completion in an editor, start a job file with
`# yaml-language-server: $schema=PATH/docs/job.schema.json`.

*Redoes* says which files a job [parses again](jobs.md#running-again) after the setting changes: *all*, or only those
that are *partial or failed*. A section's mark covers every key in it. A setting without a mark redoes no finished
file, unless it names another source or output. Of an external parser, only its name, `types` and `mode` count.
"""
API_HEAD = """# API reference

<!-- Written by generate_reference.py. -->

Import each name from the module that its section names. [Documents and events](events.md) and
[Writing a plugin](plugins.md) show them in use. A class also has the members of its bases.
"""
# Each module with its topic and its names. None stands for its `__all__`, or else all its public classes.
API = [
    ("docpipes", "Parsing documents and running jobs.", None),
    ("pipes_core.supervisor.streams", "What `stream` and `astream` give.", ["EventStream", "AsyncEventStream"]),
    ("pipes_core.model.blocks", "The content of a document.", None),
    ("pipes_core.model.events", "The events of a parse, and what they carry.", None),
    ("pipes_core.records.chunks", "Cutting documents for retrieval.", ["chunk", "Chunk"]),
    ("pipes_core.records.settings", "The settings of chunks.", ["ChunkSettings"]),
    ("docpipes.search", "Searching a job's output.", None),
    ("pipes_core.parsing", "For plugins that run in a worker, such as parsers and detectors.", None),
    ("pipes_core.parse_errors", "For a parser's broad `except` clause.", ["is_damage"]),
    ("pipes_core.source", "A document's bytes, as a parser or a detector reads them.", None),
    ("pipes_core.sax", "To and from XHTML as SAX events.", ["push_parser", "replay"]),
    ("pipes_core.connectors", "For iterators, fetchers and emitters.", None),
    ("pipes_core.errors", "What a connector raises, besides `ServiceError`.", ["RejectedError", "ArchivedError"]),
    ("pipes_emitters.records", "For an emitter that stores rows.", ["RecordEmitter"]),
    ("pipes_core.records.flatten", "For its deletes.", ["all_roots"]),
    ("pipes_core.records.fields", "The type of an enricher's vector.", ["Vector"]),
    ("pipes_core.model.views.tables", "What `Document.tables` gives.", ["PlainTable"]),
    ("pipes_core.records.enrichers", "For an enricher, and for applying some to chunks.", ["Enricher", "Enrichment"]),
    (
        "pipes_core.settings",
        "Types for a plugin's fields. They say how a job file writes a value, and what a change of it redoes.",
        ["Bytes", "Seconds", "LocalPath", "Secret", "ShapesOutput", "MayRescue"],
    ),
]
REDOES = {Redo.ALL: "all", Redo.INCOMPLETE: "partial or failed", Redo.SCANS: "those with scans"}
UNITS = {"bytes": "size", "seconds": "time", "path": "path", "component": "component", "mode": "file mode"}
UNITS |= {"enricher": "component", "model": "name or path"}
PLAIN = {
    types.BoolType: "true or false",
    types.IntType: "whole number",
    types.FloatType: "number",
    types.StrType: "text",
}


@cache
def docstrings(cls):
    found = {}
    for base in reversed(cls.__mro__):
        if base.__module__.startswith(("docpipes", "pipes_")):
            body = ast.parse(textwrap.dedent(inspect.getsource(base))).body[0].body
            found |= {name_of(node): text for node, text in documented(body) if text}
    return found


def documented(body):
    """Each statement with its docstring on one line. That of a field is the string below it."""
    for node, below in pairwise([*body, None]):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            text = ast.get_docstring(node)
        else:
            text = isinstance(below, ast.Expr) and isinstance(below.value, ast.Constant) and below.value.value
        yield node, " ".join((text or "").split())


def name_of(node):
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]):
            return name
    return None


def bare(kind):
    """The type without `| None`, and the unit or secrecy that its annotation gives it."""
    if isinstance(kind, types.UnionType):
        options = [option for option in kind.types if not isinstance(option, types.NoneType)]
        return bare(options[0]) if len(options) == 1 else (kind, {})
    if isinstance(kind, types.Metadata):
        inner, marks = bare(kind.type)
        return inner, marks | (kind.extra or {})
    return kind, {}


def type_name(kind, sections, name):
    kind, marks = bare(kind)
    if marks:
        return "secret" if marks.get("secret") else UNITS[marks["unit"]]
    match kind:
        case types.StructType():
            title = sections.setdefault(kind.cls, name)
            return f"[section](#{title})"
        case types.VarTupleType() | types.ListType():
            return f"list of {type_name(kind.item_type, sections, name)}"
        case types.DictType():
            return f"name: {type_name(kind.value_type, sections, name)}"
        case types.LiteralType():
            return ", ".join(f"`{value}`" for value in kind.values)
    return PLAIN.get(type(kind), "any")


def default(field):
    value, unit = field.default, bare(field.type)[1].get("unit")
    if field.required:
        return "required"
    if value in (None, (), msgspec.NODEFAULT) or isinstance(value, msgspec.Struct):
        return ""
    shown = format_size(value) if unit == "bytes" else f"{value:g} s" if unit == "seconds" else json.dumps(value)
    return shown.replace('"', "`")


def redoes(cls):
    """Which files a change of each marked setting redoes, by the setting's name."""
    found = {}
    if cls is Job:  # it hands settings such as `format` to the emitters, which mark them
        for emitter in registered("emitters").values():
            found |= redoes(emitter.load()) if emitter.package in OUR_PACKAGES else {}
    for field in msgspec.structs.fields(cls):
        for mark in REDOES:
            if mark in getattr(field.type, "__metadata__", ()):
                found[field.name] = REDOES[mark]
    return found


def table(cls, sections):
    meanings, marks = docstrings(cls), redoes(cls)
    rows = [["Key", "Type", "Default", "Redoes", "Meaning"], ["---"] * 5]
    for field in types.type_info(cls).fields:
        name, kind = field.name, type_name(field.type, sections, field.name)
        rows.append([f"`{name}`", kind, default(field), marks.get(name, ""), meanings.get(name, "")])
    return "".join(f"| {' | '.join(row if marks else row[:3] + row[4:])} |\n" for row in rows)


def reference():
    sections, connectors = {}, []
    pages = [HEAD, table(Job, sections)]
    for kind in ("iterators", "fetchers", "emitters"):
        names = {}
        for name, found in sorted(registered(kind).items()):
            if found.package in OUR_PACKAGES:
                names.setdefault(found, []).append(f"`{name}`")
        connectors.append(f"## {kind.capitalize()}\n")
        for found, aliases in names.items():
            extra = f" (extra `{found.extra}`)" if found.extra else ""
            connectors += [f"### {', '.join(aliases)}{extra}\n", table(found.load(), sections)]
    written = set()
    while waiting := [cls for cls in sections if cls not in written]:
        pages += [f"## {sections[waiting[0]]}\n", table(waiting[0], sections)]
        written.add(waiting[0])
    return "\n".join(pages + connectors)


def schema(kind):
    """As lenient as the loader where that is easy to say: units, variables, and one value for a list."""
    kind, marks = bare(kind)
    if marks.get("unit") == "component":
        return {"type": ["string", "object"]}
    match kind:
        case types.StructType():
            meanings = docstrings(kind.cls)
            fields = {f.name: schema(f.type) | {"description": meanings.get(f.name, "")} for f in kind.fields}
            return {"type": "object", "properties": fields}
        case types.VarTupleType() | types.ListType():
            return {"anyOf": [schema(kind.item_type), {"type": "array", "items": schema(kind.item_type)}]}
        case types.DictType():
            return {"type": "object", "additionalProperties": schema(kind.value_type)}
        case types.LiteralType():
            return {"enum": [*kind.values, *[False] * ("off" in kind.values)]}  # YAML 1.1 reads a bare `off` as false
        case types.BoolType():
            return {"type": "boolean"}
        case types.IntType() | types.FloatType() | types.StrType():
            return {"type": ["string", "number"]}
    return {}


@cache
def syntax_tree(module):
    package = module.rpartition(".")[0]  # by its folders, since `find_spec` may give a module's compiled form
    spec = PathFinder.find_spec(module, find_spec(package).submodule_search_locations) if package else find_spec(module)
    return ast.parse(Path(spec.origin).read_text("utf-8"))


def definition(module, name):
    """The statement that defines a name, and its docstring, following imports."""
    tree = syntax_tree(module)
    for node, text in documented(tree.body):
        if name_of(node) == name:
            return node, text
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    return definition(next(node.module for node in imports if name in [alias.name for alias in node.names]), name)


def signature(node):
    if isinstance(node, ast.ClassDef):
        bases = ", ".join(name for name in map(ast.unparse, node.bases) if name != "Struct")
        return f"class {node.name}({bases})".removesuffix("()")
    if isinstance(node, ast.AnnAssign | ast.Assign):
        return re.sub(r" = (field\(|lambda).*", " = ...", ast.unparse(node))
    returns = ast.unparse(node.returns).strip("'")
    if any(ast.unparse(decorator).endswith("property") for decorator in node.decorator_list):
        return f"{node.name}: {returns}"
    arguments = re.sub(r"^(self|cls)\b(, /)?(, )?", "", ast.unparse(node.args)).replace("=", " = ")
    return "async " * isinstance(node, ast.AsyncFunctionDef) + f"{node.name}({arguments}) -> {returns}"


def code(node):
    """A default that has a private name would tell a reader nothing."""
    return "`" + re.sub(r" = _[A-Z_]+", " = ...", signature(node)) + "`"


def is_public(member):
    name = name_of(member) or "_"
    is_setter = any(ast.unparse(decorator).endswith(".setter") for decorator in getattr(member, "decorator_list", ()))
    return not is_setter and (name in ("__init__", "__call__") or not name.startswith("_"))


def entry(module, name):
    node, text = definition(module, name)
    parts = [f"### `{name}`", code(node), text]
    if isinstance(node, ast.ClassDef) and "Section" in map(ast.unparse, node.bases):
        parts.append("Its fields are in the [settings reference](settings.md).")
    elif isinstance(node, ast.ClassDef):
        members = [
            f"- {code(member)}: {about}" if about else f"- {code(member)}"
            for member, about in documented(node.body)
            if is_public(member)
        ]
        parts.append("\n".join(members))
    return "\n\n".join(filter(None, parts)) + "\n"


def api():
    pages = [API_HEAD, "| Module | Topic |\n| --- | --- |"]
    pages += [f"| [`{module}`](#{module.replace('.', '')}) | {topic} |" for module, topic, _ in API] + [""]
    for module, topic, chosen in API:
        classes = [node.name for node in syntax_tree(module).body if isinstance(node, ast.ClassDef)]
        names = chosen or getattr(import_module(module), "__all__", classes)
        functions_first = sorted(names, key=lambda name: (not name.islower(), name not in ("parse", "stream")))
        pages += [f"## `{module}`\n\n{topic}\n", *(entry(module, name) for name in functions_first if name[0] != "_")]
    return "\n".join(pages)


def files():
    whole = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "A docpipes job"}
    return {
        "settings.md": reference(),
        "api.md": api(),
        "job.schema.json": json.dumps(whole | schema(types.type_info(Job)), indent=1) + "\n",
    }


if __name__ == "__main__":
    for name, text in files().items():
        Path(__file__).with_name(name).write_text(text, "utf-8")
