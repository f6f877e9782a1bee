use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use ndarray::{Array, Array1, Array2, Dimension};
use prost::Message;
use sotto_protocol::{Context, ErrorCode, Result};

use super::{ElementType, Weights, proto};

/// Operators from ONNX Runtime's own domain.
const FUSED: [&str; 4] = ["DynamicQuantizeMatMul", "Gelu", "MultiHeadAttention", "QuickGelu"];
/// Larger tensors go to the data file, aligned so that the runtime can map them.
const PAGE: usize = 4096;

/// A tensor flowing through a graph.
#[derive(Clone, Copy)]
pub(crate) struct Value(usize);

impl Value {
    /// Stands for an optional input that is left out.
    pub const ABSENT: Self = Self(0);

    fn name(self) -> String {
        if self.0 == 0 { String::new() } else { format!("v{}", self.0) }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Attribute<'a> {
    Float(&'a str, f32),
    Int(&'a str, i64),
    Ints(&'a str, &'a [i64]),
}

/// A graph being written. Methods take `&self` so that calls can nest like the maths they spell.
pub(crate) struct Graph {
    path: PathBuf,
    graph: RefCell<proto::Graph>,
    values: Cell<usize>,
    scales_rows: bool,
    /// The data file and its length, or the first failure to write it.
    data: RefCell<io::Result<(BufWriter<File>, usize)>>,
}

impl Graph {
    pub fn create(folder: &Path, name: &str) -> Self {
        let path = folder.join(name).with_extension("onnx");
        let data = File::create(path.with_extension("data")).map(|file| (BufWriter::new(file), 0));
        let graph = proto::Graph { name: name.into(), ..Default::default() };
        Self { path, graph: graph.into(), values: 0.into(), scales_rows: false, data: data.into() }
    }

    /// Makes every product quantise each row of its input on that row's own scale. Otherwise a
    /// few frames with huge activations leave all the others only a few of the 256 levels.
    pub fn scaling_rows(self) -> Self {
        Self { scales_rows: true, ..self }
    }

    /// Declares the next input.
    pub fn input(&self, element_type: ElementType) -> Value {
        let value = self.fresh();
        self.graph.borrow_mut().inputs.push(port(value, element_type));
        value
    }

    pub fn op(&self, operator: &str, inputs: &[Value]) -> Value {
        self.op_with(operator, inputs, &[])
    }

    pub fn op_with(&self, operator: &str, inputs: &[Value], attributes: &[Attribute]) -> Value {
        let [output] = self.op_many(operator, inputs, attributes);
        output
    }

    pub fn op_many<const N: usize>(
        &self,
        operator: &str,
        inputs: &[Value],
        attributes: &[Attribute],
    ) -> [Value; N] {
        let outputs = [(); N].map(|()| self.fresh());
        let named =
            |name: &str, kind| proto::Attribute { name: name.into(), kind, ..Default::default() };
        let attributes = attributes.iter().map(|attribute| match *attribute {
            Attribute::Float(name, float) => {
                proto::Attribute { float: Some(float), ..named(name, 1) }
            }
            Attribute::Int(name, int) => proto::Attribute { int: Some(int), ..named(name, 2) },
            Attribute::Ints(name, ints) => proto::Attribute { ints: ints.into(), ..named(name, 7) },
        });
        self.graph.borrow_mut().nodes.push(proto::Node {
            inputs: inputs.iter().map(|value| value.name()).collect(),
            outputs: outputs.iter().map(|value| value.name()).collect(),
            operator: operator.into(),
            attributes: attributes.collect(),
            domain: if FUSED.contains(&operator) { "com.microsoft" } else { "" }.into(),
        });
        outputs
    }

    pub fn floats<D: Dimension>(&self, array: Array<f32, D>) -> Value {
        let array = array.as_standard_layout();
        let values = array.as_slice().expect("standard layout is contiguous");
        self.constant(ElementType::Float, array.shape(), bytemuck::cast_slice(values))
    }

    pub fn ints(&self, values: &[i64]) -> Value {
        self.constant(ElementType::Int64, &[values.len()], bytemuck::cast_slice(values))
    }

    pub fn add(&self, a: Value, b: Value) -> Value {
        self.op("Add", &[a, b])
    }

    pub fn mul(&self, a: Value, b: Value) -> Value {
        self.op("Mul", &[a, b])
    }

    pub fn reshape(&self, x: Value, shape: &[i64]) -> Value {
        self.op("Reshape", &[x, self.ints(shape)])
    }

    pub fn transpose(&self, x: Value, order: &[i64]) -> Value {
        self.op_with("Transpose", &[x], &[Attribute::Ints("perm", order)])
    }

    pub fn concat(&self, parts: &[Value], axis: i64) -> Value {
        self.op_with("Concat", parts, &[Attribute::Int("axis", axis)])
    }

    /// Equal parts of the last axis.
    pub fn split<const N: usize>(&self, x: Value) -> [Value; N] {
        let attributes = [Attribute::Int("axis", -1), Attribute::Int("num_outputs", N as i64)];
        self.op_many("Split", &[x], &attributes)
    }

    /// The layer norm called `name` in the weights.
    pub fn norm(&self, x: Value, weights: &Weights, name: &str) -> Result<Value> {
        let part =
            |part| weights.vector(&format!("{name}.{part}")).map(|vector| self.floats(vector));
        Ok(self.op("LayerNormalization", &[x, part("weight")?, part("bias")?]))
    }

    /// The linear layer called `name` in the weights, with its bias if it has one.
    pub fn dense(&self, x: Value, weights: &Weights, name: &str) -> Result<Value> {
        let bias = format!("{name}.bias");
        let bias = weights.has(&bias).then(|| weights.vector(&bias)).transpose()?;
        Ok(self.linear(x, &weights.matrix(&format!("{name}.weight"))?, bias))
    }

    /// `x` times the transpose of `weight`, in int8.
    pub fn linear(&self, x: Value, weight: &Array2<f32>, bias: Option<Array1<f32>>) -> Value {
        // Seven bits, because AVX2 without VNNI saturates when it adds two full-range products.
        let (rounded, scales) = quantise(weight, 63.0);
        let rounded = self.int8(&transposed(&rounded));
        let (scales, bias) = (self.floats(scales), bias.map(|bias| self.floats(bias)));
        let product =
            |x, bias| self.op("DynamicQuantizeMatMul", &[x, rounded, scales, Value::ABSENT, bias]);
        if !self.scales_rows {
            return product(x, bias.unwrap_or(Value::ABSENT));
        }
        let peaks = self.op("ReduceMax", &[self.op("Abs", &[x]), self.ints(&[-1])]);
        let unbiased =
            self.mul(product(self.mul(x, self.op("Reciprocal", &[peaks])), Value::ABSENT), peaks);
        bias.map_or(unbiased, |bias| self.add(unbiased, bias))
    }

    /// The rows of `table` at `indices`, with the table stored in int8.
    pub fn embed(&self, table: &Array2<f32>, indices: Value) -> Value {
        let (rounded, scales) = quantise(table, 127.0);
        let rows = self.op("Gather", &[self.int8(&rounded), indices]);
        let rows =
            self.op_with("Cast", &[rows], &[Attribute::Int("to", ElementType::Float as i64)]);
        let scales = self.floats(scales.insert_axis(ndarray::Axis(1)));
        self.mul(rows, self.op("Gather", &[scales, indices]))
    }

    pub fn save(self, outputs: &[Value]) -> Result<()> {
        let mut graph = self.graph.into_inner();
        graph.outputs = outputs.iter().map(|value| port(*value, ElementType::Float)).collect();
        let opsets = [("", 18), ("com.microsoft", 1)]
            .map(|(domain, version)| proto::Opset { domain: domain.into(), version });
        let model = proto::Model { ir_version: 9, graph: Some(graph), opsets: opsets.into() };
        self.data
            .into_inner()
            .and_then(|(data, _)| data.into_inner()?.sync_all())
            .and_then(|()| std::fs::write(&self.path, model.encode_to_vec()))
            .context(ErrorCode::Storage, "The converted model could not be written")
    }

    fn fresh(&self) -> Value {
        self.values.set(self.values.get() + 1);
        Value(self.values.get())
    }

    fn int8(&self, matrix: &Array2<i8>) -> Value {
        let values = matrix.as_slice().expect("built in standard layout");
        self.constant(ElementType::Int8, matrix.shape(), bytemuck::cast_slice(values))
    }

    fn constant(&self, element_type: ElementType, shape: &[usize], bytes: &[u8]) -> Value {
        let value = self.fresh();
        let mut tensor = proto::Tensor {
            dims: shape.iter().map(|size| *size as i64).collect(),
            element_type: element_type as i32,
            name: value.name(),
            ..Default::default()
        };
        let mut data = self.data.borrow_mut();
        if let Ok((file, length)) = &mut *data
            && bytes.len() > 4 * PAGE
        {
            let location = format!("{}.data", self.graph.borrow().name);
            let facts =
                [("offset", *length), ("length", bytes.len())].map(|(k, v)| (k, v.to_string()));
            let facts = facts.into_iter().chain([("location", location)]);
            tensor.external_data =
                facts.map(|(key, value)| proto::Pair { key: key.into(), value }).collect();
            tensor.location = 1;
            let padding = bytes.len().next_multiple_of(PAGE) - bytes.len();
            *length += bytes.len() + padding;
            if let Err(error) =
                file.write_all(bytes).and_then(|()| file.write_all(&[0; PAGE][..padding]))
            {
                *data = Err(error);
            }
        } else {
            tensor.raw_data = bytes.into();
        }
        self.graph.borrow_mut().initializers.push(tensor);
        value
    }
}

fn port(value: Value, element_type: ElementType) -> proto::Port {
    let tensor = Some(proto::TensorType { element_type: element_type as i32 });
    proto::Port { name: value.name(), kind: Some(proto::PortType { tensor }) }
}

/// Rounds each row to whole numbers within `±limit`, and gives each row's scale.
fn quantise(matrix: &Array2<f32>, limit: f32) -> (Array2<i8>, Array1<f32>) {
    let mut rounded = Array2::zeros(matrix.dim());
    let scales = matrix.rows().into_iter().zip(rounded.rows_mut()).map(|(row, mut rounded)| {
        let scale = row.fold(1e-9_f32, |most, value| most.max(value.abs())) / limit;
        rounded.zip_mut_with(&row, |out, value| {
            *out = (value / scale + 0.5_f32.copysign(*value)) as i8
        });
        scale
    });
    let scales = scales.collect();
    (rounded, scales)
}

/// Copies in bands of rows, since a plain strided copy of a large matrix misses the cache each time.
fn transposed(matrix: &Array2<i8>) -> Array2<i8> {
    let mut out = Array2::zeros((matrix.ncols(), matrix.nrows()));
    let bands = matrix.axis_chunks_iter(ndarray::Axis(0), 8);
    for (band, mut target) in bands.zip(out.axis_chunks_iter_mut(ndarray::Axis(1), 8)) {
        target.assign(&band.t());
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_is_rounded_on_its_own_scale() {
        let (rounded, scales) =
            quantise(&ndarray::array![[0.63, -0.316], [-126.0, 3.1], [0.0, 0.0]], 63.0);
        assert_eq!(transposed(&rounded), ndarray::array![[63, -63, 0], [-32, 2, 0]]);
        assert!((scales[0] - 0.01).abs() < 1e-6 && scales[1] == 2.0);
    }
}
