"""Checks the library on PyTorch's streams and in its graphs. Usage: check.py LIBRARY"""

import ctypes
import sys

import torch

library = ctypes.CDLL(sys.argv[1])
library.saxpy.restype = ctypes.c_bool
library.saxpy.argtypes = [ctypes.c_void_p, ctypes.c_float] + [ctypes.c_uint64] * 3


def saxpy(a, x, y):
    stream = torch.cuda.current_stream().cuda_stream
    if not library.saxpy(stream, a, x.data_ptr(), y.data_ptr(), y.numel()):
        sys.exit(1)


host = torch.arange(1_000_003, dtype=torch.float32)
for stream in torch.cuda.default_stream(), torch.cuda.Stream():
    with torch.cuda.stream(stream):
        x = host.cuda()
        y = x + 1
        saxpy(2, x, y)
        assert torch.equal((y - 1).cpu(), 3 * host)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    saxpy(1, x, y)
graph.replay()
graph.replay()
assert torch.equal(y.cpu(), 5 * host + 1)
print(f"right on the null stream, a side stream and in a graph of PyTorch {torch.__version__}")
