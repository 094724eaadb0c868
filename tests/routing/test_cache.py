import subprocess
import sys
from dataclasses import replace

import pytest

from skillway.routing import Router, SkillCard, array_files, fitting

TEXT = "will it rain in Madrid"


def test_a_warm_start_fits_nothing(cards, router, tmp_path, monkeypatch):
    Router(cards, cache_dir=tmp_path)
    monkeypatch.delattr(fitting, "fit")
    assert Router(cards, cache_dir=tmp_path).route(TEXT) == router.route(TEXT)


def test_a_warm_start_imports_nothing_heavy(tmp_path):
    Router([SkillCard("api", "weather", "Forecast")], cache_dir=tmp_path)
    code = (
        "import sys; from skillway.routing import Router, SkillCard;"
        "Router([SkillCard('api', 'weather', 'Forecast')], cache_dir=sys.argv[1]).route('rain');"
        "print(*{'scipy', 'openai', 'wordllama', 'huggingface_hub'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).strip() == ""


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[:5000], lambda data: data[:9000] + bytes(64) + data[9064:]],
    ids=["empty", "cut short", "overwritten"],
)
def test_a_damaged_cache_is_refitted(cards, router, tmp_path, damage):
    Router(cards, cache_dir=tmp_path)
    (path,) = tmp_path.iterdir()
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged)
    assert Router(cards, cache_dir=tmp_path).route(TEXT) == router.route(TEXT)
    assert path.read_bytes() != damaged


def test_changed_text_is_refitted_and_old_entries_go(cards, tmp_path, monkeypatch):
    monkeypatch.setattr(array_files, "_KEPT", 2)
    (tmp_path / "other.npz").touch()
    for description in ["One", "Two", "Three"]:
        Router([replace(cards[0], description=description)], cache_dir=tmp_path)
    assert len(list(tmp_path.glob("router-*"))) == 2
    assert (tmp_path / "other.npz").exists()


def test_routing_goes_on_without_a_writable_cache(cards, tmp_path, caplog):
    (tmp_path / "file").touch()
    assert Router(cards, cache_dir=tmp_path / "file/cache").route(TEXT).skill == "weather"
    assert "Cannot write the routing cache" in caplog.text
