//! Writing ONNX graphs from safetensors weights, one tensor at a time.

mod graph;
mod proto;
mod weights;

pub(crate) use graph::{Attribute, Graph, Value};
pub(crate) use proto::ElementType;
pub(crate) use weights::Weights;

/// Copies a file that the converted model needs unchanged.
pub(crate) fn keep(
    source: &std::path::Path,
    target: &std::path::Path,
    name: &str,
) -> sotto_protocol::Result<()> {
    use sotto_protocol::{Context, ErrorCode};
    let copied =
        std::fs::read(source.join(name)).and_then(|file| std::fs::write(target.join(name), file));
    copied.context(ErrorCode::Storage, format!("{name} could not be copied"))
}
