"""Methods, verifiers and partitioners by name."""

import inspect
from collections.abc import Iterable
from functools import cached_property
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import ConfigDict

from manyways.errors import InvalidRequest
from manyways.wire.request import Spec
from manyways.wire.validation import Checked, unknown_name, validate
from manyways_service.runtime.fingerprint import file_digest
from manyways_service.runtime.resource import Resource
from manyways_service.settings import Settings


class Component(Checked):
    """Something that a request picks by name. Its fields are its parameters."""

    model_config = ConfigDict(frozen=True, strict=True)

    name: ClassVar[str]

    def check(self, settings: Settings) -> None:
        """Raise `FieldProblem` if the server lacks something that this needs."""

    def resolved(self) -> dict[str, Any]:
        return {"name": self.name, **self.model_dump(mode="json")}


Kind = TypeVar("Kind", bound=Component)


class Registry(Resource, Generic[Kind]):
    """Our own components of one kind, and those under the entry point group `manyways.<kind>s`."""

    def __init__(self, kind: str, own: Iterable[type[Kind]]) -> None:
        self.kind = kind
        self._own = list(own)

    @cached_property
    def _classes(self) -> dict[str, type[Kind]]:
        classes: dict[str, type[Kind]] = {}
        for component in self._own + [entry.load() for entry in self._plugins()]:
            if classes.setdefault(component.name, component) is not component:
                raise RuntimeError(f"Two installed {self.kind}s are named {component.name!r}")
        return classes

    def _plugins(self) -> EntryPoints:
        return entry_points(group=f"manyways.{self.kind}s")

    def identity(self) -> object:
        """With each plugin's source, since that is often edited and its version left alone."""
        return sorted(
            (entry.value, entry.dist and entry.dist.version, file_digest(Path(inspect.getfile(entry.load()))))
            for entry in self._plugins()
        )

    def resolve(self, spec: Spec, at: str) -> Kind:
        """The component that `spec` describes. `at` is its path in the request."""
        parameters = {"name": spec} if isinstance(spec, str) else dict(spec)
        name = parameters.pop("name")
        if name not in self._classes:
            raise InvalidRequest("invalid_request", unknown_name(self.kind, name, self._classes), at)
        return validate(self._classes[name], parameters, at)

    def schemas(self) -> dict[str, Any]:
        return {name: component.model_json_schema() for name, component in self._classes.items()}
