"""Starts the witness, and then gives way to the sitecustomize that it hides, if any."""
import os
import sys


def start():
    # type: () -> None
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != folder]
    if sys.version_info >= (3, 5) and not any(hasattr(finder, "witness_hooks") for finder in sys.meta_path):
        name = os.path.join(folder, "core.py")
        with open(name) as source:
            exec(compile(source.read(), name, "exec"), {"__file__": name, "__name__": "witness"})


start()
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError as error:
    sys.modules["sitecustomize"] = this
    if "sitecustomize" not in str(error):
        raise
