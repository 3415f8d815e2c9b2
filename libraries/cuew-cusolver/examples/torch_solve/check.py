"""Checks that the library solves its system with PyTorch's own libraries. Usage: check.py LIBRARY"""

import ctypes
import sys

import torch


def mapped() -> set[str]:
    """Every file of cuSOLVER, and of what that needs, in this process."""
    stems = "/libcusolver", "/libcusparse", "/libcublas", "/libnvJitLink"
    with open("/proc/self/maps") as maps:
        return {line.split(maxsplit=5)[5].strip() for line in maps if any(it in line for it in stems)}


# PyTorch may load cuSOLVER only when it first needs it.
a, b = 2 * torch.eye(8, device="cuda"), torch.ones(8, device="cuda")
assert torch.equal(torch.linalg.solve(a, b), b / 2)

before = mapped()
solve = ctypes.CDLL(sys.argv[1]).solve_with_shared_libraries
solve.restype = ctypes.c_bool
assert solve()
assert mapped() == before, f"also mapped {mapped() - before}"
assert torch.equal(torch.linalg.solve(a, b), b / 2)
print(f"inside PyTorch {torch.__version__}, with its own", *sorted(before), sep="\n  ")
