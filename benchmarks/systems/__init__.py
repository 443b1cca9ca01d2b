"""One module for each system, with its best settings. Each runs in a process of its own.

`train(encoder, tags, sentences, epoch_done)` trains a Softmax tagger in batches of 32 and calls `epoch_done`
after each epoch, until that raises. The sentences come sorted by length, which is the best grouping that a
system could find. `tagger(encoder, tags)` returns a function from raw texts to their entities.
"""

import torch

GPU = torch.cuda.is_available()
BF16 = GPU or any(map(torch.cpu.get_capabilities().get, ["avx512_bf16", "amx_bf16"]))  # else it is emulated
DTYPE = torch.bfloat16 if BF16 else torch.float32
Sentences = list[tuple[list[str], list[str]]]  # words and tags
BATCH = 32
EPOCHS = 1000
