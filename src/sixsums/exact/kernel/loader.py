"""The kernel's machine code: compiled by Numba once for each machine, and after that only loaded.

Numba has a cache of its own, but starting Numba to read it takes longer than fitting a million rows.
"""

import contextlib
import ctypes
import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import llvmlite
from llvmlite import binding
from platformdirs import user_cache_path

# Each takes this many 64-bit integers, and returns one.
_ENTRIES = {
    "job.run_job": 1,
    "job.write_totals": 2,
    "sorting.count_codes": 5,
    "adding.measure_bits": 5,
    "adding.add_multiples": 9,
    "ball_tape.run_tape": 1,
    "whole_tape.run_tape": 1,
    "decimals.scale_all": 4,
    "decimals.write_in_full": 4,
    "by_code.exponent_range": 3,
    "by_code.add_by_code": 6,
    "by_code.write_planes": 4,
    "carrying.gather_carried": 6,
    "cluster_scores.add_scores": 12,
}


@cache
def processor() -> tuple[str, str]:
    """Return the processor's name and features, which Numba's own settings can override."""
    name = os.environ.get("NUMBA_CPU_NAME")
    features = os.environ.get("NUMBA_CPU_FEATURES", "" if name == "generic" else None)
    return (
        name or binding.get_host_cpu_name(),
        binding.get_host_cpu_features().flatten() if features is None else features,
    )


@cache
def _cache_file() -> Path:
    folder = Path(__file__).parent
    sources = [path.read_bytes() for path in (*sorted(folder.glob("*.py")), folder.parent / "sums" / "places.py")]
    machine = ascii((llvmlite.__version__, binding.get_process_triple(), processor())).encode()
    return user_cache_path("sixsums") / f"kernel-{hashlib.sha256(b''.join([*sources, machine])).hexdigest()[:24]}"


def _cached() -> bytes | None:
    with contextlib.suppress(OSError, RuntimeError):
        content = _cache_file().read_bytes()
        if hashlib.sha256(content[32:]).digest() == content[:32]:
            return content[32:]
    return None


@cache
def was_compiled() -> bool:
    return _cached() is not None


def _target() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    name, features = processor()
    return binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
        name, features, opt=3, jit=True
    )


def _compile() -> bytes:
    import numba

    module = binding.parse_assembly("")
    for entry, parameters in _ENTRIES.items():
        signature = numba.int64(*[numba.int64] * parameters)
        function = numba.cfunc(signature, error_model="numpy")(resolve_name(f"{__package__}.{entry}"))
        own = binding.parse_assembly(function.inspect_llvm())
        own.get_function(function.native_name).name = entry
        module.link_in(own)
    # Once it sees the whole program, LLVM drops the paths that report errors to Python, which nothing takes.
    for part in (*module.functions, *module.global_variables):
        if not part.is_declaration and part.name not in _ENTRIES:
            part.linkage = "internal"
    target, tuning = _target(), binding.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.loop_unrolling = False
    passes = binding.create_pass_builder(target, tuning)
    passes.getModulePassManager().run(module, passes)
    if needed := [part.name for part in module.functions if part.is_declaration and not part.name.startswith("llvm.")]:
        raise RuntimeError(f"The kernel must stand alone, but calls {needed}.")
    code: bytes = target.emit_object(module)
    # With no writable cache, each process compiles for itself.
    with contextlib.suppress(OSError, RuntimeError):
        _cache_file().parent.mkdir(parents=True, exist_ok=True)
        draft = _cache_file().with_suffix(f".{os.getpid()}")
        draft.write_bytes(hashlib.sha256(code).digest() + code)
        draft.replace(_cache_file())
    return code


@cache
def _entries() -> dict[str, Callable[..., int]]:
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _target())
    engine.add_object_file(binding.ObjectFileRef.from_data(_cached() or _compile()))
    engine.finalize_object()
    entries: dict[str, Callable[..., int]] = {
        entry: ctypes.CFUNCTYPE(*[ctypes.c_int64] * (1 + parameters))(engine.get_function_address(entry))
        for entry, parameters in _ENTRIES.items()
    }
    # The code must outlive any thread that is still in it when the interpreter shuts down.
    engine.detach()
    return entries


def load(*names: str) -> list[Callable[..., int]]:
    """Return some of the kernel's entry points as ctypes functions, whose calls let other threads run."""
    return [_entries()[name] for name in names]
