"""A step as machine code for this CPU, kept on disk.

The step is already straight-line code, so it goes directly to LLVM's code generator, in a fraction of numba's time.
"""

import hashlib
from functools import cache
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm
import numba
from numba.core.codegen import get_host_cpu_features, initialize_llvm
from numba.core.compiler_lock import global_compiler_lock

from mads.common import progress
from mads.common.jit import cache_folder, read_sealed, write_sealed
from mads.numeric.taylor.step import NAME, Plan, step_module

_engines: list[llvm.ExecutionEngine] = []  # an address is valid while its engine lives


@cache
def step_address(plan: Plan) -> int:
    with global_compiler_lock:
        initialize_llvm()
        key = repr((plan, _sources(), llvmlite.__version__, llvm.get_process_triple(), _processor()))
        path = cache_folder() / "steps" / hashlib.sha256(key.encode()).hexdigest()[:32]
        machine, code = _target_machine(), read_sealed(path)
        if code is None:
            with progress.stage("Compiling the integrator (once for each shape of game)"):
                code = machine.emit_object(_parsed(str(step_module(plan)), machine))
            write_sealed(path, code)
        engine = llvm.create_mcjit_compiler(_parsed("", machine), machine)
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        _engines.append(engine)
        return engine.get_function_address(NAME)


@cache
def _sources() -> str:
    files = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _processor() -> tuple[str, str]:
    """The CPU that numba compiles for, which $NUMBA_CPU_NAME can change."""
    features = numba.config.CPU_FEATURES
    return numba.config.CPU_NAME or llvm.get_host_cpu_name(), get_host_cpu_features() if features is None else features


def _target_machine() -> llvm.TargetMachine:
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = {"x86": "static", "ppc": "pic"}.get(target.name[:3], "default")  # as numba's own
    return target.create_target_machine(*_processor(), reloc=relocation, codemodel="jitdefault", jit=True)


def _parsed(text: str, machine: llvm.TargetMachine) -> llvm.ModuleRef:
    module = llvm.parse_assembly(text)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    return module
