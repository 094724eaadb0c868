"""Spares every process over a second where Jupyter is installed.

Jupyter brings rfc3987_syntax. jsonschema then imports it, and it builds a grammar for a format that we never check.
"""

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any

_NAME = "rfc3987_syntax"


def defer_iri_grammar() -> None:
    """Has it built when somebody does check an IRI. Call this before jsonschema is imported."""
    if _NAME in sys.modules or not (spec := find_spec(_NAME)):
        return

    def real(name: str) -> Any:
        if sys.modules.get(_NAME) is stand_in:
            del sys.modules[_NAME]
        return getattr(import_module(_NAME), name)

    def is_valid_syntax(*arguments: Any, **named: Any) -> Any:
        return real("is_valid_syntax")(*arguments, **named)

    stand_in = sys.modules[_NAME] = module_from_spec(spec)
    vars(stand_in).update(__getattr__=real, is_valid_syntax=is_valid_syntax)
