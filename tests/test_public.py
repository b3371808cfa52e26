"""What a release made public stays: names, signatures, fields, commands and flags.

`public.json` is the pin. Running this file adds what is new to it, and never changes what is there.
"""

import inspect
import json
from dataclasses import is_dataclass
from importlib import import_module
from pathlib import Path

import pytest
from typer.main import get_command

PIN = Path(__file__).with_name("public.json")
PACKAGES = "ambiguity calibrate emergence flow_attrib flowtrust layer_ensemble relevance_shapley"
APPS = "flowtrust flowtrust_serve repro demo"


def parameters(function):
    """Each parameter's place or kind, and its default."""
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        kind = (
            f"position {place}" if one.kind <= one.POSITIONAL_OR_KEYWORD else one.kind.description
        )
        if one.default is not one.empty:
            default = one.default
            plain = isinstance(default, str | int | float | tuple | range | None)
            yield one.name, f"{kind}, default {default!r}" if plain else f"{kind}, optional"
        else:
            yield one.name, kind if "variadic" in kind else f"{kind}, required"


def members(name, value):
    if not inspect.isclass(value):
        yield name, dict(parameters(value)) if inspect.isfunction(value) else {}
        return
    takes_arguments = inspect.isfunction(value.__init__) and not hasattr(value, "_is_protocol")
    yield name, dict(parameters(value)) if takes_arguments else {}
    for base in value.__mro__:
        if base.__module__.split(".")[0] in PACKAGES.split():
            own = [*vars(base), *(base.__dataclass_fields__ if is_dataclass(base) else ())]
            for member in own:
                # scikit-learn writes set_*_request methods into its estimators' classes.
                if not member.startswith("_") and not member.endswith("_request"):
                    found = getattr(value, member, None)
                    is_method = inspect.isfunction(found) or inspect.ismethod(found)
                    yield f"{name}.{member}", dict(parameters(found)) if is_method else {}


def commands(name, command):
    flags = {}
    for one in command.params:
        for flag in one.opts + one.secondary_opts:
            kind = "switch" if getattr(one, "is_flag", False) else one.param_type_name
            flags[flag] = f"{kind}, {'required' if one.required else 'optional'}"
    yield name, flags
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {word}", inner)


def surface():
    found = {}
    for package in map(import_module, PACKAGES.split()):
        for name in package.__all__:
            found |= members(f"{package.__name__}.{name}", getattr(package, name))
    for app in APPS.split():
        found |= commands(f"$ {app}", get_command(import_module(f"{app}.cli").app))
    return found


def breaks(pinned, now):
    for name, old in pinned.items():
        if name not in now:
            yield f"{name} is gone"
            continue
        for part in old.keys() | now[name].keys():
            before, after = old.get(part), now[name].get(part, "gone")
            if after.endswith("required") if before is None else not allows(before, after):
                yield f"{name}: {part} was {before or 'absent'}, and is {after}"


def allows(before, after):
    """Whether calls that were written for `before` still work. A default may be added."""
    return after == before or (before.endswith("required") and after.startswith(before[:-8]))


def test_nothing_public_is_removed_or_changed():
    assert list(breaks(json.loads(PIN.read_text()), surface())) == []


@pytest.mark.parametrize(
    ("now", "allowed"),
    [
        (lambda a, b=1, c=2, *, d=3: 0, True),
        (lambda a=0, b=1: 0, True),
        (lambda a: 0, False),
        (lambda a, b=2: 0, False),
        (lambda a, c=2, b=1: 0, False),
        (lambda a, *, b=1: 0, False),
        (lambda a, b=1, *, c: 0, False),
    ],
)
def test_the_pin_allows_only_additions(now, allowed):
    pinned = dict(members("f", lambda a, b=1: 0))
    assert (not any(breaks(pinned, dict(members("f", now)) | {"g": {}}))) == allowed
    assert list(breaks(pinned, {})) == ["f is gone"]


if __name__ == "__main__":
    pinned = json.loads(PIN.read_text()) if PIN.exists() else {}
    merged = pinned | {name: now | pinned.get(name, {}) for name, now in surface().items()}
    lines = (f"{json.dumps(name)}: {json.dumps(merged[name])}" for name in sorted(merged))
    PIN.write_text("{\n" + ",\n".join(lines) + "\n}\n")
