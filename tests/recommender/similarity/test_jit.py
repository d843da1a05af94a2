import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from likemind.recommender.similarity import solver

KERNEL = """from solver.jit import compile_kernel
from solver.constants import OFFSET

@compile_kernel
def add_offset(value):
    return value + OFFSET
"""
CALL = "from solver.kernel import add_offset; print('result', add_offset(1))"


@pytest.fixture
def run_kernel(tmp_path):
    """Call a kernel in a new process, from a read-only package. Return its result and the cache's status."""
    package = tmp_path / "solver"
    package.mkdir()
    shutil.copy(Path(solver.__file__).with_name("jit.py"), package)
    (package / "kernel.py").write_text(KERNEL, encoding="utf-8")
    (package / "constants.py").write_text("OFFSET = 1", encoding="utf-8")
    (package / "__pycache__").touch()  # a file in its place stops even root from writing there

    def run_process(setup=""):
        environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "home"))
        environment |= {"NUMBA_CACHE_DIR": "", "NUMBA_DEBUG_CACHE": "1"}
        command = [sys.executable, "-B", "-c", setup + CALL]
        output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
        return int(output.rpartition("result")[2]), "hit" if "data loaded" in output else "miss"

    return run_process


def test_a_read_only_install_uses_the_user_cache_until_any_source_file_changes(run_kernel, tmp_path):
    assert [run_kernel(), run_kernel()] == [(2, "miss"), (2, "hit")]
    (tmp_path / "solver" / "constants.py").write_text("OFFSET = 10", encoding="utf-8")
    assert run_kernel() == (11, "miss")


@pytest.mark.parametrize(("pattern", "size"), [("*.nbc", 0), ("*.nbi", 40)])
def test_a_truncated_cache_is_rebuilt(run_kernel, tmp_path, pattern, size):
    run_kernel()
    (cache_file,) = (tmp_path / "home").rglob(pattern)
    os.truncate(cache_file, size)
    assert [run_kernel() for _ in range(3)] == [(2, "miss"), (2, "miss"), (2, "hit")]


def test_a_kernel_runs_without_a_cache_directory(run_kernel, tmp_path):
    (tmp_path / "home").touch()
    assert run_kernel() == (2, "miss")


def test_a_kernel_runs_when_writing_the_cache_fails(run_kernel, tmp_path):
    pytest.importorskip("resource")
    assert run_kernel("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)); ") == (2, "miss")
    assert not list((tmp_path / "home").rglob("*.nbc"))


def test_a_kernel_does_not_import_blas_and_other_compiled_code_still_can():
    program = """import sys, likemind.recommender.similarity.solver.bags as bags
bags.make_bag([0], [1])
print("scipy.linalg" in sys.modules)
sys.modules["numba.np.linalg"].ensure_blas()
print("scipy.linalg" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False", "True"]
