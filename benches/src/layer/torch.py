"""For each line `WORK BYTES BATCH` of its input, prints the microseconds that PyTorch takes."""

import functools
import sys
import time
from collections.abc import Callable

import torch


@functools.lru_cache(maxsize=1)
def prepare(work: str, size: int) -> Callable[[], object]:
    host = torch.ones(size, dtype=torch.uint8)
    device = host.cuda()

    def request() -> None:
        torch.zeros(size, dtype=torch.uint8, device="cuda")
        torch.cuda.current_stream().synchronize()

    operations: dict[str, Callable[[], object]] = {
        "request": request,
        "upload": host.cuda,
        "download": device.cpu,
        "download-into": lambda: host.copy_(device),
    }
    return operations[work]


for line in sys.stdin:
    work, size, batch = line.split()
    operation = prepare(work, int(size))
    torch.cuda.synchronize()
    start = time.perf_counter()
    results = [operation() for _ in range(int(batch))]
    print((time.perf_counter() - start) * 1e6 / int(batch))
    del results
