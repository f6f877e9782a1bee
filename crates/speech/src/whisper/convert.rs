//! OpenAI's Whisper weights, of any size, rewritten as int8 graphs.

use std::path::Path;

use ndarray::{Array1, Axis, concatenate};
use sotto_protocol::Result;

use super::{HEAD, Shape};
use crate::onnx::Attribute::{Int, Ints};
use crate::onnx::{ElementType, Graph, Value, Weights, keep};
use crate::read_json;

pub(crate) fn convert(source: &Path, target: &Path) -> Result<()> {
    let (weights, shape) = (Weights::open(source)?, read_json(source, "config.json")?);
    Builder {
        g: Graph::create(target, "encoder").scaling_rows(),
        weights: &weights,
        shape: &shape,
    }
    .encoder()?;
    Builder { g: Graph::create(target, "decoder"), weights: &weights, shape: &shape }.decoder()?;
    ["config.json", "generation_config.json", "tokenizer.json"]
        .into_iter()
        .try_for_each(|name| keep(source, target, name))
}

struct Builder<'a> {
    g: Graph,
    weights: &'a Weights,
    shape: &'a Shape,
}

impl Builder<'_> {
    /// Mel frames `[1, 80, 2n]` and positions `[n]` to the keys and values of each decoder layer.
    /// Unlike the stock graph, it takes any length up to 30 s.
    fn encoder(self) -> Result<()> {
        let g = &self.g;
        let mut x = g.input(ElementType::Float);
        for (name, stride) in [("conv1", 1), ("conv2", 2)] {
            let part = |part| self.weights.tensor(&format!("model.encoder.{name}.{part}"));
            let inputs = [x, g.floats(part("weight")?), g.floats(part("bias")?)];
            let convolved =
                g.op_with("Conv", &inputs, &[Ints("pads", &[1, 1]), Ints("strides", &[stride])]);
            x = g.op("Gelu", &[convolved]);
        }
        x = g.add(g.transpose(x, &[0, 2, 1]), self.positions("encoder")?);
        for index in 0..self.shape.encoder_layers {
            let layer = format!("model.encoder.layers.{index}");
            let heard = g.op_with(
                "MultiHeadAttention",
                &self.queries_keys_values(x, &layer)?,
                &[self.heads()],
            );
            x = g.add(x, g.dense(heard, self.weights, &format!("{layer}.self_attn.out_proj"))?);
            x = self.feed_forward(x, &layer)?;
        }
        x = g.norm(x, self.weights, "model.encoder.layer_norm")?;
        let mut outputs = Vec::new();
        for index in 0..self.shape.decoder_layers {
            for part in ["k", "v"] {
                let name = format!("model.decoder.layers.{index}.encoder_attn.{part}_proj");
                let by_head = [1, -1, self.shape.heads() as i64, HEAD as i64];
                outputs.push(g.transpose(
                    g.reshape(g.dense(x, self.weights, &name)?, &by_head),
                    &[0, 2, 1, 3],
                ));
            }
        }
        self.g.save(&outputs)
    }

    /// Tokens `[1, n]`, positions `[n]`, the encoder's outputs and each layer's earlier keys and
    /// values, to scores for the next token and the extended keys and values.
    fn decoder(self) -> Result<()> {
        let g = &self.g;
        let embeddings = self.weights.matrix("model.decoder.embed_tokens.weight")?;
        let tokens = g.embed(&embeddings, g.input(ElementType::Int64));
        let mut x = g.add(tokens, self.positions("decoder")?);
        let pairs = || {
            (0..self.shape.decoder_layers).map(|_| [(); 2].map(|()| g.input(ElementType::Float)))
        };
        let (audio, past): (Vec<_>, Vec<_>) = (pairs().collect(), pairs().collect());
        let mut present = Vec::new();
        for index in 0..self.shape.decoder_layers {
            let layer = format!("model.decoder.layers.{index}");
            let dense = |x, part: &str| g.dense(x, self.weights, &format!("{layer}.{part}"));

            let inputs =
                [&self.queries_keys_values(x, &layer)?[..], &[Value::ABSENT; 3], &past[index]]
                    .concat();
            let [recalled, keys, values] =
                g.op_many("MultiHeadAttention", &inputs, &[self.heads(), Int("unidirectional", 1)]);
            present.extend([keys, values]);
            x = g.add(x, dense(recalled, "self_attn.out_proj")?);

            let normalised =
                g.norm(x, self.weights, &format!("{layer}.encoder_attn_layer_norm"))?;
            let inputs =
                [dense(normalised, "encoder_attn.q_proj")?, audio[index][0], audio[index][1]];
            let heard = g.op_with("MultiHeadAttention", &inputs, &[self.heads()]);
            x = g.add(x, dense(heard, "encoder_attn.out_proj")?);
            x = self.feed_forward(x, &layer)?;
        }
        let last = g.op("Slice", &[x, g.ints(&[-1]), g.ints(&[i64::MAX]), g.ints(&[1])]);
        let scores =
            g.linear(g.norm(last, self.weights, "model.decoder.layer_norm")?, &embeddings, None);
        self.g.save(&[[scores].as_slice(), &present].concat())
    }

    fn heads(&self) -> crate::onnx::Attribute<'static> {
        Int("num_heads", self.shape.heads() as i64)
    }

    /// The position embeddings at the indices of the graph's next input.
    fn positions(&self, half: &str) -> Result<Value> {
        let table = self.weights.matrix(&format!("model.{half}.embed_positions.weight"))?;
        Ok(self.g.op("Gather", &[self.g.floats(table), self.g.input(ElementType::Int64)]))
    }

    fn queries_keys_values(&self, x: Value, layer: &str) -> Result<[Value; 3]> {
        let x = self.g.norm(x, self.weights, &format!("{layer}.self_attn_layer_norm"))?;
        let [q, k, v] = ["q", "k", "v"]
            .map(|p| self.weights.matrix(&format!("{layer}.self_attn.{p}_proj.weight")));
        let [q_bias, v_bias] =
            ["q", "v"].map(|p| self.weights.vector(&format!("{layer}.self_attn.{p}_proj.bias")));
        let bias = concatenate![Axis(0), q_bias?, Array1::zeros(self.shape.d_model), v_bias?];
        Ok(self.g.split(self.g.linear(x, &concatenate![Axis(0), q?, k?, v?], Some(bias))))
    }

    fn feed_forward(&self, x: Value, layer: &str) -> Result<Value> {
        let g = &self.g;
        let normalised = g.norm(x, self.weights, &format!("{layer}.final_layer_norm"))?;
        let hidden = g.op("Gelu", &[g.dense(normalised, self.weights, &format!("{layer}.fc1"))?]);
        Ok(g.add(x, g.dense(hidden, self.weights, &format!("{layer}.fc2"))?))
    }
}
