"""The parts of the OpenAPI document that FastAPI cannot infer, since scoring reads its own body."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from manyways.wire.reply import ErrorReply
from manyways.wire.request import ScoreRequest
from manyways_service.http.guard import needs_key
from manyways_service.http.protocols import OpenRlhfSample, SlimeSample

EXAMPLE = {
    "method": "darling",
    "groups": [
        {
            "id": "q17",
            "prompt": "Compute 1 + 2 + ... + 10.",
            "reference": "55",
            "responses": [r"Pair the ends: 5 * 11 = \boxed{55}", r"Adding one by one gives \boxed{54}"],
        }
    ],
}

_BODIES: dict[str, tuple[type[BaseModel], dict[str, Any]]] = {
    "/score": (ScoreRequest, EXAMPLE),
    "/slime": (SlimeSample, {"prompt": "2 + 2?", "response": r"\boxed{4}", "label": "4"}),
    "/openrlhf": (OpenRlhfSample, {"query": [r"2 + 2? \boxed{4}"], "prompts": ["2 + 2?"], "labels": ["4"]}),
}

SCORE_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorReply, "description": description}
    for status, description in {
        401: "The API key is missing or wrong.",
        408: "The body stopped coming.",
        413: "Past a limit, which the message names.",
        415: "An unknown Content-Encoding.",
        422: "Malformed; `field` says where.",
        429: "Busy. Try again after `Retry-After` seconds.",
        503: "The encoder or the workers failed. Try again.",
        504: "Past the deadline. Send fewer groups at once.",
    }.items()
}


def complete_document(app: FastAPI, has_key: bool) -> None:
    document = app.openapi()
    for path, (model, example) in _BODIES.items():
        schema = model.model_json_schema(ref_template="#/components/schemas/{model}")
        document["components"]["schemas"] |= schema.pop("$defs", {}) | {model.__name__: schema}
        content = {"schema": {"$ref": f"#/components/schemas/{model.__name__}"}, "example": example}
        document["paths"][path]["post"]["requestBody"] = {
            "required": True,
            "content": {"application/json": content},
        }
    if has_key:
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path in filter(needs_key, document["paths"]):
            for operation in document["paths"][path].values():
                operation["security"] = [{"key": []}]
