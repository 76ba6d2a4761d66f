"""Embeds a few sentences with all-MiniLM-L6-v2 as ttnn ops, and compares the result with PyTorch's.

    sfpusim run examples/minilm.py

An ordinary ttnn program, for a real card or the virtual one. Beside ttnn and torch it needs huggingface_hub,
safetensors and tokenizers 1.x. The first run downloads the model (90 MB), which the sentence-transformers project
publishes under Apache-2.0.
"""

import time

import torch
import ttnn
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Padding, Tokenizer
from torch.nn import functional

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
LAYERS, HEADS, WIDTH, EPSILON = 6, 12, 384, 1e-12
TOKENS = 32
SENTENCES = ["A cat sits on the mat.", "A kitten rests on a rug.", "The stock market fell sharply on Monday."]
TOLERANCE = 0.02

Weights = dict[str, torch.Tensor]


def embed_with_torch(weights: Weights, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    def dense(x: torch.Tensor, name: str) -> torch.Tensor:
        return functional.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def norm(x: torch.Tensor, name: str) -> torch.Tensor:
        return functional.layer_norm(x, [WIDTH], weights[f"{name}.weight"], weights[f"{name}.bias"], EPSILON)

    x = weights["embeddings.word_embeddings.weight"][ids] + position_table(weights)
    x = norm(x, "embeddings.LayerNorm")
    for layer in (f"encoder.layer.{n}" for n in range(LAYERS)):
        projections = (dense(x, f"{layer}.attention.self.{part}") for part in ("query", "key", "value"))
        query, key, value = (each.unflatten(-1, (HEADS, -1)).transpose(1, 2) for each in projections)
        context = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None].bool())
        attended = dense(context.transpose(1, 2).flatten(2), f"{layer}.attention.output.dense")
        x = norm(x + attended, f"{layer}.attention.output.LayerNorm")
        hidden = functional.gelu(dense(x, f"{layer}.intermediate.dense"))
        x = norm(x + dense(hidden, f"{layer}.output.dense"), f"{layer}.output.LayerNorm")
    return functional.normalize((x * mask[..., None]).sum(dim=1))


def position_table(weights: Weights) -> torch.Tensor:
    """What is added to the word at each place. Every token is of the first type."""
    return (
        weights["embeddings.position_embeddings.weight"][:TOKENS]
        + weights["embeddings.token_type_embeddings.weight"][0]
    )


def embed_with_ttnn(device: ttnn.Device, weights: Weights, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    precise = ttnn.WormholeComputeKernelConfig(
        math_fidelity=ttnn.MathFidelity.HiFi3, math_approx_mode=False, fp32_dest_acc_en=True
    )

    def upload(tensor: torch.Tensor, dtype: ttnn.DataType = ttnn.bfloat16) -> ttnn.Tensor:
        return ttnn.from_torch(tensor, dtype=dtype, layout=ttnn.TILE_LAYOUT, device=device)

    def parameters(*names: str) -> tuple[torch.Tensor, torch.Tensor]:
        """The weights and biases of linear layers, side by side, as the right operand of a matmul."""
        weight, bias = (torch.cat([weights[f"{name}.{part}"] for name in names]) for part in ("weight", "bias"))
        return weight.T, bias[None]

    def norm(x: ttnn.Tensor, residual: ttnn.Tensor, name: str) -> ttnn.Tensor:
        weight, bias = upload(weights[f"{name}.weight"][None]), upload(weights[f"{name}.bias"][None])
        return ttnn.layer_norm(
            x, residual_input_tensor=residual, weight=weight, bias=bias, epsilon=EPSILON, compute_kernel_config=precise
        )

    def attend(x: ttnn.Tensor, padding: ttnn.Tensor, layer: str) -> ttnn.Tensor:
        weight, bias = parameters(*(f"{layer}.attention.self.{part}" for part in ("query", "key", "value")))
        fused = ttnn.linear(x, upload(weight), bias=upload(bias), compute_kernel_config=precise)
        query, key, value = ttnn.transformer.split_query_key_value_and_split_heads(fused, num_heads=HEADS)
        scores = ttnn.matmul(query, key, compute_kernel_config=precise)
        scores = ttnn.add(ttnn.multiply(scores, (WIDTH // HEADS) ** -0.5), padding)
        shares = ttnn.softmax(scores, dim=-1, compute_kernel_config=precise)
        context = ttnn.transformer.concatenate_heads(ttnn.matmul(shares, value, compute_kernel_config=precise))
        weight, bias = parameters(f"{layer}.attention.output.dense")
        return ttnn.linear(context, upload(weight), bias=upload(bias), compute_kernel_config=precise)

    def feed_forward(x: ttnn.Tensor, layer: str) -> ttnn.Tensor:
        weight, bias = parameters(f"{layer}.intermediate.dense")
        hidden = ttnn.linear(x, upload(weight), bias=upload(bias), compute_kernel_config=precise)
        weight, bias = parameters(f"{layer}.output.dense")
        return ttnn.linear(ttnn.gelu(hidden), upload(weight), bias=upload(bias), compute_kernel_config=precise)

    table = ttnn.from_torch(weights["embeddings.word_embeddings.weight"], dtype=ttnn.bfloat16, device=device)
    words = ttnn.embedding(ttnn.from_torch(ids, dtype=ttnn.uint32, device=device), table, layout=ttnn.TILE_LAYOUT)
    x = norm(words, upload(position_table(weights).repeat(len(ids), 1, 1)), "embeddings.LayerNorm")
    padding = upload((mask[:, None, None] - 1) * 100)
    for layer in (f"encoder.layer.{n}" for n in range(LAYERS)):
        x = norm(attend(x, padding, layer), x, f"{layer}.attention.output.LayerNorm")
        x = norm(feed_forward(x, layer), x, f"{layer}.output.LayerNorm")

    total = ttnn.matmul(upload(mask[:, None]), x, compute_kernel_config=precise)
    unit = ttnn.multiply(ttnn.rms_norm(total, epsilon=EPSILON, compute_kernel_config=precise), WIDTH**-0.5)
    return ttnn.to_torch(unit).float()[:, 0]


def main() -> None:
    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    encodings = tokenizer.encode_batch(SENTENCES, padding=Padding(length=TOKENS))
    ids = torch.tensor([each.ids for each in encodings], dtype=torch.int32)
    mask = torch.tensor([each.attention_mask for each in encodings], dtype=torch.float32)
    reference = embed_with_torch(weights, ids, mask)

    device = ttnn.open_device(device_id=0)
    start = time.perf_counter()
    result = embed_with_ttnn(device, weights, ids, mask)
    seconds = time.perf_counter() - start
    ttnn.close_device(device)

    print("cosine with PyTorch's   similarity to the first (PyTorch's)")
    for sentence, ours, theirs in zip(SENTENCES, result, reference, strict=True):
        cosine = functional.cosine_similarity(ours, theirs, dim=0)
        print(f"{cosine:21.5f}   {ours @ result[0]:6.3f} ({theirs @ reference[0]:6.3f})   {sentence}")
    print(f"time in ttnn: {seconds:.2f} s")
    error = ((result - reference).norm() / reference.norm()).item()
    print(f"relative error {error:.4g}")
    assert error < TOLERANCE, f"relative error {error:.4g}"


if __name__ == "__main__":
    main()
