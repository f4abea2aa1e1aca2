"""What has a form in the spec's JSON, by which PyIceberg's own objects become ours."""

import json
from dataclasses import fields
from enum import Enum
from typing import Any, ClassVar, Self, TypeVar


def plain(value: Any) -> Any:
    if isinstance(value, Model):
        return value.model_dump()
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


class Model:
    """By default, a dataclass whose keys are its fields' names with hyphens."""

    _keys: ClassVar[dict[str, str]] = {}

    @classmethod
    def _stored_names(cls) -> dict[str, str]:
        names = (field.name for field in fields(cls))  # type: ignore[arg-type]
        return {name: cls._keys.get(name, name.replace("_", "-")) for name in names}

    @classmethod
    def model_validate(cls, stored: Any) -> Self:
        """From the spec's JSON, parsed."""
        names = cls._stored_names()
        return cls(**{name: stored[key] for name, key in names.items() if key in stored})

    @classmethod
    def model_validate_json(cls, text: str | bytes) -> Self:
        """From the spec's JSON."""
        return cls.model_validate(json.loads(text))

    def model_dump(self) -> Any:
        """As the spec's JSON has it, parsed."""
        values = {key: getattr(self, name) for name, key in self._stored_names().items()}
        return {key: plain(value) for key, value in values.items() if value is not None}

    def model_dump_json(self) -> str:
        """As the spec's JSON."""
        return json.dumps(self.model_dump(), separators=(",", ":"))


_Own = TypeVar("_Own", bound=Model)


def is_pyicebergs(value: object) -> bool:
    return type(value).__module__.startswith("pyiceberg.")


def own(kind: type[_Own], value: Any, advice: str = "") -> _Own:
    """One of ours, from one of ours or from PyIceberg's of the same kind."""
    if isinstance(value, kind):
        return value
    if is_pyicebergs(value) and kind.__name__ in (base.__name__ for base in type(value).__mro__):
        return kind.model_validate_json(value.model_dump_json())
    raise TypeError(f"pass {advice or f'a {kind.__name__}'}, not {value!r}")
