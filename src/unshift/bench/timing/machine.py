"""Says what a timing was taken on."""

import platform
from importlib.metadata import version

from threadpoolctl import threadpool_info


def machine_note() -> str:
    threads = max(
        (pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"), default=1
    )
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn"))
    system = f"{platform.system()} {platform.machine()}"
    return f"BLAS threads: {threads}. {system}, Python {platform.python_version()}, {libraries}."
