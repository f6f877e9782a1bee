//! NVIDIA's Parakeet TDT 0.6B v3 weights, rewritten as int8 graphs.

use std::path::Path;

use ndarray::{Array1, Array2, Axis, concatenate};
use sotto_protocol::Result;

use super::{HEADS, LAYERS_PER_STAGE, MAX_FRAMES, STAGES, WIDTH};
use crate::onnx::Attribute::{Float, Int, Ints};
use crate::onnx::{ElementType, Graph, Value, Weights, keep};
use crate::runtime::failed;

const HEAD: usize = WIDTH / HEADS;

pub(crate) fn convert(source: &Path, target: &Path) -> Result<()> {
    let weights = Weights::open(source)?;
    subsampler(&weights, Graph::create(target, "subsampler"))?;
    let distances = distance_encodings();
    for stage in 0..STAGES {
        encoder_stage(
            &weights,
            Graph::create(target, &format!("encoder{stage}")),
            stage,
            &distances,
        )?;
    }
    predictor(&weights, Graph::create(target, "predictor"))?;
    let joint = Graph::create(target, "joint");
    let sum = joint.op("Relu", &[joint.input(ElementType::Float)]);
    let scores = joint.dense(sum, &weights, "joint.head")?;
    joint.save(&[scores])?;
    keep(source, target, "tokenizer.json")
}

/// Mel frames `[1, 1, 8n, 128]` to encoder frames `[1, n, WIDTH]`.
fn subsampler(weights: &Weights, g: Graph) -> Result<()> {
    let mut x = g.input(ElementType::Float);
    let halving =
        |groups| vec![Ints("strides", &[2, 2]), Ints("pads", &[1; 4]), Int("group", groups)];
    let layers = [
        (0, halving(1), true),
        (2, halving(256), false),
        (3, vec![], true),
        (5, halving(256), false),
        (6, vec![], true),
    ];
    for (layer, attributes, rectified) in layers {
        let part = |part| weights.tensor(&format!("encoder.subsampling.layers.{layer}.{part}"));
        x = g.op_with(
            "Conv",
            &[x, g.floats(part("weight")?), g.floats(part("bias")?)],
            &attributes,
        );
        if rectified {
            x = g.op("Relu", &[x]);
        }
    }
    let x = g.reshape(g.transpose(x, &[0, 2, 1, 3]), &[1, -1, 4096]);
    let frames = g.dense(x, weights, "encoder.subsampling.linear")?;
    g.save(&[frames])
}

/// Sinusoids for every distance between two frames, from the farthest back to the farthest ahead.
fn distance_encodings() -> Array2<f32> {
    Array2::from_shape_fn((2 * MAX_FRAMES - 1, WIDTH), |(row, column)| {
        let distance = (MAX_FRAMES - 1) as f64 - row as f64;
        let angle = distance / 10_000_f64.powf((column / 2 * 2) as f64 / WIDTH as f64);
        (if column % 2 == 0 { angle.sin() } else { angle.cos() }) as f32
    })
}

/// Inputs: frames, the span of the distance table, each pair's index in that span, then three
/// caches a layer. Outputs: frames, then what these frames add to each cache.
fn encoder_stage(weights: &Weights, g: Graph, stage: usize, distances: &Array2<f32>) -> Result<()> {
    let mut x = g.input(ElementType::Float);
    let [from, to, pair_index] = [(); 3].map(|()| g.input(ElementType::Int64));
    let mut additions = Vec::new();
    for index in stage * LAYERS_PER_STAGE..(stage + 1) * LAYERS_PER_STAGE {
        let layer = Layer { g: &g, weights, index };
        x = g.add(x, layer.feed_forward(x, 1)?);
        let table = g.op("Slice", &[layer.distance_table(distances)?, from, to, g.ints(&[3])]);
        x = g.add(x, layer.attention(x, table, pair_index, &mut additions)?);
        x = g.add(x, layer.convolution(x, &mut additions)?);
        x = g.add(x, layer.feed_forward(x, 2)?);
        x = layer.norm(x, "norm_out")?;
    }
    if stage + 1 == STAGES {
        x = g.dense(x, weights, "encoder_projector")?;
    }
    g.save(&[[x].as_slice(), &additions].concat())
}

struct Layer<'a> {
    g: &'a Graph,
    weights: &'a Weights,
    index: usize,
}

impl Layer<'_> {
    fn name(&self, part: &str) -> String {
        format!("encoder.layers.{}.{part}", self.index)
    }

    fn matrix(&self, part: &str) -> Result<Array2<f32>> {
        self.weights.matrix(&self.name(&format!("{part}.weight")))
    }

    fn vector(&self, part: &str) -> Result<Array1<f32>> {
        self.weights.vector(&self.name(part))
    }

    fn norm(&self, x: Value, part: &str) -> Result<Value> {
        self.g.norm(x, self.weights, &self.name(part))
    }

    fn dense(&self, x: Value, part: &str) -> Result<Value> {
        self.g.dense(x, self.weights, &self.name(part))
    }

    fn swish(&self, x: Value) -> Value {
        self.g.op_with("QuickGelu", &[x], &[Float("alpha", 1.0)])
    }

    /// `new` after the cached frames, which become the graph's next input.
    fn after_cache(&self, new: Value, additions: &mut Vec<Value>) -> Value {
        additions.push(new);
        self.g.concat(&[self.g.input(ElementType::Float), new], 1)
    }

    fn feed_forward(&self, x: Value, which: usize) -> Result<Value> {
        let x = self.norm(x, &format!("norm_feed_forward{which}"))?;
        let hidden = self.swish(self.dense(x, &format!("feed_forward{which}.linear1"))?);
        // A conformer adds only half of each feed-forward block.
        Ok(self.g.linear(
            hidden,
            &(self.matrix(&format!("feed_forward{which}.linear2"))? * 0.5),
            None,
        ))
    }

    /// The projected distance encodings as `[1, HEADS, HEAD, distances]`, already scaled.
    fn distance_table(&self, distances: &Array2<f32>) -> Result<Value> {
        let table =
            self.matrix("self_attn.relative_k_proj")?.dot(&distances.t()) / (HEAD as f32).sqrt();
        let table = table.to_shape((1, HEADS, HEAD, distances.nrows())).map_err(failed)?;
        Ok(self.g.floats(table.into_owned()))
    }

    fn attention(
        &self,
        x: Value,
        table: Value,
        pair_index: Value,
        additions: &mut Vec<Value>,
    ) -> Result<Value> {
        let g = self.g;
        let [q, k, v] = ["q", "k", "v"].map(|part| self.matrix(&format!("self_attn.{part}_proj")));
        let for_content = self.vector("self_attn.bias_u")?;
        let for_distance = self.vector("self_attn.bias_v")? - &for_content;
        let bias = concatenate![Axis(0), for_content, Array1::zeros(2 * WIDTH)];
        let fused = g.linear(
            self.norm(x, "norm_self_att")?,
            &concatenate![Axis(0), q?, k?, v?],
            Some(bias),
        );
        let [q, k, v] = g.split(fused);
        let (k, v) = (self.after_cache(k, additions), self.after_cache(v, additions));

        let heads =
            g.reshape(g.add(q, g.floats(for_distance)), &[1, -1, HEADS as i64, HEAD as i64]);
        let by_distance = g.op("MatMul", &[g.transpose(heads, &[0, 2, 1, 3]), table]);
        let by_pair = g.op_with("GatherElements", &[by_distance, pair_index], &[Int("axis", 3)]);
        let inputs = [q, k, v, Value::ABSENT, Value::ABSENT, by_pair];
        let heard = g.op_with("MultiHeadAttention", &inputs, &[Int("num_heads", HEADS as i64)]);
        self.dense(heard, "self_attn.o_proj")
    }

    fn convolution(&self, x: Value, additions: &mut Vec<Value>) -> Result<Value> {
        let g = self.g;
        let [value, gate] =
            g.split(self.dense(self.norm(x, "norm_conv")?, "conv.pointwise_conv1")?);
        let gated = self.after_cache(g.mul(value, g.op("Sigmoid", &[gate])), additions);

        // Batch norm is folded into the kernel and its bias.
        let gain = self.vector("conv.norm.weight")?
            / (self.vector("conv.norm.running_var")? + 1e-5).sqrt();
        let bias = self.vector("conv.norm.bias")? - self.vector("conv.norm.running_mean")? * &gain;
        let kernel = self.matrix("conv.depthwise_conv")? * gain.insert_axis(Axis(1));
        let kernel = g.floats(kernel.insert_axis(Axis(1)).insert_axis(Axis(1)));
        let channels = g.reshape(g.transpose(gated, &[0, 2, 1]), &[1, WIDTH as i64, 1, -1]);
        // The cache supplies the four frames on the left, so only the right is padded.
        let attributes = [Int("group", WIDTH as i64), Ints("pads", &[0, 0, 0, 4])];
        let mixed = g.op_with("Conv", &[channels, kernel, g.floats(bias)], &attributes);
        let mixed = g.transpose(g.reshape(mixed, &[1, WIDTH as i64, -1]), &[0, 2, 1]);
        self.dense(self.swish(mixed), "conv.pointwise_conv2")
    }
}

/// A token and the state of two LSTM layers to a prediction and the next state.
fn predictor(weights: &Weights, g: Graph) -> Result<()> {
    let mut x = g.embed(&weights.matrix("decoder.embedding.weight")?, g.input(ElementType::Int64));
    let before: [Value; 4] = g.split(g.input(ElementType::Float));
    let mut after = Vec::new();
    for layer in 0..2 {
        let [weight_ih, weight_hh] =
            ["ih", "hh"].map(|p| weights.matrix(&format!("decoder.lstm.weight_{p}_l{layer}")));
        let [bias_ih, bias_hh] =
            ["ih", "hh"].map(|p| weights.vector(&format!("decoder.lstm.bias_{p}_l{layer}")));
        let (hidden, cell) = (before[2 * layer], before[2 * layer + 1]);
        let gates = g.add(
            g.linear(x, &weight_ih?, Some(bias_ih?)),
            g.linear(hidden, &weight_hh?, Some(bias_hh?)),
        );
        let [input, forget, candidate, output] = g.split(gates);
        let gate = |gate, value| g.mul(g.op("Sigmoid", &[gate]), value);
        let cell = g.add(gate(forget, cell), gate(input, g.op("Tanh", &[candidate])));
        x = gate(output, g.op("Tanh", &[cell]));
        after.extend([x, cell]);
    }
    let outputs = [g.dense(x, weights, "decoder.decoder_projector")?, g.concat(&after, 1)];
    g.save(&outputs)
}
