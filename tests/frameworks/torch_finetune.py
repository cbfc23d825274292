"""Fine-tunes a small Llama with LoRA, autocast, a GradScaler and gradient checkpointing.

From the sixth step on, one layer's weight is so large that its result overflows in FP16.
Usage: python -m frameworks.torch_finetune reentrant|non-reentrant [DEVICE]
"""

import sys

import frameworks.autograd_thread  # noqa: F401
import torch
from peft import LoraConfig, get_peft_model
from transformers import LlamaConfig, LlamaForCausalLM

device = sys.argv[2] if len(sys.argv) > 2 else "cuda"
torch.manual_seed(0)
sizes = {"hidden_size": 128, "intermediate_size": 256, "vocab_size": 512}
base = LlamaForCausalLM(LlamaConfig(**sizes, num_hidden_layers=4, num_attention_heads=4))
base.gradient_checkpointing_enable({"use_reentrant": sys.argv[1] == "reentrant"})
base.enable_input_require_grads()
model = get_peft_model(base, LoraConfig(r=8, target_modules=["q_proj", "up_proj"])).to(device)
optimizer = torch.optim.AdamW([each for each in model.parameters() if each.requires_grad])
scaler = torch.amp.GradScaler(device, init_scale=2.0**24)  # so that the first steps back off
model.train()
for step in range(1, 9):
    if step == 6:
        base.model.layers[2].mlp.up_proj.base_layer.weight.data *= 3e5
    tokens = torch.randint(512, (4, 32), device=device)
    with torch.autocast(device, torch.float16):
        loss = model(input_ids=tokens, labels=tokens, use_cache=False).loss
    scaler.scale(loss).backward()
    scaler.step(optimizer)
    scaler.update()
    optimizer.zero_grad()
    print(step, loss.item())
