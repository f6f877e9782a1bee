//! ONNX Runtime, loaded from a shared library so that the app starts without it.

use std::path::Path;

use ort::environment::{Environment, GlobalThreadPoolOptions};
use ort::logging::LogLevel;
use ort::session::{Session, SessionInputValue, builder::SessionBuilder};
use ort::value::{DynValue, PrimitiveTensorElementType, TensorRef};
use parking_lot::Mutex;
use sotto_protocol::{Context, Error, ErrorCode, Result};

use crate::Accelerator;

#[derive(Clone)]
pub struct Runtime {
    environment: Environment,
    accelerator: Option<Accelerator>,
    keeps_memory: bool,
    /// How many threads each run a model by themselves. With none, one run uses the whole pool.
    lanes: Option<usize>,
}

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
        Ok(loaded
            .insert(Self { environment, accelerator: None, keeps_memory: false, lanes: None })
            .clone())
    }

    /// Those that the loaded library was built for. The hardware may still be missing.
    pub fn accelerators(&self) -> Vec<Accelerator> {
        Accelerator::ALL.into_iter().filter(|accelerator| accelerator.is_offered()).collect()
    }

    /// The same runtime, but opening models on an accelerator.
    pub fn on(&self, accelerator: Accelerator) -> Self {
        Self { accelerator: Some(accelerator), ..self.clone() }
    }

    /// For many utterances that are all there already. Each takes longer on its one thread, but no
    /// thread waits for another.
    pub fn side_by_side(&self, lanes: usize) -> Self {
        Self { lanes: Some(lanes), keeps_memory: true, ..self.clone() }
    }

    /// For a model whose every run would otherwise spend much of its time getting memory, or
    /// leave the heap in pieces between the results that are kept.
    pub(crate) fn keeping_memory(&self) -> Self {
        Self { keeps_memory: true, ..self.clone() }
    }

    pub(crate) fn open(&self, path: &Path) -> Result<Network> {
        self.open_copies(path, 1, self.lanes.is_some())
    }

    /// For a model that every lane needs most of the time, and that is small enough to load for each.
    pub(crate) fn open_for_each_lane(&self, path: &Path) -> Result<Network> {
        self.open_copies(path, self.lanes.unwrap_or(1), self.lanes.is_some())
    }

    /// For a model so small that waking other threads costs more than it saves.
    pub(crate) fn open_alone(&self, path: &Path) -> Result<Network> {
        self.open_copies(path, 1, true)
    }

    fn open_copies(&self, path: &Path, copies: usize, alone: bool) -> Result<Network> {
        let open =
            |_| if alone { self.single_threaded() } else { self.builder() }?.commit_from_file(path);
        let sessions = (0..copies).map(open).collect::<ort::Result<_>>();
        sessions
            .map(Network::new)
            .context(ErrorCode::Model, format!("{} is damaged", path.display()))
    }

    pub(crate) fn open_built_in(&self, model: &[u8]) -> Result<Network> {
        let session =
            self.single_threaded().and_then(|mut builder| builder.commit_from_memory(model));
        session
            .map(|session| Network::new(vec![session]))
            .context(ErrorCode::Model, "A built-in model could not be loaded")
    }

    fn single_threaded(&self) -> ort::Result<SessionBuilder> {
        Ok(self.builder()?.with_independent_thread_pool()?.with_intra_threads(1)?)
    }

    fn builder(&self) -> ort::Result<SessionBuilder> {
        // Every input has another length, so memory plans are of no use, and arenas hoard.
        let processor = ort::ep::CPU::default().with_arena_allocator(self.keeps_memory).build();
        let providers: Vec<_> =
            self.accelerator.map(Accelerator::provider).into_iter().chain([processor]).collect();
        Ok(Session::builder(&self.environment)?
            .with_execution_providers(providers)?
            .with_memory_pattern(false)?)
    }
}

/// One graph, with its inputs and outputs taken by position.
pub(crate) struct Network(Vec<Mutex<Session>>);

pub(crate) type Input<'a> = SessionInputValue<'a>;

impl Network {
    fn new(copies: Vec<Session>) -> Self {
        Self(copies.into_iter().map(Mutex::new).collect())
    }

    pub fn run(&self, inputs: &[Input]) -> Result<Vec<DynValue>> {
        let mut session =
            self.0.iter().find_map(Mutex::try_lock).unwrap_or_else(|| self.0[0].lock());
        let outputs = session.run(inputs).map_err(failed)?;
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
