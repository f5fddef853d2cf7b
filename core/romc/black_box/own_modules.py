"""Pickle the user's own modules as they stand in this process: their code, and whatever was set in them.

A worker that imported them would run the files as they once were, without the caller's settings.
"""

import ctypes
import dis
import io
import os
import pickle
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle

_CACHED_FUNCTION = type(cache(print))
_IDENTITY = ("__package__", "__file__", "__path__")
_registry_lock = threading.Lock()


def dumps(value: Any) -> bytes:
    """With all that it reaches in the user's modules, and those that its functions import when called."""
    modules = own_modules()
    file = io.BytesIO()
    with _by_value(modules):
        pickler = _Pickler(file, modules)
        pickler.dump(value)
        while unsent := sorted(pickler.wanted - pickler.sent):
            pickler.dump([modules[name] for name in unsent])
        pickler.dump({name: modules[name] for name in sorted(pickler.sent)})
    return file.getvalue()


def loads(content: bytes) -> tuple[Any, dict[str, ModuleType]]:
    """The value, and the modules that came whole."""
    unpickler = _Unpickler(io.BytesIO(content))
    value = unpickler.load()
    while isinstance(modules := unpickler.load(), list):
        pass
    return value, modules


def own_modules() -> dict[str, ModuleType]:
    """Those in Python that are loaded, and neither installed nor priorpad's."""
    found = {}
    for name, module in sys.modules.copy().items():
        # Its attributes are not asked for, which would load a lazy one.
        facts = vars(module) if type(module) is ModuleType else {}
        if facts.get("__name__") != name or name.partition(".")[0] in ("priorpad", "__main__", "__mp_main__"):
            continue
        place = facts.get("__file__") or next((f"{folder}/.py" for folder in facts.get("__path__", ())), "")
        if place.endswith(".py") and not _is_installed(place, name.count(".") + ("__path__" in facts)):
            found[name] = module
    return found


@cache
def _is_installed(file: str, depth: int) -> bool:
    """`depth` is that of the file below its folder on Python's path."""
    path = Path(file).absolute()
    if path.is_relative_to(sysconfig.get_path("stdlib")) or {"site-packages", "dist-packages"} & {
        *path.parts
    }:
        return True
    return depth < len(path.parents) and any(path.parents[depth].glob("*.dist-info"))


@contextmanager
def _by_value(modules: dict[str, ModuleType]) -> Iterator[None]:
    """cloudpickle's registry is global, so it is left as it was found."""
    with _registry_lock:
        added = [modules[name] for name in modules.keys() - cloudpickle.list_registry_pickle_by_value()]
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        try:
            yield
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)


class _Call:
    """Unpickles as the result of a call, which is made once."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._reduced = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reduced


class _ByValue(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: Any, modules: dict[str, ModuleType]) -> None:
        super().__init__(file)
        self._modules = modules

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ctypes.CDLL):
            raise pickle.PicklingError("a C library's handle holds only in the process that loaded it")
        if isinstance(value, _CACHED_FUNCTION) and value.__module__ in (*self._modules, "__main__"):
            return _cached, (value.__wrapped__, value.cache_parameters())
        # What is compiled cannot go by value with the package around it.
        if isinstance(value, type) and _is_compiled_within(value.__module__, self._modules):
            return NotImplemented
        return super().reducer_override(value)


class _Trial(_ByValue):
    """Pickles one global of a module, as far as the others."""

    def __init__(self, modules: dict[str, ModuleType], is_other: Callable[[Any], bool]) -> None:
        super().__init__(SimpleNamespace(write=id), modules)  # nothing is kept
        self._is_other = is_other

    def persistent_id(self, value: Any) -> int | None:
        return 0 if isinstance(value, ModuleType) or self._is_other(value) else None


class _Pickler(_ByValue):
    """A module's functions have its namespace as their globals also in the worker, so each sees the other."""

    def __init__(self, file: Any, modules: dict[str, ModuleType]) -> None:
        super().__init__(file, modules)
        self.sent: set[str] = set()
        self.wanted: set[str] = set()
        self._empty: dict[str, _Call] = {}
        self._globals: dict[int, tuple[str, str]] = {}
        self._unpicklable: dict[int, Any] = {}
        for name, module in modules.items():
            self._empty[name] = _Call(_empty_module, name, _identity(module))
            self.globals_ref[id(vars(module))] = _Call(vars, self._empty[name])
            for key, value in _state(module).items():
                if not isinstance(value, ModuleType | str | int | float | None):
                    self._globals.setdefault(id(value), (name, key))

    def persistent_id(self, value: Any) -> Any:
        """For a global that cannot be pickled, what a worker needs in order to make it."""
        if id(value) not in self._globals:
            return None
        if id(value) not in self._unpicklable:
            name, key = self._globals[id(value)]
            recipe = None if self._pickles(value) else (self._empty[name], _source(self._modules[name]), key)
            self._unpicklable[id(value)] = recipe
        return self._unpicklable[id(value)]

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType) and self._modules.get(name := value.__name__) is value:
            self.sent.add(name)
            # It is filled after it is made, as modules can import each other.
            return _same, (self._empty[name],), _state(value), None, None, _fill
        if isinstance(value, ModuleType) and _is_compiled_within(value.__name__, self._modules):
            return import_module, (value.__name__,)
        reduced = super().reducer_override(value)
        if isinstance(value, FunctionType) and reduced is not NotImplemented:
            packages = set(_imported(value.__code__, value.__globals__.get("__package__") or ""))
            self.wanted.update(name for name in self._modules if name.partition(".")[0] in packages)
        return reduced

    def _pickles(self, value: Any) -> bool:
        try:
            _Trial(self._modules, lambda each: each is not value and id(each) in self._globals).dump(value)
        except Exception:  # whatever its own `__reduce__` raises
            return False
        return True


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: Any) -> None:
        super().__init__(file)
        self._made: dict[ModuleType, dict[str, Any]] = {}

    def persistent_load(self, recipe: tuple[ModuleType, bytes, str]) -> Any:
        """Runs the module's file for what could not be pickled. The caller's other globals stay."""
        module, source, key = recipe
        if module not in self._made:
            received = dict(vars(module))
            sys.modules.setdefault(module.__name__, module)  # as in an import: a dataclass looks for it
            exec(compile(source, module.__file__ or module.__name__, "exec"), vars(module))
            self._made[module] = dict(vars(module))
            vars(module).update(received)
        if self._made[module].get(key) is None:
            raise pickle.UnpicklingError(
                f"{module.__name__}.{key} cannot be pickled, and importing {module.__name__} does not make it"
            )
        return self._made[module][key]


def _imported(code: CodeType, package: str) -> Iterator[str]:
    """The top-level packages that a function's own import statements name."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, step in zip(steps, steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield (package if level.argval else step.argval).partition(".")[0]
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _imported(inner, package)


def _is_compiled_within(name: str, modules: dict[str, ModuleType]) -> bool:
    return name in sys.modules and name not in modules and name.partition(".")[0] in modules


def _identity(module: ModuleType) -> dict[str, Any]:
    facts = {key: vars(module)[key] for key in _IDENTITY if key in vars(module)}
    return facts | ({"__path__": list(facts["__path__"])} if "__path__" in facts else {})


def _state(module: ModuleType) -> dict[str, Any]:
    left_out = ("__builtins__", "__loader__", "__spec__", "__warningregistry__", *_IDENTITY)
    return {key: value for key, value in vars(module).copy().items() if key not in left_out}


def _source(module: ModuleType) -> bytes:
    return Path(module.__file__ or os.devnull).read_bytes()


def _empty_module(name: str, identity: dict[str, Any]) -> ModuleType:
    module = ModuleType(name)
    _fill(module, identity)
    return module


def _fill(module: ModuleType, state: dict[str, Any]) -> None:
    vars(module).update(state)


def _same(module: ModuleType) -> ModuleType:
    return module


def _cached(function: Callable[..., Any], settings: dict[str, Any]) -> Any:
    return lru_cache(**settings)(function)
