"""Checks that the program continues several prompts exactly as transformers does in f32.

Usage: compare.py PROGRAM MODEL TOKENS [PROMPT]...    where MODEL is a folder or a name on the hub.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

PROMPTS = [
    "Once upon a time",
    "The capital of France is",
    "def fibonacci(n):\n    if n < 2:",
    "“It’s 3 o’clock,” she said. “",
    "日本の首都は",
    "All rights reserved.<|endoftext|>The",
]

program, name, tokens, *prompts = sys.argv[1:]
prompts = prompts or PROMPTS


def run(prompt: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([program, "--model", name, "--tokens", tokens, "--", prompt], capture_output=True)


def references() -> list[str]:
    # The imports take seconds, so they come after the program has been started.
    import torch
    from transformers import AutoTokenizer, GPT2LMHeadModel

    tokenizer = AutoTokenizer.from_pretrained(name)
    model = GPT2LMHeadModel.from_pretrained(name).to(torch.float32).eval()
    end, texts = model.config.eos_token_id, []
    for prompt in prompts:
        inputs = tokenizer(prompt, return_tensors="pt", return_token_type_ids=False)
        ids = model.generate(**inputs, do_sample=False, max_new_tokens=int(tokens), pad_token_id=end)[0].tolist()
        text = tokenizer.decode(ids[:-1] if ids[-1] == end else ids, clean_up_tokenization_spaces=False)
        # The program leaves out a last character that has only some of its bytes.
        texts.append(text.rstrip("\ufffd") + "\n")
    return texts


with ThreadPoolExecutor(1) as pool:
    pairs = zip(pool.map(run, prompts), references())
    failures = 0
    for ours, expected in pairs:
        text = ours.stdout.decode()
        is_equal = ours.returncode == 0 and text == expected
        print("equal:" if is_equal else f"DIFFERENT from {expected!r}:", repr(text), ours.stderr.decode(), sep="\n  ")
        failures += not is_equal
print(f"{len(prompts) - failures} of {len(prompts)} texts of {name} equal those of transformers")
sys.exit(failures != 0)
