"""What is told to the outside once a run has ended or begun to wait."""

import os
import warnings
from concurrent.futures import ThreadPoolExecutor

from skillway.errors import StoreError, how_to_install
from skillway.run import Run
from skillway.settings import Settings
from skillway.store.store import Store


def observe(settings: Settings, store: Store, run: Run) -> None:
    """Never fails the run, and imports nothing unless it is set up."""
    try:
        if settings.approval_webhook and run.pending:
            from skillway.observers.announcing import announce

            # A thread of its own, because a notebook's thread already runs a loop.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(announce, settings, store, run.pending).result()
        if _traces_are_wanted():
            from skillway.observers.tracing import export

            export(settings, store, run.id)
    except ModuleNotFoundError as missing:
        warnings.warn(f"No traces are sent: {missing.name} is not installed. {how_to_install('otel')}", stacklevel=1)
    except (StoreError, ValueError) as error:
        store.log.problem(run.id, "observer_failed", {"cause": str(error)})


def _traces_are_wanted() -> bool:
    variables = os.environ
    addressed = variables.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") or variables.get("OTEL_EXPORTER_OTLP_ENDPOINT")
    exporters = variables.get("OTEL_TRACES_EXPORTER") or ("otlp" if addressed else "none")
    return "otlp" in exporters and variables.get("OTEL_SDK_DISABLED", "").lower() != "true"
