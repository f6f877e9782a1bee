//! ONNX Runtime, loaded from a shared library so that the app starts without it.

use std::path::Path;

use ort::environment::{Environment, GlobalThreadPoolOptions};
use ort::logging::LogLevel;
use ort::session::{Session, SessionInputValue, builder::SessionBuilder};
use ort::value::{DynValue, PrimitiveTensorElementType, TensorRef};
use parking_lot::Mutex;
use sotto_protocol::{Context, Error, ErrorCode, Result};

#[derive(Clone)]
pub struct Runtime(Environment);

static LOADED: Mutex<Option<Runtime>> = Mutex::new(None);

impl Runtime {
    /// A process has one runtime with one pool of `threads`; later calls return the first.
    pub fn load(library: &Path, threads: usize) -> Result<Self> {
        let mut loaded = LOADED.lock();
        if let Some(runtime) = &*loaded {
            return Ok(runtime.clone());
        }
        let attempt = format!("ONNX Runtime could not be loaded from {}", library.display());
        let builder = ort::init_from(library).context(ErrorCode::Model, &attempt)?;
        let environment = GlobalThreadPoolOptions::default()
            .with_intra_threads(threads)
            .and_then(|pool| pool.with_inter_threads(1))
            // Spinning threads would burn the cores that the video call needs.
            .and_then(|pool| pool.with_spin_control(false))
            .and_then(|pool| builder.with_telemetry(false).with_global_thread_pool(pool).build())
            .context(ErrorCode::Model, &attempt)?;
        environment.set_log_level(LogLevel::Fatal);
        Ok(loaded.insert(Self(environment)).clone())
    }

    pub(crate) fn open(&self, path: &Path) -> Result<Network> {
        let session = self.builder().and_then(|mut builder| builder.commit_from_file(path));
        session.map(Network).context(ErrorCode::Model, format!("{} is damaged", path.display()))
    }

    /// For a model so small that waking other threads costs more than it saves.
    pub(crate) fn open_alone(&self, path: &Path) -> Result<Network> {
        let session = self.single_threaded().and_then(|mut builder| builder.commit_from_file(path));
        session.map(Network).context(ErrorCode::Model, format!("{} is damaged", path.display()))
    }

    pub(crate) fn open_built_in(&self, model: &[u8]) -> Result<Network> {
        let session =
            self.single_threaded().and_then(|mut builder| builder.commit_from_memory(model));
        session.map(Network).context(ErrorCode::Model, "A built-in model could not be loaded")
    }

    fn single_threaded(&self) -> ort::Result<SessionBuilder> {
        Ok(self.builder()?.with_independent_thread_pool()?.with_intra_threads(1)?)
    }

    fn builder(&self) -> ort::Result<SessionBuilder> {
        // Every input has another length, so arenas and memory plans only hoard memory.
        let processor = ort::ep::CPU::default().with_arena_allocator(false).build();
        Ok(Session::builder(&self.0)?
            .with_execution_providers([processor])?
            .with_memory_pattern(false)?)
    }
}

/// One graph, with its inputs and outputs taken by position.
pub(crate) struct Network(Session);

pub(crate) type Input<'a> = SessionInputValue<'a>;

impl Network {
    pub fn run(&mut self, inputs: &[Input]) -> Result<Vec<DynValue>> {
        let outputs = self.0.run(inputs).map_err(failed)?;
        Ok(outputs.into_iter().map(|(_, value)| value).collect())
    }
}

/// Lends `data` to a network as a tensor.
pub(crate) fn tensor<'a, T>(shape: &[usize], data: &'a [T]) -> Result<Input<'a>>
where
    T: PrimitiveTensorElementType + Clone + std::fmt::Debug + 'static,
{
    TensorRef::from_array_view((shape.to_vec(), data)).map(Input::from).map_err(failed)
}

pub(crate) fn floats(value: &DynValue) -> Result<&[f32]> {
    value.try_extract_tensor().map(|(_, data)| data).map_err(failed)
}

pub(crate) fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::Model, format!("The speech model failed: {cause}"))
}
