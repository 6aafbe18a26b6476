import gguf

from assistant.setup.conversion import convert
from tests.setup.weights import write_weights


def test_weights_and_tokens_are_laid_out_as_llama_cpp_reads_them(tmp_path):
    convert(write_weights(tmp_path), tmp_path / "model.gguf", "Q4_0", lambda done, total: None)
    file = gguf.GGUFReader(tmp_path / "model.gguf")
    assert file.fields["tokenizer.ggml.tokens"].contents() == ["a", "b", "ab", "<|im_end|>"]
    assert file.fields["tokenizer.ggml.merges"].contents() == ["a b"]
    kinds = {tensor.name: tensor.tensor_type.name for tensor in file.tensors}
    assert (kinds["token_embd.weight"], kinds["output_norm.weight"], kinds["blk.0.attn_q.weight"]) == (
        "Q8_0",
        "F32",
        "Q4_0",
    )
    values = {tensor.name: gguf.dequantize(tensor.data, tensor.tensor_type) for tensor in file.tensors}
    assert values["blk.0.attn_v.weight"][:8, 0].tolist() == [0, 1, 2, 3, 4, 5, 6, 7]
    assert values["blk.0.attn_q.weight"][:8, 0].tolist() == [0, 2, 1, 3, 4, 6, 5, 7]
