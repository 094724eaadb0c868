"""A run's tables, for pandas."""

from dataclasses import asdict, fields
from typing import Any

from skillway.graph.references import load
from skillway.notebook.runs import Step, steps_of
from skillway.routing.markup import data_frame
from skillway.run import Run
from skillway.skills.common.sheets.packing import is_coded, map_table, unpack


def run_frame(run: Run, name: str | None) -> Any:
    if name is None:
        return data_frame([asdict(step) for step in steps_of(run)], [field.name for field in fields(Step)])
    store = run.store
    results = [call.result["data"] for call in store.calls.of_run(run.id) if call.result] if store else []
    # The latest call wins, and a workflow's steps count: a report's `records` are one step's result.
    given = {key: value for data in results or [run.data] if isinstance(data, dict) for key, value in data.items()}
    if name not in given:
        raise ValueError(f"No call of this run gave {name!r}. They gave: {', '.join(given) or 'nothing'}.")
    value = load(store, run.id, given[name]) if store else given[name]
    if isinstance(value, dict) and all(map(is_coded, value.values())):
        value = map_table(unpack, value)
    if isinstance(value, dict) and all(isinstance(row, dict) for row in value.values()):
        return data_frame(value).transpose()
    if isinstance(value, list) or (isinstance(value, dict) and all(isinstance(row, list) for row in value.values())):
        return data_frame(value)
    raise ValueError(f"{name!r} is no table. Read it from the run's `data`.")
