"""The parts of the OpenAPI document that FastAPI cannot infer, since /score reads its own body."""

from typing import Any

from fastapi import FastAPI

from manyways.wire.reply import ErrorReply
from manyways.wire.request import ScoreRequest
from manyways_service.http.guard import OPEN_PATHS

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

SCORE_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorReply, "description": description}
    for status, description in {
        401: "The API key is missing or wrong.",
        413: "Past a limit, which the message names.",
        415: "An unknown Content-Encoding.",
        422: "Malformed; `field` says where.",
        429: "Busy. Try again after `Retry-After` seconds.",
        503: "The encoder or the verifier workers failed. Try again.",
        504: "Past the deadline. Send fewer groups at once.",
    }.items()
}


def complete_document(app: FastAPI, needs_key: bool) -> None:
    document = app.openapi()
    schema = ScoreRequest.model_json_schema(ref_template="#/components/schemas/{model}")
    document["components"]["schemas"] |= schema.pop("$defs") | {"ScoreRequest": schema}
    content = {"schema": {"$ref": "#/components/schemas/ScoreRequest"}, "example": EXAMPLE}
    document["paths"]["/score"]["post"]["requestBody"] = {
        "required": True,
        "content": {"application/json": content},
    }
    if needs_key:
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path in document["paths"].keys() - set(OPEN_PATHS):
            for operation in document["paths"][path].values():
                operation["security"] = [{"key": []}]
