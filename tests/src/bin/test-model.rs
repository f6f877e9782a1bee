//! Downloads a tiny Llama-family model and writes it as GGUF at the path given.

use std::error::Error;
use std::path::Path;

use half::{bf16, f16};
use safetensors::SafeTensors;
use serde_json::{Value, json};
use sotto_providers::Download;

const ALIGNMENT: usize = 32;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let target = std::env::args().nth(1).ok_or("usage: test-model FILE.gguf")?;
    let folder = tempfile::tempdir()?;
    let spec = serde_json::from_str(include_str!("../../test-model.json"))?;
    Download::from_hub()?.model(&spec, folder.path(), |_| {}).await?;
    let unfinished = format!("{target}.part");
    std::fs::write(&unfinished, gguf(folder.path())?)?;
    Ok(std::fs::rename(unfinished, target)?)
}

fn gguf(folder: &Path) -> Result<Vec<u8>, Box<dyn Error>> {
    let read = |name| {
        Ok::<Value, Box<dyn Error>>(serde_json::from_slice(&std::fs::read(folder.join(name))?)?)
    };
    let config = read("config.json")?;
    let facts = facts(&config, &read("tokenizer.json")?, &read("tokenizer_config.json")?);
    let weights = std::fs::read(folder.join("model.safetensors"))?;
    let tensors = SafeTensors::deserialize(&weights)?.tensors();

    let (mut head, mut data) = (b"GGUF\x03\0\0\0".to_vec(), Vec::new());
    head.extend(
        [tensors.len(), facts.len()].iter().flat_map(|count| (*count as u64).to_le_bytes()),
    );
    for (key, value) in &facts {
        put(&mut head, &json!(key));
        head.extend(type_code(value).to_le_bytes());
        put(&mut head, value);
    }
    for (name, tensor) in tensors {
        let mut values: Vec<f32> = tensor
            .data()
            .chunks_exact(2)
            .map(|pair| bf16::from_le_bytes([pair[0], pair[1]]).to_f32())
            .collect();
        for (part, heads) in [("q_proj", "num_attention_heads"), ("k_proj", "num_key_value_heads")]
        {
            if name.contains(part) {
                values = interleave_halves(
                    &values,
                    config[heads].as_u64().ok_or(heads)? as usize,
                    tensor.shape()[1],
                );
            }
        }
        let is_matrix = tensor.shape().len() == 2;
        put(&mut head, &json!(llama_name(&name)));
        head.extend((tensor.shape().len() as u32).to_le_bytes());
        head.extend(tensor.shape().iter().rev().flat_map(|size| (*size as u64).to_le_bytes()));
        // Type 8 is Q8_0, and type 0 is f32.
        head.extend((8 * u32::from(is_matrix)).to_le_bytes());
        head.extend((data.len() as u64).to_le_bytes());
        match is_matrix {
            true => values.chunks_exact(32).for_each(|block| quantise(block, &mut data)),
            false => data.extend(values.iter().flat_map(|value| value.to_le_bytes())),
        }
        data.resize(data.len().next_multiple_of(ALIGNMENT), 0);
    }
    head.resize(head.len().next_multiple_of(ALIGNMENT), 0);
    Ok([head, data].concat())
}

fn facts(config: &Value, tokenizer: &Value, chat: &Value) -> Vec<(&'static str, Value)> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let mut tokens: Vec<_> =
        tokenizer["model"]["vocab"].as_object().into_iter().flatten().collect();
    tokens.sort_by_key(|(_, id)| id.as_u64());
    let special = list(&tokenizer["added_tokens"]);
    let kinds = tokens
        .iter()
        .map(|(_, id)| if special.iter().any(|token| token["id"] == **id) { 3 } else { 1 });
    let copied = [
        ("llama.context_length", "max_position_embeddings"),
        ("llama.embedding_length", "hidden_size"),
        ("llama.block_count", "num_hidden_layers"),
        ("llama.feed_forward_length", "intermediate_size"),
        ("llama.attention.head_count", "num_attention_heads"),
        ("llama.attention.head_count_kv", "num_key_value_heads"),
        ("llama.attention.layer_norm_rms_epsilon", "rms_norm_eps"),
        ("tokenizer.ggml.bos_token_id", "bos_token_id"),
        ("tokenizer.ggml.eos_token_id", "eos_token_id"),
    ];
    let own = [
        ("general.architecture", json!("llama")),
        ("llama.rope.freq_base", json!(config["rope_theta"].as_f64())),
        ("tokenizer.ggml.model", json!("gpt2")),
        ("tokenizer.ggml.pre", json!("smollm")),
        ("tokenizer.ggml.token_type", kinds.collect()),
        ("tokenizer.ggml.tokens", tokens.iter().map(|(token, _)| token.as_str()).collect()),
        ("tokenizer.ggml.merges", tokenizer["model"]["merges"].clone()),
        ("tokenizer.chat_template", chat["chat_template"].clone()),
    ];
    own.into_iter().chain(copied.map(|(key, name)| (key, config[name].clone()))).collect()
}

fn type_code(value: &Value) -> u32 {
    match value {
        Value::String(_) => 8,
        Value::Array(_) => 9,
        number if number.is_f64() => 6,
        _ => 4,
    }
}

fn put(out: &mut Vec<u8>, value: &Value) {
    match value {
        Value::String(text) => {
            out.extend((text.len() as u64).to_le_bytes().into_iter().chain(text.bytes()))
        }
        Value::Array(items) => {
            // Lists of integers are signed, though single ones are not.
            out.extend(if items[0].is_number() { 5 } else { type_code(&items[0]) }.to_le_bytes());
            out.extend((items.len() as u64).to_le_bytes());
            items.iter().for_each(|item| put(out, item));
        }
        number if number.is_f64() => {
            out.extend((number.as_f64().unwrap_or_default() as f32).to_le_bytes())
        }
        number => out.extend((number.as_u64().unwrap_or_default() as u32).to_le_bytes()),
    }
}

fn llama_name(name: &str) -> String {
    let renamed = [
        ("model.embed_tokens", "token_embd"),
        ("model.norm", "output_norm"),
        ("model.layers", "blk"),
        ("input_layernorm", "attn_norm"),
        ("post_attention_layernorm", "ffn_norm"),
        ("self_attn.o", "attn_output"),
        ("self_attn.", "attn_"),
        ("mlp.", "ffn_"),
        ("_proj", ""),
    ];
    renamed.iter().fold(name.to_owned(), |name, (from, to)| name.replace(from, to))
}

/// llama.cpp rotates neighbouring rows of a head, where the original pairs its two halves.
fn interleave_halves(values: &[f32], heads: usize, width: usize) -> Vec<f32> {
    let heads = values.chunks_exact(values.len() / heads).map(|head| head.split_at(head.len() / 2));
    let rows = heads.flat_map(|(first, second)| first.chunks(width).zip(second.chunks(width)));
    rows.flat_map(|(a, b)| a.iter().chain(b)).copied().collect()
}

fn quantise(block: &[f32], out: &mut Vec<u8>) {
    let scale = block.iter().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs())) / 127.0;
    out.extend(f16::from_f32(scale).to_le_bytes());
    out.extend(block.iter().map(|value| (value / scale).round() as i8 as u8));
}
