"""Hashing a plugin's code, and the code that it imports, but not their comments or layout."""

import ast
import site
import sys
import sysconfig
from collections.abc import Iterator
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import cache_from_source, find_spec, resolve_name
from itertools import accumulate
from pathlib import Path

from zsre_bench.errors import UserError
from zsre_bench.hashing import digest

_HAS_DOCSTRING = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
_LIBRARIES = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
# The modules behind the hashes given so far, with their files as they were then.
_hashed: dict[str, tuple[Path, bytes]] = {}


def syntax_hash(tree: ast.AST) -> str:
    return digest(_plain(tree))


def code_hash(tree: ast.Module, path: Path, package: str) -> str:
    """Of a plugin, and of all that it imports from its own package or from no installed one."""
    hashes: dict[str, str] = {}
    waiting = list(_imports(tree, package))
    while waiting:
        name = waiting.pop()
        if name in hashes or not (file := _own_file(name, path.parent, package)) or file == path:
            continue
        if _is_outdated_in_memory(name, file):
            raise UserError(f"{file} was edited after this program imported it. Reload it.")
        content = file.read_bytes()
        _hashed[name] = file, content
        try:
            module = ast.parse(content)
        except (SyntaxError, ValueError):  # a compiled module, or one that fails when imported
            hashes[name] = digest(content.hex())
            continue
        hashes[name] = syntax_hash(module)
        waiting += _imports(module, name if file.stem == "__init__" else name.rpartition(".")[0])
    return digest(syntax_hash(tree), hashes)


def forget_edited_modules() -> None:
    """Have Python import them anew, or a long-lived process would run old code under a new hash."""
    edited = [f for f, content in _hashed.values() if not f.is_file() or f.read_bytes() != content]
    if not edited:
        return
    for file in edited:  # bytecode is dated to the second, and may seem current
        Path(cache_from_source(str(file))).unlink(missing_ok=True)
    for name in _hashed:  # the unedited ones may hold objects of the edited
        sys.modules.pop(name, None)
    _hashed.clear()
    invalidate_caches()


def locate(module: str, beside: Path | None = None) -> Path | None:
    """A module's file. `find_spec` alone would import the packages above it."""
    top, *inner = module.split(".")
    try:
        spec: ModuleSpec | None = find_spec(top)
    except ValueError:  # it was made in memory
        return None
    if spec is None and beside:
        spec = PathFinder.find_spec(top, [str(beside)])
    for name in inner:
        spec = spec and PathFinder.find_spec(name, list(spec.submodule_search_locations or ()))
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None


def _own_file(module: str, beside: Path, package: str) -> Path | None:
    top = module.partition(".")[0]
    if top == "zsre_bench" or not (file := locate(module, beside)):
        return None
    is_library = "site-packages" in file.parts or any(map(file.is_relative_to, _LIBRARIES))
    return None if is_library and top != package.partition(".")[0] else file


def _is_outdated_in_memory(module: str, file: Path) -> bool:
    """An import writes bytecode, so a file that is newer than its bytecode was edited since."""
    bytecode = Path(cache_from_source(str(file)))
    if module not in sys.modules or sys.dont_write_bytecode or not bytecode.is_file():
        return False
    import psutil

    return file.stat().st_mtime > bytecode.stat().st_mtime > psutil.Process().create_time() - 1


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    """Every module that may be meant, wherever the import stands, with the packages above it."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=aliases):
                names = [alias.name for alias in aliases]
            case ast.ImportFrom(module=module, names=aliases, level=level):
                base = "." * level + (module or "")
                names = [f"{base}{'.' * bool(module)}{alias.name}" for alias in aliases]
            case ast.Call(func=function, args=[ast.Constant(value=str(name)), *_]) if ast.unparse(
                function
            ).endswith(("import_module", "__import__")):
                names = [name]
            case _:
                continue
        for name in filter(None, names):
            try:
                yield from accumulate(resolve_name(name, package).split("."), "{}.{}".format)
            except ImportError:  # a relative import with no package above it
                continue


def _plain(node: object) -> object:
    """A tree as JSON. Empty fields are left out, since each version of Python adds some."""
    if isinstance(node, list):
        return [_plain(item) for item in node]
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = dict(ast.iter_fields(node))
    if isinstance(node, _HAS_DOCSTRING) and ast.get_docstring(node) is not None:
        fields["body"] = node.body[1:]
    if not fields.get("is_lazy"):  # an ordinary import has 0 there
        fields.pop("is_lazy", None)
    if isinstance(node, ast.JoinedStr):
        fields["values"] = [part for part in node.values if getattr(part, "value", None) != ""]
    return [type(node).__name__, {k: _plain(v) for k, v in fields.items() if v not in (None, [])}]
