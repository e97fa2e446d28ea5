"""The JSON Schema with which editors complete and check scenario files."""

from typing import Any

from pydantic import TypeAdapter, create_model
from pydantic.json_schema import GenerateJsonSchema

from ..core.yamlfile import Strict
from .loading import FILE_FIELDS, Campaign

_QUANTITY = ["string", "number"]
_WITH_A_UNIT = r"^\s*(0+\.?0*|[-+]?[0-9_.]+([eE][-+]?[0-9]+)?\s*[^0-9_.\s].*)$"
# `vary` can supply any other key, and a file's name stands in for the scenario's.
_ALWAYS_WRITTEN = {"ScenarioFile": ["flows"], "Campaign": ["include"], "Part": ["scenario"]}


class _AsWritten(GenerateJsonSchema):
    """Describes the files, where pydantic would describe the objects that they become."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> dict[str, Any]:
        described = super().default_schema(schema)
        # A quantity's default is held in base units, which a file may not use.
        if described.get("type") == _QUANTITY or not isinstance(described.get("default"), str | int):
            described.pop("default", None)
        return described

    def model_schema(self, schema: Any) -> dict[str, Any]:
        described = super().model_schema(schema)
        described["required"] = _ALWAYS_WRITTEN.get(schema["cls"].__name__, [])
        for field in described.get("properties", {}).values():
            for option in field.get("anyOf", [field]):
                if option.get("type") == _QUANTITY:
                    option |= {"pattern": _WITH_A_UNIT, "minimum": 0, "maximum": 0}
        return described


def json_schema() -> dict[str, Any]:
    """For scenario and campaign files alike."""
    written: dict[str, Any] = {name: (field.annotation, field) for name, field in FILE_FIELDS.items()}
    scenario: Any = create_model("ScenarioFile", __base__=Strict, **written)
    described = TypeAdapter[Any](scenario | Campaign).json_schema(schema_generator=_AsWritten)
    return {"$schema": _AsWritten.schema_dialect, "title": "tcplab scenario or campaign"} | described
